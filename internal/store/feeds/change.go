package feeds

import (
	"context"
	"fmt"

	"github.com/millrace/millrace/internal/base/pack"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/store/projection"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// The kinds of event. Each has the feed's name as its id.
const (
	// Declared changes a feed's settings.
	Declared eventlog.Kind = 17
	// Cleared takes one post, or all, out of a feed.
	Cleared eventlog.Kind = 18
)

// Kinds declares them.
func Kinds() []eventlog.KindSpec {
	return []eventlog.KindSpec{
		{Kind: Declared, Name: "feed declared"},
		{Kind: Cleared, Name: "feed cleared", Admission: eventlog.Removal},
	}
}

// action is what an event does. The values are stored.
type action byte

const (
	makePrivate action = iota + 1
	makeOpen
	empty
	remove
)

const changeVersion = 1

// change is the body of an event. Only the action remove has more of a Removal than the feed.
type change struct {
	action action
	Removal
}

func (c change) event(kind eventlog.Kind) *eventlog.Event {
	body := pack.AppendBytes([]byte{changeVersion, byte(c.action)}, c.Post)
	return &eventlog.Event{Kind: kind, ID: []byte(c.Feed), Body: pack.AppendBytes(body, c.Repost)}
}

func decodeChange(e *eventlog.Event) (change, error) {
	r := pack.NewVersionedReader(e.Body, changeVersion)
	stored := r.Uint()
	c := change{action(stored), Removal{Feed: string(e.ID), Post: r.Text(), Repost: r.Text()}}
	err := r.Err()
	if err == nil && (stored < uint64(makePrivate) || stored > uint64(remove)) {
		err = pack.ErrDamaged
	}
	if err != nil {
		return change{}, fmt.Errorf("reading a change to a feed: %w", err)
	}
	return c, nil
}

// Declaration returns the event that makes a feed private, or open.
func Declaration(name string, private bool) *eventlog.Event {
	c := change{makeOpen, Removal{Feed: name}}
	if private {
		c.action = makePrivate
	}
	return c.event(Declared)
}

const savePrivate = `INSERT INTO feeds (name, private, floor_key) VALUES ($1, $2, 0)
	ON CONFLICT (name) DO UPDATE SET private = excluded.private`

// Apply implements projection.Projection.
func (s *Store) Apply(ctx context.Context, tx sqldb.Tx, frames []*eventlog.Frame) (projection.Invalidations, error) {
	var stale projection.Invalidations
	declarations := tx.Each(savePrivate, 2)
	floors := tx.Each(`INSERT INTO feeds (name, private, floor_key) VALUES ($1, 0, $2)
		ON CONFLICT (name) DO UPDATE SET floor_key = excluded.floor_key`, 2)
	removals := tx.Bulk(`INSERT INTO feed_removals (post_id, feed, repost_id) VALUES ... ON CONFLICT DO NOTHING`, 3)
	for e := range eventlog.EventsOf(frames, Declared, Cleared) {
		c, err := decodeChange(e)
		if err != nil {
			return nil, err
		}
		switch c.action {
		case makePrivate, makeOpen:
			declarations.Add(ctx, c.Feed, sqldb.Bit(c.action == makePrivate))
		case empty:
			floors.Add(ctx, c.Feed, int64(e.Key))
		case remove:
			removals.Add(ctx, c.Post, c.Feed, c.Repost)
			stale.Add(poststore.PostsTopic, c.Post)
		}
	}
	return stale, sqldb.Flush(ctx, declarations, floors, removals)
}
