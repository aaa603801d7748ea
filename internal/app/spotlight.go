package app

import (
	"context"

	"github.com/millrace/millrace/internal/database"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/social"
	"github.com/millrace/millrace/internal/spotlight"
)

// openSpotlight has the spotlight obey blocks, hiding and erasure before any of them is acknowledged.
func (e *engine) openSpotlight(ctx context.Context, db *database.DB, users *social.Store, notices *spotlight.Notices) (err error) {
	e.Spotlight, err = spotlight.Open(ctx, spotlight.Parts{DB: db, Users: users, Restrictions: e.Posts.Restrictions, Published: e.Webhooks.Wake, Now: e.Now, Logger: e.Logger, Room: e.checkRoom})
	if err != nil {
		return err
	}
	e.Store.OnCommit(func(ctx context.Context, _ eventlog.Checkpoint) {
		if e.Spotlight.Forget(users.Changes().Blockers); notices.Noted() {
			if err := e.Spotlight.HandleNotices(ctx); err != nil {
				e.Logger.Error("cannot take hidden or erased members out of the spotlight; trying again", "error", err)
			}
		}
	})
	// What a crash left undone must not be served.
	if _, err := e.Spotlight.Pace(ctx); err != nil {
		e.Logger.Error("cannot pace the spotlight; trying again", "error", err)
	}
	return nil
}
