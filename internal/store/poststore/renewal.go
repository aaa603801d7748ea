package poststore

import (
	"context"
	"fmt"
	"time"

	"github.com/millrace/millrace/internal/store/sqldb"
	"github.com/millrace/millrace/post"
)

// Whether a temporary restriction is still needed is decided before it is dropped, and a post that needs it may come in
// between. So intake puts off the drop before it takes such a post, and [Forget] drops only what is still due. The row
// decides which of the two came first.

// renewalMargin is far longer than a post takes from intake to the log, and than the clocks of nodes differ.
const renewalMargin = 24 * time.Hour

// Renew keeps the hidings that apply to a new post, or to any inside it, from being dropped before it is in the log.
func (r *Restrictions) Renew(ctx context.Context, p *post.Post, now time.Time) error {
	var hidden []Subject
	note := func(id, author string) {
		ofPost, ofAuthor := r.Suspects(r.Probe(id, author))
		if ofPost&Hidden != 0 {
			hidden = append(hidden, Subject{ID: id})
		}
		if ofAuthor&Hidden != 0 {
			hidden = append(hidden, Subject{ID: author, IsUser: true})
		}
	}
	for _, one := range append(Carried(p), p) {
		note(one.ID, one.Author.ID)
		if copiesByID(one) {
			note(one.RepostOf.ID, "")
		}
	}
	for _, subject := range hidden {
		if err := r.renew(ctx, subject, now); err != nil {
			return fmt.Errorf("keeping a post or a user hidden: %w", err)
		}
	}
	return nil
}

func (r *Restrictions) renew(ctx context.Context, subject Subject, now time.Time) error {
	key := subject.key()
	// Of a user's copies, the first database's is dropped last.
	homes := r.db.All()
	if !subject.IsUser {
		homes = []*sqldb.DB{r.db.For(key)}
	}
	soon := now.Add(renewalMargin).UnixMilli()
	due, err := sqldb.Column[int](ctx, homes[0], `SELECT 1 FROM restrictions WHERE post_id = $1 AND expires_ms < $2`, key, soon)
	if err != nil || len(due) == 0 {
		return err
	}
	later := now.Add(recheckPeriod).UnixMilli()
	var kept []Restriction
	err = homes[0].Transact(ctx, func(tx sqldb.Tx) (err error) {
		kept, err = sqldb.Column[Restriction](ctx, tx,
			`UPDATE restrictions SET expires_ms = $1 WHERE post_id = $2 AND expires_ms < $3 RETURNING flags`, later, key, soon)
		return err
	})
	if err != nil || len(kept) == 0 {
		return err
	}
	for _, db := range homes[1:] {
		err := db.Exec(ctx, `INSERT INTO restrictions (post_id, flags, expires_ms) VALUES ($1, $2, $3)
			ON CONFLICT (post_id) DO UPDATE SET expires_ms = excluded.expires_ms WHERE restrictions.expires_ms < excluded.expires_ms`,
			key, int64(kept[0]), later)
		if err != nil {
			return err
		}
	}
	return nil
}
