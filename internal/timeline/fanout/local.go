package fanout

import (
	"context"
	"slices"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/store/sqldb"
	"github.com/millrace/millrace/internal/timeline/queue"
)

// Local is the fan-out of a server that has all partitions, queues and readers in its own process.
type Local struct {
	stage
	shards  [queue.Shards]queue.Shard
	invalid [queue.Shards]bool
	// delivered is how far each partition's batches have been.
	delivered []eventlog.Checkpoint
}

// NewLocal returns the fan-out to empty shards, for a store whose partitions are at some checkpoints.
func NewLocal(front *Front, shards [queue.Shards]queue.Shard, at ...eventlog.Checkpoint) *Local {
	l := &Local{shards: shards, delivered: slices.Clone(at)}
	l.front = front
	l.deliver = l.deliverBatches
	l.publish(nil)
	return l
}

// Record is [Sender.Record]. It saves nothing, since these queues do not outlast the process.
func (*Local) Record(context.Context, sqldb.Tx, Batch) error { return nil }

func (l *Local) deliverBatches(ctx context.Context, batches []Batch) (err error) {
	for shard, invalid := range l.invalid {
		if invalid && l.shards[shard].Clear(ctx) == nil {
			l.invalid[shard] = false
		}
	}
	dropHomes(ctx, batches, l)
	var popular []poststore.Feed
	if entries := entriesOf(batches); len(entries) > 0 && l.Watched(ctx) {
		if popular, err = l.front.dispatcher.dispatch(ctx, entries, l); err != nil {
			return err
		}
	}
	for _, b := range batches {
		l.delivered[b.Partition] = b.At
	}
	l.publish(popular)
	return nil
}

func (l *Local) publish(popular []poststore.Feed) {
	next := &State{Popular: l.front.Popular().with(popular), Shards: new([queue.Shards]queue.Reader), complete: true}
	next.cover(l.delivered...)
	for i, shard := range l.shards {
		if !l.invalid[i] {
			next.Shards[i] = shard
		}
	}
	l.front.publish(next)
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

func (l *Local) send(shard int, call func(queue.Shard) error) {
	if l.invalid[shard] {
		return
	}
	if err := call(l.shards[shard]); err != nil {
		l.front.config.Logger.Warn("a queue shard cannot be reached, so the store answers for it", "shard", shard, "error", err)
		l.invalid[shard] = true
	}
}
