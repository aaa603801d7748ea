// Package fanout pushes the keys of new posts to the queues of their authors' followers (fan-out on write).
//
// It runs after each transaction of the store. Once every queue has its keys, it publishes how far pages may read, to
// the [Front] of this process ([Local]) or to those of all nodes ([Cluster]). A feed with too many followers is
// delivered to one queue of its own, which readers merge in (fan-out on read).
//
// A fan-out never fails. A shard of queues that may have missed a delivery is not read until it has been emptied, and
// the store answers for it meanwhile.
package fanout

import (
	"context"
	"log/slog"
	"slices"
	"sync/atomic"

	"github.com/millrace/millrace/internal/store/graph"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/store/projection"
	"github.com/millrace/millrace/internal/timeline/queue"
)

// HomeQueue names a reader's queue. A popular feed's queue is named by the feed, whose first byte is never "h".
func HomeQueue(user string) string { return "h" + user }

// Config sets up a fan-out.
type Config struct {
	Users *graph.Store
	// A feed with more than MostFollowers is popular.
	MostFollowers int
	Logger        *slog.Logger
}

// transport takes deliveries to the shards, and notes which live readers to wake. Different shards may be pushed to at
// once.
type transport interface {
	push(ctx context.Context, shard int, batch []queue.Delivery)
	drop(ctx context.Context, shard int, ids []queue.ID)
	// invalidate keeps a shard from being read until it has been emptied.
	invalidate(shard int)
	wakeAll()
}

// dispatcher works out which queues get each new key. It is for one goroutine.
type dispatcher struct {
	Config
	transport  transport
	popular    *PopularFeeds
	deliveries *atomic.Uint64
	audiences  audienceCache

	// run and pending are scratch space: the audience of each entry in a run, and each shard's unsent deliveries.
	run     [][]queue.ID
	pending [queue.Shards][]queue.Delivery
}

func (f *Front) newDispatcher(config Config, to transport) dispatcher {
	return dispatcher{
		Config:     config,
		transport:  to,
		popular:    new(PopularFeeds),
		deliveries: &f.deliveries,
		audiences:  newAudienceCache(),
	}
}

// applyRelations forgets the audiences that have changed, and removes the queues of readers whose homes are now made
// of other feeds.
func (d *dispatcher) applyRelations(ctx context.Context, stale projection.Invalidations) {
	for _, feed := range stale[graph.FollowersTopic] {
		d.audiences.forget(d.audiences.hash(poststore.Feed(feed)))
	}
	var byShard [queue.Shards][]queue.ID
	for _, reader := range stale[graph.RelationsTopic] {
		id := queue.IDOf(HomeQueue(reader))
		byShard[id.Shard()] = append(byShard[id.Shard()], id)
	}
	for shard, ids := range byShard {
		for some := range slices.Chunk(ids, queue.MaxBatch) {
			d.transport.drop(ctx, shard, some)
		}
	}
}

func (d *dispatcher) deliver(ctx context.Context, entries []poststore.Entry) {
	if err := d.pushAll(ctx, entries); err != nil {
		d.Logger.Error("cannot find followers, so all queues start again", "error", err)
		for shard := range queue.Shards {
			d.transport.invalidate(shard)
		}
		d.transport.wakeAll()
	}
}
