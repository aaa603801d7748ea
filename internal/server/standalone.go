package server

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/millrace/millrace/internal/base/retry"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/ingest/source"
	"github.com/millrace/millrace/internal/store/projection"
	"github.com/millrace/millrace/internal/stream/matcher"
	"github.com/millrace/millrace/internal/timeline/fanout"
	"github.com/millrace/millrace/internal/timeline/queue"
	"github.com/millrace/millrace/internal/webhook"
)

// databasePatience is how long one of several databases may fail to answer before it is taken for down.
const databasePatience = 3 * time.Second

// rulesHeadStart is the longest that maintenance waits for the rules to load.
const rulesHeadStart = 8 * time.Second

// standalone is a server that does everything itself, and whose parts call each other directly.
type standalone struct {
	*Engine
	// runners has one for each partition.
	runners  []*projection.Runner
	observer projection.Observer
	fanout   *fanout.Local
	sources  *source.Manager
	webhooks *webhook.Manager
	// matcher may be read once rulesLoaded is closed.
	matcher     *matcher.Matcher
	rulesLoaded chan struct{}
	// invalidating has features get one set of invalidations at a time, as they do on a node.
	invalidating sync.Mutex
}

func (*standalone) join(context.Context) error { return nil }

// connect leaves the loading of rules, and as much of the backlog as it can, to run.
func (s *standalone) connect(ctx context.Context) (err error) {
	if s.sources, err = source.Open(ctx, s.sourceParts()); err != nil {
		return err
	}
	if s.webhooks, err = webhook.Open(ctx, s.webhookParts()); err != nil {
		return err
	}
	s.Sources = s.sources
	s.Webhooks = s.webhooks
	var checkpoints []eventlog.Checkpoint
	for _, db := range s.DB.All() {
		runner, err := s.openRunner(ctx, db)
		if err != nil {
			return err
		}
		s.runners = append(s.runners, runner)
		s.Progress.Advance(runner.Progress())
		checkpoints = append(checkpoints, runner.Checkpoint())
	}
	s.fanout = fanout.NewLocal(s.front, s.queueShards(), checkpoints...)
	s.observer = afterCommit{fanouter: s.fanout, engine: s.Engine, all: s}
	// This comes before any write, since a longer log could pass it.
	if err := s.Matcher.CheckLog(ctx); err != nil {
		return err
	}
	s.rulesLoaded = make(chan struct{})
	if err := s.catchUp(ctx); err != nil {
		return err
	}
	// A change to streams may not lag, so catching up has stored the last of them.
	s.Matcher.NoChangesAfter(s.SharedStage.Position())
	if err := s.loadWindow(ctx, s.Sequencer, s.SharedStage.Position()); err != nil {
		return err
	}
	s.fanout.DeliverDue(ctx)
	// What a crash left undone must not be served.
	if _, err := s.Spotlight.Pace(ctx, nil); err != nil {
		s.Logger.Error("cannot pace the spotlight; trying again", "error", err)
	}
	return nil
}

// catchUp applies what must be stored before anything is served. One partition may wait for another, so they run together.
func (s *standalone) catchUp(ctx context.Context) error {
	until, err := s.storeFirst(ctx, s.SharedStage.Position())
	if err != nil {
		return err
	}
	l := newLoops(ctx)
	for _, runner := range s.runners {
		l.mayFail(func(ctx context.Context) error { return runner.CatchUp(ctx, s.observer, until) })
	}
	return l.Wait()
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
	for partition, runner := range s.runners {
		l.mayFail(func(ctx context.Context) error { return runner.Run(ctx, s.observer, s.Progress.Awaited(partition)) })
	}
	l.start(func(ctx context.Context) {
		s.awaitRules(ctx)
		for _, db := range s.DB.All() {
			s.startPartitionJobs(l, db)
		}
	})
	if len(s.runners) > 1 {
		s.monitorDatabases(l, databasePatience)
	}
	l.mayFail(s.runMatching)
	l.start(s.fanout.Run, s.guardDisk, s.sources.Run, s.webhooks.Run)
	for _, job := range s.jobs {
		l.start(job.InEveryProcess, job.OnEveryWorker)
		if job.Sharded != nil {
			l.start(func(ctx context.Context) { job.Sharded(ctx, func(string) bool { return true }) })
		}
	}
	return l.Wait()
}

// awaitRules holds back the store's maintenance at a start. A crash under load leaves merges to be done again, which
// would take the cores from loading the rules.
func (s *standalone) awaitRules(ctx context.Context) {
	select {
	case <-s.rulesLoaded:
	case <-time.After(rulesHeadStart):
	case <-ctx.Done():
	}
}

// runMatching loads the rules, which can take seconds, and then matches and enriches.
func (s *standalone) runMatching(ctx context.Context) error {
	enrich, err := s.openMatching(ctx)
	if ctx.Err() != nil {
		return nil //nolint:nilerr // stopped while it was loading
	}
	if err != nil {
		return err
	}
	close(s.rulesLoaded)
	l := newLoops(ctx)
	l.mayFail(s.matcher.Run)
	l.mayFail(enrich)
	l.start(s.retain)
	return l.Wait()
}

func (s *standalone) openMatching(ctx context.Context) (enrich func(context.Context) error, err error) {
	if s.matcher, err = s.Matcher.OpenMatcher(ctx, s.Sequencer); err != nil {
		return nil, fmt.Errorf("loading rules: %w", err)
	}
	return s.Matcher.OpenEnrichment(ctx, s.Fetchers)
}

func (s *standalone) awaitCaughtUp(ctx context.Context) error {
	select {
	case <-s.rulesLoaded:
	case <-ctx.Done():
		return ctx.Err()
	}
	if err := s.Log.CountBacklog(ctx); err != nil && ctx.Err() == nil {
		s.Logger.Warn("cannot measure the backlog, so the stages' lag leaves it out", "error", err)
	}
	if err := s.matcher.WaitSaved(ctx, s.Log.OpenedAt()); err != nil {
		return err
	}
	for s.SharedStage.Sync(ctx, s.Log.OpenedAt()) != nil {
		if err := retry.Pause(ctx, time.Second); err != nil {
			return err
		}
	}
	stats := s.Matcher.Stats()
	s.Logger.Info("caught up", "streams", stats.Streams, "rules", stats.Rules)
	return nil
}

func (s *standalone) flush(ctx context.Context) error {
	select {
	case <-s.rulesLoaded:
		if err := s.matcher.WaitSaved(ctx, s.Log.Head()); err != nil {
			return err
		}
		return s.SharedStage.SyncAll(ctx)
	default:
		return nil // the backlog is the next start's, as it was this one's
	}
}

// report implements broadcaster.
func (s *standalone) report(ctx context.Context, r projection.Report, between func()) {
	if len(r.Invalidations) > 0 {
		s.invalidate(ctx, r.Invalidations)
	}
	between()
	s.Progress.Advance(r.Progress)
}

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

func (s *standalone) announce(ctx context.Context, stale projection.Invalidations) error {
	s.invalidating.Lock()
	defer s.invalidating.Unlock()
	return s.Engine.invalidate(ctx, stale)
}

func (*standalone) tellOthers(context.Context, projection.Invalidations) error { return nil }
