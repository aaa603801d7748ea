package timeline

import (
	"context"
	"log/slog"
	"slices"
	"sync/atomic"

	"github.com/millrace/millrace/internal/store/graph"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/timeline/queue"
)

// carrier takes the fan-out's work to the shards, and notes whose live readers it should wake. Different shards may
// be pushed to at once.
type carrier interface {
	push(ctx context.Context, shard int, batch []queue.Delivery)
	drop(ctx context.Context, shard int, ids []queue.ID)
	// spoil keeps a shard from being read until it has been emptied.
	spoil(shard int)
	wakeAll()
}

// fanout works out which queues get each new key. It is for one goroutine.
type fanout struct {
	users *graph.Store
	to    carrier
	// A feed with more than mostFollowers is popular.
	mostFollowers int
	popular       *popularFeeds
	deliveries    *atomic.Uint64
	logger        *slog.Logger

	audiences audiences
	// run and shares are scratch space.
	run    [][]queue.ID
	shares [queue.Shards][]queue.Delivery
}

func newFanout(users *graph.Store, to carrier, mostFollowers int, deliveries *atomic.Uint64, logger *slog.Logger) fanout {
	return fanout{
		users:         users,
		to:            to,
		mostFollowers: mostFollowers,
		popular:       new(popularFeeds),
		deliveries:    deliveries,
		logger:        logger,
		audiences:     newAudiences(),
	}
}

// relate forgets the audiences that have changed, and removes the queues of readers whose homes are now made of other
// feeds.
func (f *fanout) relate(ctx context.Context, users *graph.Changes) {
	for _, feed := range users.Feeds {
		f.audiences.forget(f.audiences.hash(feed))
	}
	var ids [queue.Shards][]queue.ID
	for _, reader := range users.Readers {
		id := queue.IDOf(HomeQueue(reader))
		ids[id.Shard()] = append(ids[id.Shard()], id)
	}
	for shard, ids := range ids {
		for some := range slices.Chunk(ids, queue.MaxBatch) {
			f.to.drop(ctx, shard, some)
		}
	}
}

func (f *fanout) deliver(ctx context.Context, entries []poststore.Entry) {
	if err := f.pushAll(ctx, entries); err != nil {
		f.logger.Error("cannot find followers, so all queues start again", "error", err)
		for shard := range queue.Shards {
			f.to.spoil(shard)
		}
		f.to.wakeAll()
	}
}
