package server

import (
	"context"

	"github.com/millrace/millrace/internal/spotlight"
)

func (e *engine) openSpotlight(ctx context.Context, announce spotlight.Announcer) (err error) {
	e.Spotlight, err = spotlight.Open(ctx, spotlight.Parts{
		DB:           e.db,
		Users:        e.users,
		Restrictions: e.Posts.Restrictions,
		Published:    e.wakeWebhooks,
		Announce:     announce,
		Now:          e.Now,
		Logger:       e.Logger,
		Room:         e.checkRoom,
	})
	return err
}

// handleNotices follows a transaction of the store, so that the spotlight obeys hiding and erasure before they are
// acknowledged.
func (e *engine) handleNotices(ctx context.Context) {
	if !e.notices.Noted() {
		return
	}
	if err := e.Spotlight.HandleNotices(ctx); err != nil {
		e.Logger.Error("cannot take hidden or erased members out of the spotlight; trying again", "error", err)
	}
}
