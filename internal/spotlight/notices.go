package spotlight

import (
	"context"
	"database/sql"

	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/sqldb"
	"github.com/millrace/millrace/internal/webhook"
)

// Notices is the projection that records which members have been hidden or erased. It cannot end their entries itself:
// that takes the whole spotlight's lock, whose holder may be waiting for this very transaction. [Spotlight.HandleNotices]
// does it afterwards.
type Notices struct{ noted bool }

// Noted reports whether the latest Apply recorded anything. Only the goroutine that calls Apply may call it.
func (n *Notices) Noted() bool { return n.noted }

// Apply records a notice for each member whom the frames hide or erase. An erasure overrides a hiding.
func (n *Notices) Apply(ctx context.Context, tx sqldb.Tx, frames []*eventlog.Frame) error {
	n.noted = false
	note := tx.Each(`INSERT INTO spotlight_notices (user_id, reason)
		SELECT user_id, CAST($1 AS TEXT) FROM spotlight_members WHERE user_id = $2
		ON CONFLICT (user_id) DO UPDATE SET reason = excluded.reason WHERE excluded.reason = 'erased'`, 2)
	for _, f := range frames {
		for p := f.First(); p <= f.End(); p++ {
			kind := f.Kind(p)
			if kind != eventlog.UserHidden && kind != eventlog.UserErased {
				continue
			}
			reason := Hidden
			if kind == eventlog.UserErased {
				reason = Erased
			}
			var e eventlog.Event
			f.Read(p, &e)
			note.Add(ctx, string(reason), string(e.ID))
		}
	}
	err := note.Flush(ctx)
	n.noted = note.Changed() > 0
	return err
}

// HandleNotices ends the entries of hidden and erased members, and forgets the erased.
func (s *Spotlight) HandleNotices(ctx context.Context) error {
	return s.handleNotices(ctx, s.parts.Announce)
}

// Recover handles the notices that a crash has left. It announces nothing, so every node must reload the spotlight.
func (s *Spotlight) Recover(ctx context.Context) error {
	left, err := sqldb.Column[int](ctx, s.parts.DB, `SELECT 1 FROM spotlight_notices LIMIT 1`)
	if err != nil || len(left) == 0 {
		return err
	}
	return s.handleNotices(ctx, nil)
}

func (s *Spotlight) handleNotices(ctx context.Context, announce Announcer) error {
	erased := false
	err := s.changeWith(ctx, announce, wholeScope, func(ctx context.Context, c *change) error {
		reasons := map[string]EndReason{}
		err := sqldb.EachRow(ctx, c.tx, func(rows *sql.Rows) error {
			var user string
			var reason EndReason
			err := rows.Scan(&user, &reason)
			reasons[user] = reason
			return err
		}, `DELETE FROM spotlight_notices RETURNING user_id, reason`)
		if err != nil {
			return err
		}
		for user, reason := range reasons {
			if reason == Erased {
				erased = true
				err = c.erase(ctx, user)
			} else {
				err = c.endAll(ctx, user, reason)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil && erased {
		return s.parts.DB.Scrub(ctx, "spotlight", "outbox")
	}
	return err
}

// erase removes a member. Their entries keep only the ids that the app's accounting refers to.
func (c *change) erase(ctx context.Context, user string) error {
	if err := c.removeMember(ctx, user, Erased); err != nil {
		return err
	}
	err := c.exec(ctx, `UPDATE spotlight_entries SET country = '', category = '', photo_id = '' WHERE user_id = $1`, user)
	if err != nil {
		return err
	}
	ofUser := string(input.AppendString([]byte(`"user":`), user))
	photoEvents := []string{webhook.PhotoPending, webhook.PhotoApproved, webhook.PhotoRejected, webhook.PhotoReopened}
	for _, kind := range photoEvents {
		if err := webhook.Forget(ctx, c.tx, kind, ofUser); err != nil {
			return err
		}
	}
	return nil
}
