package server

import (
	"context"
	"time"

	"github.com/millrace/millrace/internal/base/retry"
	"github.com/millrace/millrace/internal/timeline"
	"github.com/millrace/millrace/internal/timeline/queue"
)

// openTimelines makes the queues and the joiner. Either way of running puts a fan-out behind them.
func (e *engine) openTimelines() {
	c := &e.config.Timelines
	for range queue.Shards {
		e.queues = append(e.queues, queue.NewMemory(queue.Limits{
			Entries: c.QueueEntries,
			Age:     c.QueueAge,
			Bytes:   c.QueueBytes / queue.Shards,
		}, e.Now()))
	}
	e.front = timeline.NewFront(e.queues)
	e.Timelines = timeline.NewJoiner(c.Config, e.Posts, e.users, e.front, e.Logger)
}

// ageQueues applies the queues' limit of age, to within a hundredth of it.
func (e *engine) ageQueues(ctx context.Context) {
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
