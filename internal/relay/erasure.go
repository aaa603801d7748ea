package relay

import (
	"bytes"
	"context"
	"time"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// Erasure is the projection that erases a comment when its post is deleted or its author is erased.
type Erasure struct{ Now func() time.Time }

// Apply erases the comments that the frames' events call for.
func (p Erasure) Apply(ctx context.Context, tx sqldb.Tx, frames []*eventlog.Frame) (err error) {
	for _, f := range frames {
		for at := f.First(); at <= f.End() && err == nil; at++ {
			if kind := f.Kind(at); kind != eventlog.PostDeleted && kind != eventlog.UserErased {
				continue
			}
			var e eventlog.Event
			f.Read(at, &e)
			if e.Kind == eventlog.UserErased {
				err = eraseAuthor(ctx, tx, string(e.ID), p.Now())
			} else if id, isComment := bytes.CutPrefix(e.ID, []byte(postPrefix)); isComment {
				err = eraseComments(ctx, tx, "id", string(id), p.Now())
			}
		}
	}
	return err
}

func eraseAuthor(ctx context.Context, tx sqldb.Tx, user string, now time.Time) error {
	_, err := tx.ExecContext(ctx, `DELETE FROM spam_examples WHERE author <> '' AND author = $1`, user)
	if err != nil {
		return err
	}
	if _, err := tx.ExecContext(ctx, `DELETE FROM comment_reports WHERE reporter = $1`, user); err != nil {
		return err
	}
	return eraseComments(ctx, tx, "author", user, now)
}

// eraseComments replaces the comments that have a value in a column by tombstones. An example of spam stays, so that
// clearing the queue unlearns nothing.
func eraseComments(ctx context.Context, tx sqldb.Tx, column, value string, now time.Time) error {
	found, err := lockComments(ctx, tx, column, value)
	if err != nil {
		return err
	}
	for _, c := range found {
		_, err := tx.ExecContext(ctx, `DELETE FROM spam_examples WHERE text_hash = $1 AND spam = 0 AND author = $2`,
			textHash(c.Text), c.Author)
		if err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, `DELETE FROM comment_reports WHERE comment_id = $1`, c.ID); err != nil {
			return err
		}
		left := &Comment{ID: c.ID, Delivery: Delivery{Route: c.Delivery.Route, Lease: c.Delivery.Lease}}
		left.setVerdict(Deleted, "", now)
		if left.needsWithdrawal() {
			left.URL = c.URL
		}
		if err := left.save(ctx, tx); err != nil {
			return err
		}
	}
	return nil
}
