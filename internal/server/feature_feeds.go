package server

import (
	"context"

	"github.com/millrace/millrace/internal/api"
	"github.com/millrace/millrace/internal/store/feeds"
)

func feedsFeature() Feature { return Feature{Name: "feeds", Kinds: feeds.Kinds(), Open: openFeeds} }

func openFeeds(ctx context.Context, e *Engine) (Hooks, error) {
	if err := feeds.Upgrade(ctx, e.DB, e.Posts, e.Log, e.Logger); err != nil {
		return Hooks{}, err
	}
	store, err := feeds.Open(ctx, e.DB)
	if err != nil {
		return Hooks{}, err
	}
	stage := e.Progress.Shared()
	if err := e.Log.Observe(ctx, stage.Position(), store.Observe); err != nil {
		return Hooks{}, err
	}
	e.Feeds = feeds.NewManager(store, e.Posts, e.Sequencer, stage)
	e.PublicURL = e.config.PublicURL
	// It is required because a restart replays the log to Observe only from the shared checkpoint.
	return Hooks{Projection: store, Required: true, Routes: api.FeedRoutes}, nil
}
