package app

import (
	"context"
	"time"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/queue"
	"github.com/millrace/millrace/internal/social"
	"github.com/millrace/millrace/internal/timeline"
)

// openTimelines puts the queues, the fan-out and the joiner behind a store that has caught up.
func (e *engine) openTimelines(users *social.Store) {
	c := &e.config.Timelines
	var shards [queue.Shards]queue.Shard
	for i := range shards {
		memory := queue.NewMemory(queue.Limits{Entries: c.QueueEntries, Age: c.QueueAge, Bytes: c.QueueBytes / queue.Shards}, e.Now())
		if e.queues, shards[i] = append(e.queues, memory), memory; c.WrapShard != nil {
			shards[i] = c.WrapShard(memory)
		}
	}
	fanout := timeline.NewFanout(users, shards, c.MostFollowers, e.Store.Stored().Key, e.Logger)
	e.Timelines = timeline.NewJoiner(c.Config, e.Posts, users, fanout, e.Logger)
	e.Store.Watched = fanout.Watched
	e.Store.OnCommit(func(ctx context.Context, at eventlog.Checkpoint) {
		e.Timelines.Expire(e.Posts.Changes(), users.Changes())
		fanout.Deliver(ctx, at.Key, e.Posts.Changes().Entries, users.Changes())
	})
}

// ageQueues applies the queues' limit of age, to within a hundredth of it.
func (e *engine) ageQueues(ctx context.Context) {
	var swept time.Time
	for eventlog.Pause(ctx, e.config.Upkeep) == nil {
		if now := e.Now(); now.Sub(swept).Abs() >= e.config.Timelines.QueueAge/100 {
			for _, shard := range e.queues {
				shard.Sweep(now)
			}
			swept = now
		}
	}
}
