package screen

import (
	"context"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/feeds"
	"github.com/millrace/millrace/internal/store/projection"
	"github.com/millrace/millrace/internal/store/sqldb"
)

const (
	// hidingsTopic names the posts that were hidden or shown.
	hidingsTopic projection.Topic = "screens.hidings"
	// sightTopic has one name, the empty one. It means that a user's or a feed's posts may be for other readers now.
	sightTopic projection.Topic = "screens.sight"
)

// Announcer is a projection with no table. It invalidates what changes a screen but is in no cache.
type Announcer struct{}

// Apply implements projection.Projection.
func (Announcer) Apply(_ context.Context, _ sqldb.Tx, frames []*eventlog.Frame) (stale projection.Invalidations, _ error) {
	for e := range eventlog.EventsOf(frames, eventlog.PostHidden, eventlog.PostUnhidden, feeds.Declared, feeds.Cleared,
		eventlog.UserHidden, eventlog.UserUnhidden, eventlog.UserErased, eventlog.UserProtected, eventlog.UserUnprotected) {
		if e.Kind == eventlog.PostHidden || e.Kind == eventlog.PostUnhidden {
			stale.Add(hidingsTopic, string(e.ID))
		} else if !stale.Has(sightTopic) {
			stale.Add(sightTopic, "")
		}
	}
	return stale, nil
}
