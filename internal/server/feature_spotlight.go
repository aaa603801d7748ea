package server

import (
	"context"

	"github.com/millrace/millrace/internal/api"
	"github.com/millrace/millrace/internal/spotlight"
	"github.com/millrace/millrace/internal/store/graph"
	"github.com/millrace/millrace/internal/store/projection"
)

// spotlightTopic names changes to the spotlight, each as the spotlight itself has encoded it.
const spotlightTopic projection.Topic = "spotlight"

func spotlightFeature() Feature { return Feature{Name: "spotlight", Erases: true, Open: openSpotlight} }

func openSpotlight(ctx context.Context, e *Engine) (_ Hooks, err error) {
	parts := spotlight.Parts{
		DB:           e.DB,
		Users:        e.Users.Store,
		Restrictions: e.Posts.Restrictions,
		Published:    e.wakeWebhooks,
		Now:          e.Now,
		Logger:       e.Logger,
		Room:         e.checkRoom,
		Announce: func(ctx context.Context, change []byte) error {
			return e.mode.tellOthers(ctx, projection.Invalidations{spotlightTopic: {string(change)}})
		},
	}
	if e.Spotlight, err = spotlight.Open(ctx, parts); err != nil {
		return Hooks{}, err
	}
	notices := new(spotlight.Notices)
	// The spotlight obeys hiding and erasure before they are acknowledged.
	afterCommit := func(ctx context.Context, _ *projection.Commit) {
		if !notices.Noted() {
			return
		}
		if err := e.Spotlight.HandleNotices(ctx); err != nil && ctx.Err() == nil {
			e.Logger.Error("cannot take hidden or erased members out of the spotlight; trying again", "error", err)
		}
	}
	pace := func(ctx context.Context, owns func(string) bool) { e.Spotlight.Run(ctx, e.config.Upkeep, owns) }
	return Hooks{
		Projection:  projection.Uncached(notices.Apply),
		AfterCommit: afterCommit,
		Recover:     e.Spotlight.Recover,
		Invalidate:  e.invalidateSpotlight,
		Routes:      api.SpotlightRoutes,
		Jobs:        []Job{{Sharded: pace}, {InEveryProcess: e.Spotlight.SaveViews}},
	}, nil
}

func (e *Engine) invalidateSpotlight(ctx context.Context, stale projection.Invalidations) error {
	e.Spotlight.InvalidateViewers(stale[graph.BlocksTopic])
	if MissedAnnouncements(stale) {
		return e.Spotlight.Invalidate(ctx, nil)
	}
	for _, change := range stale[spotlightTopic] {
		if err := e.Spotlight.Invalidate(ctx, []byte(change)); err != nil {
			return err
		}
	}
	return nil
}
