package server

import (
	"context"

	"github.com/millrace/millrace/internal/api"
	"github.com/millrace/millrace/internal/store/projection"
	"github.com/millrace/millrace/internal/stream"
	"github.com/millrace/millrace/internal/stream/catalog"
	"github.com/millrace/millrace/internal/stream/delivery"
	"github.com/millrace/millrace/internal/stream/enrich"
	"github.com/millrace/millrace/internal/stream/matcher"
)

func streamsFeature() Feature {
	return Feature{Name: streamsName, Kinds: stream.Kinds(), Open: openStreams}
}

// openStreams opens the catalog and the readers' side of matching. Each mode runs the matchers in its own way.
func openStreams(ctx context.Context, e *Engine) (Hooks, error) {
	e.catalog = catalog.New(e.DB)
	// The catalog is in the first database, so streams wait for no other.
	e.catalogStage = e.Progress.Stage(streamsName).In(0)
	enrichers, err := enrichment(e.config, e.Outbound)
	if err != nil {
		return Hooks{}, err
	}
	if e.results, err = enrich.OpenResults(ctx, e.js, e.Log, enrichers, e.Logger); err != nil {
		return Hooks{}, err
	}
	e.Matcher, err = matcher.Open(ctx, matcher.Config{
		NATS:           e.js,
		Log:            e.Log,
		Catalog:        e.catalog,
		Stage:          e.catalogStage,
		Results:        e.results,
		Retention:      e.config.Retention,
		RetentionBytes: e.config.RetentionBytes,
		StatePatience:  e.config.StatePatience,
		Now:            e.Now,
		Logger:         e.Logger,
	})
	if err != nil {
		return Hooks{}, err
	}
	e.Fetchers = e.results.NewLocal()
	e.Delivery = delivery.New(e.Matcher, e.Posts, e.Quiet)
	e.Streams = catalog.NewManager(e.catalog, e.Sequencer, e.catalogStage, e.results.Names())
	e.Streams.AwaitMatched = e.Matcher.WaitPlain
	e.Streams.AwaitCounts = e.Matcher.AwaitCounts
	return Hooks{
		Projection: projection.Uncached(e.catalog.Apply),
		Routes:     api.StreamRoutes,
		Jobs:       []Job{{InEveryProcess: e.Matcher.RecordUsage}},
	}, nil
}
