package notification

import (
	"context"
	"fmt"

	"github.com/millrace/millrace/internal/base/pack"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/store/projection"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// A user's marker is the key up to which they have read their notifications. It only rises.

// markedAsRead has a user's id, and a version and a key as its body.
const markedAsRead eventlog.Kind = 55

const markerVersion = 1

// MarkersTopic names the users who have marked notifications as read. Nothing here is cached: it is for live readers.
const MarkersTopic projection.Topic = "notifications.markers"

// Kinds declares the package's kinds of event.
func Kinds() []eventlog.KindSpec {
	return []eventlog.KindSpec{{Kind: markedAsRead, Name: "notifications read"}}
}

// Placements says where markers are kept.
func Placements() []sqldb.Placement {
	return []sqldb.Placement{{Table: "notification_markers", By: []string{"user_id"}}}
}

// MarkAsRead marks a user's notifications as read up to a key, and returns the badge that they then have.
func (s *Service) MarkAsRead(ctx context.Context, user string, key eventlog.SortKey) (Badge, error) {
	e := &eventlog.Event{Kind: markedAsRead, ID: []byte(user), Body: pack.AppendUint([]byte{markerVersion}, uint64(key))}
	position, _, err := s.Sequencer.Write(ctx, e)
	if err != nil {
		return Badge{}, err
	}
	if err := s.Stage.Sync(ctx, position); err != nil {
		return Badge{}, err
	}
	return s.Badge(ctx, user)
}

func (s *Service) readUpTo(ctx context.Context, user string) (eventlog.SortKey, error) {
	const query = `SELECT read_key FROM notification_markers WHERE user_id = $1`
	keys, err := sqldb.Column[eventlog.SortKey](ctx, s.DB.For(user), query, user)
	if err != nil {
		return 0, fmt.Errorf("reading how far notifications have been read: %w", err)
	}
	if len(keys) == 0 {
		return 0, nil
	}
	return keys[0], nil
}

// Apply implements projection.Projection.
func (s *Service) Apply(ctx context.Context, tx sqldb.Tx, frames []*eventlog.Frame) (projection.Invalidations, error) {
	var stale projection.Invalidations
	markers := map[string]eventlog.SortKey{}
	for e := range eventlog.EventsOf(frames, markedAsRead, eventlog.UserErased) {
		if !tx.OwnsBytes(e.ID) {
			continue
		}
		user := string(e.ID)
		if e.Kind == eventlog.UserErased {
			if _, err := tx.ExecContext(ctx, `DELETE FROM notification_markers WHERE user_id = $1`, user); err != nil {
				return nil, err
			}
			continue
		}
		r := pack.NewVersionedReader(e.Body, markerVersion)
		key := eventlog.SortKey(r.Uint())
		if r.Err() != nil {
			return nil, fmt.Errorf("reading a marker of notifications: %w", r.Err())
		}
		// No cursor marks what is yet to come.
		markers[user] = max(markers[user], min(key, e.Key))
		stale.Add(MarkersTopic, user)
	}
	return stale, s.saveMarkers(ctx, tx, markers)
}

func (s *Service) saveMarkers(ctx context.Context, tx sqldb.Tx, markers map[string]eventlog.SortKey) error {
	save := tx.Bulk(`INSERT INTO notification_markers (user_id, read_key) VALUES ... ON CONFLICT (user_id)
		DO UPDATE SET read_key = excluded.read_key WHERE notification_markers.read_key < excluded.read_key`, 2)
	for user, key := range markers {
		restriction, err := s.Posts.RestrictionOfUser(ctx, user)
		if err != nil {
			return err
		}
		if restriction&poststore.Deleted == 0 {
			save.Add(ctx, user, int64(key))
		}
	}
	return save.Flush(ctx)
}
