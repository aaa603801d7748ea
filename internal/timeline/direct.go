package timeline

import (
	"context"
	"log/slog"
	"slices"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/graph"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/timeline/queue"
)

// LocalFanout is the fan-out of a server that has all queues and readers in its own process. Deliver is for one
// goroutine.
type LocalFanout struct {
	fanout
	front  *Front
	shards [queue.Shards]queue.Shard
	broken [queue.Shards]bool
}

// NewLocalFanout returns the fan-out to empty shards, for a store whose newest key is given.
func (f *Front) NewLocalFanout(
	users *graph.Store,
	shards [queue.Shards]queue.Shard,
	mostFollowers int,
	newest eventlog.SortKey,
	logger *slog.Logger,
) *LocalFanout {
	d := &LocalFanout{front: f, shards: shards}
	d.fanout = newFanout(users, d, mostFollowers, &f.deliveries, logger)
	d.show(newest)
	return d
}

// Deliver brings the queues up to a transaction that the store has just committed, and then lets readers see up to
// its newest key. It cannot fail: a shard that misses anything is emptied, and the store answers for it meanwhile.
func (d *LocalFanout) Deliver(
	ctx context.Context, newest eventlog.SortKey, entries []poststore.Entry, users *graph.Changes,
) {
	for shard, broken := range d.broken {
		d.broken[shard] = broken && d.shards[shard].Clear(ctx) != nil
	}
	d.relate(ctx, users)
	if len(entries) > 0 && d.Watched(ctx) {
		d.deliver(ctx, entries)
	}
	d.show(newest)
}

func (d *LocalFanout) show(newest eventlog.SortKey) {
	next := &state{newest, d.popular, new([queue.Shards]queue.Reader)}
	for i, shard := range d.shards {
		if !d.broken[i] {
			next.shards[i] = shard
		}
	}
	d.front.state.Store(next)
	d.front.listeners.wakeMarked()
}

// Watched is false on a server whose homes nobody reads. It then delivers nothing: a queue that is made later is
// filled from the store.
func (d *LocalFanout) Watched(ctx context.Context) bool {
	return d.front.listeners.count() > 0 || slices.ContainsFunc(d.shards[:], func(shard queue.Shard) bool {
		size, err := shard.Size(ctx)
		return err != nil || size.Queues > 0
	})
}

func (d *LocalFanout) push(ctx context.Context, shard int, batch []queue.Delivery) {
	d.front.listeners.mark(batch)
	d.send(shard, func(s queue.Shard) error { return s.Push(ctx, batch) })
}

func (d *LocalFanout) drop(ctx context.Context, shard int, ids []queue.ID) {
	d.front.listeners.markQueues(ids)
	d.send(shard, func(s queue.Shard) error { return s.Drop(ctx, ids) })
}

func (d *LocalFanout) spoil(shard int) { d.broken[shard] = true }
func (d *LocalFanout) wakeAll()        { d.front.listeners.markAll() }

func (d *LocalFanout) send(shard int, call func(queue.Shard) error) {
	if d.broken[shard] {
		return
	}
	if err := call(d.shards[shard]); err != nil {
		d.logger.Warn("a queue shard cannot be reached, so the store answers for it", "shard", shard, "error", err)
		d.spoil(shard)
	}
}
