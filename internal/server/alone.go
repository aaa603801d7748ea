package server

import (
	"context"
	"fmt"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/ingest/source"
	"github.com/millrace/millrace/internal/stream"
	"github.com/millrace/millrace/internal/timeline/queue"
	"github.com/millrace/millrace/internal/webhook"
)

// alone is a server that does everything itself, and whose parts call each other directly.
type alone struct {
	*engine
	matcher  *stream.Matcher
	enrich   func(context.Context) error
	sources  *source.Manager
	webhooks *webhook.Manager
}

// openAlone brings the database up to the log's head, and loads all else from it.
func (e *engine) openAlone(ctx context.Context) (way, error) {
	a := &alone{engine: e}
	if err := e.Store.CatchUp(ctx, e.projections...); err != nil {
		return nil, err
	}
	marks, err := e.Posts.RecentFingerprints(ctx)
	if err == nil {
		err = e.openWriters(ctx, eventlog.SequencerConfig{Fingerprints: marks}, nil)
	}
	if err != nil {
		return nil, err
	}
	if a.matcher, err = e.Matches.OpenMatcher(ctx, e.Sequencer, e.Now); err != nil {
		return nil, fmt.Errorf("loading rules: %w", err)
	}
	if a.enrich, err = e.Matches.OpenEnrichment(ctx, e.Fetchers); err != nil {
		return nil, err
	}
	if a.sources, err = source.Open(ctx, e.sourceParts()); err != nil {
		return nil, err
	}
	if a.webhooks, err = webhook.Open(ctx, e.webhookParts()); err != nil {
		return nil, err
	}
	e.Sources, e.Webhooks = a.sources, a.webhooks
	a.followStore()
	// What a crash left undone must not be served.
	if _, err := e.Spotlight.Pace(ctx, nil); err != nil {
		e.Logger.Error("cannot pace the spotlight; trying again", "error", err)
	}
	return a, nil
}

// followStore has timelines and the spotlight obey each transaction before anything in it is acknowledged.
func (a *alone) followStore() {
	c := &a.config.Timelines
	var shards [queue.Shards]queue.Shard
	for i, memory := range a.queues {
		shards[i] = memory
		if c.WrapShard != nil {
			shards[i] = c.WrapShard(memory)
		}
	}
	fanout := a.front.NewLocalFanout(a.users, shards, c.MostFollowers, a.Store.Stored().Key, a.Logger)
	a.Store.Watched = fanout.Watched
	a.Store.OnCommit(func(ctx context.Context, at eventlog.Checkpoint) {
		a.Timelines.Invalidate(a.Posts.Changes(), a.users.Changes())
		fanout.Deliver(ctx, at.Key, a.Posts.Changes().Entries, a.users.Changes())
		a.Spotlight.Forget(a.users.Changes().Blockers)
		a.handleNotices(ctx)
	})
}

func (a *alone) run(ctx context.Context) error {
	l := newLoops(ctx)
	upkeep := a.config.Upkeep
	l.mayFail(a.Sequencer.Run)
	l.mayFail(func(ctx context.Context) error { return a.Store.Run(ctx, a.projections...) })
	l.mayFail(a.matcher.Run)
	l.mayFail(a.enrich)
	l.start(a.guardDisk, a.retain, a.ageQueues, a.sources.Run, a.webhooks.Run, a.Spotlight.SaveViews,
		func(ctx context.Context) { a.Maintenance.Run(ctx, upkeep, a.Barrier.Pass) },
		func(ctx context.Context) { a.Spotlight.Run(ctx, upkeep, nil) },
		func(ctx context.Context) { a.Relay.Run(ctx, upkeep) })
	return l.Wait()
}

func (a *alone) warm(ctx context.Context) error { return a.matcher.WaitSaved(ctx, a.Log.Head()) }

func (a *alone) settle(ctx context.Context) error {
	if err := a.warm(ctx); err != nil {
		return err
	}
	return a.Store.SyncAll(ctx)
}
