package server

import (
	"context"
	"time"

	"github.com/millrace/millrace/internal/api"
	"github.com/millrace/millrace/internal/base/retry"
	"github.com/millrace/millrace/internal/store/projection"
	"github.com/millrace/millrace/internal/timeline"
	"github.com/millrace/millrace/internal/timeline/fanout"
	"github.com/millrace/millrace/internal/timeline/queue"
)

func timelinesFeature() Feature { return Feature{Name: "timelines", Open: openTimelines} }

// openTimelines makes the queues and the service. Each mode puts its own fan-out behind them.
func openTimelines(_ context.Context, e *Engine) (Hooks, error) {
	c := &e.config.Timelines
	limits := queue.Limits{Entries: c.QueueEntries, Age: c.QueueAge, Bytes: c.QueueBytes / queue.Shards}
	for range queue.Shards {
		e.queues = append(e.queues, queue.NewMemory(limits, e.Now()))
	}
	e.front = fanout.NewFront(e.fanoutConfig(), e.queues)
	stores := timeline.Stores{
		Posts:     e.Posts,
		Users:     e.Users.Store,
		Feeds:     e.Feeds.Store,
		Reactions: e.Reactions.Store,
		Parties:   e.Intake.Parties(),
	}
	e.Timelines = timeline.New(c.Config, stores, e.front, e.Barrier, e.Logger)
	invalidate := func(_ context.Context, stale projection.Invalidations) error {
		e.Timelines.Invalidate(stale)
		e.front.Invalidate(stale)
		return nil
	}
	return Hooks{Invalidate: invalidate, Routes: api.TimelineRoutes, Jobs: []Job{{InEveryProcess: e.sweepQueues}}}, nil
}

func (e *Engine) fanoutConfig() fanout.Config {
	return fanout.Config{
		Followers:     e.Users.Followers,
		MostFollowers: e.config.Timelines.MostFollowers,
		Partitions:    len(e.DB.All()),
		Available:     e.Progress.Available,
		Stored:        e.Progress.Stored(),
		Delivered:     e.Progress.AddFanout(),
		Logger:        e.Logger,
	}
}

// sweepQueues applies the queues' limit of age, to within a hundredth of it.
func (e *Engine) sweepQueues(ctx context.Context) {
	var swept time.Time
	for retry.Pause(ctx, e.config.Upkeep) == nil {
		if now := e.Now(); now.Sub(swept).Abs() >= e.config.Timelines.QueueAge/100 {
			for _, shard := range e.queues {
				shard.Sweep(now)
			}
			swept = now
		}
	}
}
