package spotlight

import (
	"context"
	"database/sql"

	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/sqldb"
	"github.com/millrace/millrace/internal/webhook"
)

// Notices is the projection that notes which members have been hidden or erased. It only takes note, since a
// change may be waiting for the store's transaction; [Spotlight.HandleNotices] does the rest.
type Notices struct{ noted bool }

// Noted reports whether the latest Apply noted anything. It is for the stage's goroutine.
func (n *Notices) Noted() bool { return n.noted }

// Apply implements sqldb.Projection.
func (n *Notices) Apply(ctx context.Context, tx sqldb.Tx, frames []*eventlog.Frame) error {
	n.noted = false
	note := tx.Each(`INSERT INTO spotlight_notices (user_id, reason) SELECT user_id, CAST($1 AS TEXT) FROM spotlight_members WHERE user_id = $2
		ON CONFLICT (user_id) DO UPDATE SET reason = excluded.reason WHERE excluded.reason = 'erased'`, 2)
	for _, f := range frames {
		for p := f.First(); p <= f.End(); p++ {
			if kind := f.Kind(p); kind == eventlog.UserHidden || kind == eventlog.UserErased {
				var e eventlog.Event
				f.Read(p, &e)
				note.Add(ctx, string(map[eventlog.Kind]EndReason{eventlog.UserHidden: Hidden,
					eventlog.UserErased: Erased}[kind]), string(e.ID))
			}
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

// HandleNoticesUnannounced is HandleNotices for a caller who will have every node reload the spotlight.
func (s *Spotlight) HandleNoticesUnannounced(ctx context.Context) error {
	return s.handleNotices(ctx, nil)
}

func (s *Spotlight) handleNotices(ctx context.Context, tell Announcer) error {
	erased := false
	err := s.changeAndTell(ctx, tell, func(ctx context.Context, c *change) error {
		reasons := map[string]EndReason{}
		err := sqldb.EachRow(ctx, c.tx, func(rows *sql.Rows) error {
			var user string
			var reason EndReason
			err := rows.Scan(&user, &reason)
			reasons[user] = reason
			return err
		}, `DELETE FROM spotlight_notices RETURNING user_id, reason`)
		for user, reason := range reasons {
			if err == nil && reason == Erased {
				erased = true
				err = c.erase(ctx, user)
			} else if err == nil {
				err = c.endAll(ctx, user, reason)
			}
		}
		return err
	})
	if err == nil && erased {
		return s.parts.DB.Scrub(ctx)
	}
	return err
}

// erase keeps the ids in a member's entries, which the app's books refer to.
func (c *change) erase(ctx context.Context, user string) error {
	if err := c.removeMember(ctx, user, Erased); err != nil {
		return err
	}
	if err := c.exec(ctx, `UPDATE spotlight_entries SET country = '', category = '', photo_id = '' WHERE user_id = $1`,
		user); err != nil {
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
