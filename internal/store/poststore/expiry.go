package poststore

import (
	"context"
	"fmt"
	"time"

	"github.com/millrace/millrace/internal/base/pack"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/sqldb"
)

const (
	expiryVersion = 1
	// expiryStep is the most posts that one event removes from a database, which bounds its transaction.
	expiryStep = 2000
)

// Expire removes posts whose time in the store is up, and reports whether there are more. It leaves no
// tombstones and tells no stream: they were not deleted. It goes through the log, so that caches hear of it.
func (s *Store) Expire(ctx context.Context, sequencer *eventlog.Sequencer, now time.Time) (more bool, err error) {
	due, err := sqldb.ColumnOfAll[int](ctx, s.db, `SELECT 1 FROM expiries WHERE expires_ms <= $1 LIMIT $2`, now.UnixMilli(), expiryStep+1)
	if err != nil || len(due) == 0 {
		return false, err
	}
	position, _, err := sequencer.Write(ctx, &eventlog.Event{Kind: eventlog.PostsExpired, Body: pack.AppendUint([]byte{expiryVersion}, uint64(now.UnixMilli()))})
	if err != nil {
		return false, err
	}
	return len(due) > expiryStep, s.stage.Sync(ctx, position)
}

func decodeExpiry(e *eventlog.Event) (unixMilli int64, err error) {
	r := pack.NewVersionedReader(e.Body, expiryVersion)
	if unixMilli = int64(r.Uint()); r.Err() != nil {
		return 0, fmt.Errorf("reading an expiry: %w", r.Err())
	}
	return unixMilli, nil
}

func (w *writer) expire(ctx context.Context, times []int64) error {
	for _, until := range times {
		ids, err := sqldb.ColumnOfAll[string](ctx, w.tx,
			`SELECT p.id FROM expiries e JOIN posts p ON p.post_key = e.post_key WHERE e.expires_ms <= $1 ORDER BY e.expires_ms LIMIT $2`, until, expiryStep)
		if err != nil {
			return err
		}
		if err := w.remove(ctx, ids); err != nil {
			return err
		}
	}
	return nil
}
