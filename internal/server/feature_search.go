package server

import (
	"context"

	"github.com/millrace/millrace/internal/api"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/search"
	"github.com/millrace/millrace/internal/stream"
	"github.com/millrace/millrace/internal/stream/backfill"
)

// searchFeature is search and backfill, which both run rules over stored posts.
func searchFeature() Feature {
	kinds := []eventlog.KindSpec{{Kind: stream.BackfillStarted, Name: "backfill started"}}
	return Feature{Name: "search", Kinds: kinds, Open: openSearch}
}

func openSearch(_ context.Context, e *Engine) (Hooks, error) {
	e.Search = search.New(e.Posts, e.Timelines, e.Streams, e.config.SearchTime)
	backfills := &backfill.Worker{
		Catalog:   e.catalog,
		Stage:     e.Progress.Stage(streamsName),
		Posts:     e.Posts,
		Feeds:     e.Feeds.Store,
		Keys:      e.Keys,
		Sequencer: e.Sequencer,
		Logger:    e.Logger,
	}
	return Hooks{Routes: api.SearchRoutes, Jobs: []Job{{BesideProjections: backfills.Run}}}, nil
}
