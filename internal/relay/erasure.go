package relay

import (
	"bytes"
	"context"
	"time"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// Erasure is the projection by which a comment goes with its post, and with its author.
type Erasure struct{ Now func() time.Time }

// Apply implements sqldb.Projection.
func (p Erasure) Apply(ctx context.Context, tx sqldb.Tx, frames []*eventlog.Frame) (err error) {
	for _, f := range frames {
		for at := f.First(); at <= f.End() && err == nil; at++ {
			if kind := f.Kind(at); kind != eventlog.PostDeleted && kind != eventlog.UserErased {
				continue
			}
			var e eventlog.Event
			f.Read(at, &e)
			if e.Kind == eventlog.UserErased {
				err = erase(ctx, tx, string(e.ID), p.Now())
			} else if id, isComment := bytes.CutPrefix(e.ID, []byte(postPrefix)); isComment {
				err = wipe(ctx, tx, "id", string(id), p.Now())
			}
		}
	}
	return err
}

func erase(ctx context.Context, tx sqldb.Tx, user string, now time.Time) error {
	for _, statement := range []string{`DELETE FROM spam_examples WHERE author <> '' AND author = $1`,
		`DELETE FROM comment_reports WHERE reporter = $1`} {
		if _, err := tx.ExecContext(ctx, statement, user); err != nil {
			return err
		}
	}
	return wipe(ctx, tx, "author", user, now)
}

// wipe keeps an example of spam, so that clearing the queue unlearns nothing.
func wipe(ctx context.Context, tx sqldb.Tx, column, value string, now time.Time) error {
	found, err := locked(ctx, tx, column, value)
	if err != nil {
		return err
	}
	for _, c := range found {
		if _, err := tx.ExecContext(ctx, `DELETE FROM spam_examples WHERE text_hash = $1 AND spam = 0 AND author = $2`,
			textHash(c.Text), c.Author); err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, `DELETE FROM comment_reports WHERE comment_id = $1`, c.ID); err != nil {
			return err
		}
		left := &Comment{ID: c.ID, Delivery: Delivery{Route: c.Delivery.Route, Lease: c.Delivery.Lease}}
		left.setVerdict(Deleted, "", now)
		if left.withdrawn() {
			left.URL = c.URL
		}
		if err := left.save(ctx, tx); err != nil {
			return err
		}
	}
	return nil
}
