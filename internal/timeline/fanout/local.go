package fanout

import (
	"context"
	"slices"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/store/projection"
	"github.com/millrace/millrace/internal/timeline/queue"
)

// Local is the fan-out of a server that has all queues and readers in its own process. It is for one goroutine.
type Local struct {
	dispatcher
	front   *Front
	shards  [queue.Shards]queue.Shard
	invalid [queue.Shards]bool
}

// NewLocal returns the fan-out to empty shards, for a store whose newest key is given.
func NewLocal(config Config, front *Front, shards [queue.Shards]queue.Shard, newest eventlog.SortKey) *Local {
	l := &Local{front: front, shards: shards}
	l.dispatcher = front.newDispatcher(config, l)
	l.publish(newest)
	return l
}

// Deliver brings the queues up to a transaction that the store has just committed, and then lets readers see up to
// its newest key.
func (l *Local) Deliver(
	ctx context.Context, at eventlog.Checkpoint, entries []poststore.Entry, stale projection.Invalidations,
) {
	for shard, invalid := range l.invalid {
		if invalid && l.shards[shard].Clear(ctx) == nil {
			l.invalid[shard] = false
		}
	}
	l.applyRelations(ctx, stale)
	if len(entries) > 0 && l.Watched(ctx) {
		l.deliver(ctx, entries)
	}
	l.publish(at.Key)
}

func (l *Local) publish(newest eventlog.SortKey) {
	next := &State{Newest: newest, Popular: l.popular, Shards: new([queue.Shards]queue.Reader)}
	for i, shard := range l.shards {
		if !l.invalid[i] {
			next.Shards[i] = shard
		}
	}
	l.front.state.Store(next)
	l.front.listeners.wakeMarked()
}

// Watched is false on a server whose homes nobody reads. It then delivers nothing: a queue that is made later is
// filled from the store.
func (l *Local) Watched(ctx context.Context) bool {
	return l.front.Listeners() > 0 || slices.ContainsFunc(l.shards[:], func(shard queue.Shard) bool {
		size, err := shard.Size(ctx)
		return err != nil || size.Queues > 0
	})
}

func (l *Local) push(ctx context.Context, shard int, batch []queue.Delivery) {
	l.front.listeners.markDeliveries(batch)
	l.send(shard, func(s queue.Shard) error { return s.Push(ctx, batch) })
}

func (l *Local) drop(ctx context.Context, shard int, ids []queue.ID) {
	l.front.listeners.markQueues(ids)
	l.send(shard, func(s queue.Shard) error { return s.Drop(ctx, ids) })
}

func (l *Local) invalidate(shard int) { l.invalid[shard] = true }
func (l *Local) wakeAll()             { l.front.listeners.markAll() }

func (l *Local) send(shard int, call func(queue.Shard) error) {
	if l.invalid[shard] {
		return
	}
	if err := call(l.shards[shard]); err != nil {
		l.Logger.Warn("a queue shard cannot be reached, so the store answers for it", "shard", shard, "error", err)
		l.invalidate(shard)
	}
}
