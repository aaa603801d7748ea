package server

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/millrace/millrace/internal/base/retry"
	"github.com/millrace/millrace/internal/ingest/source"
	"github.com/millrace/millrace/internal/store/projection"
	"github.com/millrace/millrace/internal/stream/matcher"
	"github.com/millrace/millrace/internal/timeline/fanout"
	"github.com/millrace/millrace/internal/timeline/queue"
	"github.com/millrace/millrace/internal/webhook"
)

// standalone is a server that does everything itself, and whose parts call each other directly.
type standalone struct {
	*Engine
	runner   *projection.Runner
	observer projection.Observer
	matcher  *matcher.Matcher
	enrich   func(context.Context) error
	sources  *source.Manager
	webhooks *webhook.Manager
	// invalidating has features get one set of invalidations at a time, as they do on a node.
	invalidating sync.Mutex
}

func (*standalone) join(context.Context) error { return nil }

// connect brings the database up to the log's head, and loads all else from it.
func (s *standalone) connect(ctx context.Context) (err error) {
	if s.sources, err = source.Open(ctx, s.sourceParts()); err != nil {
		return err
	}
	if s.webhooks, err = webhook.Open(ctx, s.webhookParts()); err != nil {
		return err
	}
	s.Sources = s.sources
	s.Webhooks = s.webhooks
	if s.runner, err = s.openRunner(ctx); err != nil {
		return err
	}
	s.advance(s.runner.Progress())
	local := fanout.NewLocal(s.fanoutConfig(), s.front, s.queueShards(), s.runner.Checkpoint().Key)
	s.observer = afterCommit{fanouter: local, engine: s.Engine, all: s}
	if err := s.runner.CatchUp(ctx, s.observer); err != nil {
		return err
	}
	if err := s.loadDedupWindow(ctx, s.Sequencer, s.runner); err != nil {
		return err
	}
	if s.catalogStage.Position() < s.Log.Head() {
		return fmt.Errorf("loading rules: the projection %q is behind the log", streamsName)
	}
	if s.matcher, err = s.Matches.OpenMatcher(ctx, s.Sequencer); err != nil {
		return fmt.Errorf("loading rules: %w", err)
	}
	if s.enrich, err = s.Matches.OpenEnrichment(ctx, s.Fetchers); err != nil {
		return err
	}
	// What a crash left undone must not be served.
	if _, err := s.Spotlight.Pace(ctx, nil); err != nil {
		s.Logger.Error("cannot pace the spotlight; trying again", "error", err)
	}
	return nil
}

func (s *standalone) queueShards() (shards [queue.Shards]queue.Shard) {
	for i, memory := range s.queues {
		shards[i] = memory
		if wrap := s.config.Timelines.WrapShard; wrap != nil {
			shards[i] = wrap(memory)
		}
	}
	return shards
}

func (s *standalone) run(ctx context.Context) error {
	l := newLoops(ctx)
	l.mayFail(s.Sequencer.Run)
	l.mayFail(func(ctx context.Context) error { return s.runner.Run(ctx, s.observer, s.Progress.Awaited()) })
	l.mayFail(s.matcher.Run)
	l.mayFail(s.enrich)
	l.start(s.guardDisk, s.retain, s.sources.Run, s.webhooks.Run)
	for _, job := range s.jobs {
		l.start(job.InEveryProcess, job.OnEveryWorker, job.OnOneWorker)
		if job.Sharded != nil {
			l.start(func(ctx context.Context) { job.Sharded(ctx, func(string) bool { return true }) })
		}
	}
	return l.Wait()
}

func (s *standalone) awaitCaughtUp(ctx context.Context) error {
	return s.matcher.WaitSaved(ctx, s.Log.Head())
}

func (s *standalone) flush(ctx context.Context) error {
	if err := s.awaitCaughtUp(ctx); err != nil {
		return err
	}
	return s.Store.SyncAll(ctx)
}

// invalidate implements broadcaster.
func (s *standalone) invalidate(ctx context.Context, stale projection.Invalidations) {
	for {
		err := s.announce(ctx, stale)
		if err == nil || ctx.Err() != nil {
			return
		}
		s.Logger.Error("cannot bring the caches up to date; trying again", "error", err)
		_ = retry.Pause(ctx, time.Second)
	}
}

// advance implements broadcaster.
func (s *standalone) advance(progress projection.Progress) { s.Progress.Advance(progress) }

func (s *standalone) announce(ctx context.Context, stale projection.Invalidations) error {
	s.invalidating.Lock()
	defer s.invalidating.Unlock()
	return s.Engine.invalidate(ctx, stale)
}

func (*standalone) tellOthers(context.Context, projection.Invalidations) error { return nil }
