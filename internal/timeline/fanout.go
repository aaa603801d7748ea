package timeline

import (
	"context"
	"log/slog"
	"slices"
	"sync/atomic"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/poststore"
	"github.com/millrace/millrace/internal/queue"
	"github.com/millrace/millrace/internal/social"
)

// state is what readers need to know of the fan-out. It never changes.
type state struct {
	// newest is the key up to which every shard that is not broken has had all its deliveries.
	newest  eventlog.Key
	popular *popularFeeds
	// broken shards missed something, and are not read until they have been cleared.
	broken [queue.Shards]bool
}

// popularFeeds have too many followers to deliver to. Each has a queue of its own, which readers merge into their homes.
// A feed never leaves the set while the process runs, so no home's queue lacks keys that its reader expects there.
type popularFeeds struct{ has map[poststore.Feed]bool }

// Fanout delivers new keys to the queues of followers. Deliver is for one goroutine.
type Fanout struct {
	users  *social.Store
	shards [queue.Shards]queue.Shard
	// A feed with more than mostFollowers is popular.
	mostFollowers int
	logger        *slog.Logger

	audiences audiences
	// run and shares are push's scratch space.
	run        [][]queue.ID
	shares     [queue.Shards][]queue.Delivery
	listeners  listeners
	state      atomic.Pointer[state]
	deliveries atomic.Uint64
}

// NewFanout returns the fan-out to empty shards, for a store whose newest key is given.
func NewFanout(users *social.Store, shards [queue.Shards]queue.Shard, mostFollowers int, newest eventlog.Key, logger *slog.Logger) *Fanout {
	f := &Fanout{users: users, shards: shards, mostFollowers: mostFollowers, logger: logger, audiences: newAudiences()}
	f.state.Store(&state{newest: newest, popular: new(popularFeeds)})
	return f
}

// Deliver brings the queues up to a transaction that the store has just committed, and then lets readers see up to
// its newest key. It cannot fail: a shard that misses anything is emptied, and the store answers for it meanwhile.
func (f *Fanout) Deliver(ctx context.Context, newest eventlog.Key, entries []poststore.Entry, users *social.Changes) {
	next := *f.state.Load()
	next.newest = newest
	for shard, broken := range next.broken {
		next.broken[shard] = broken && f.shards[shard].Clear(ctx) != nil
	}
	for _, feed := range users.Feeds {
		f.audiences.forget(f.audiences.hash(feed))
	}
	f.drop(ctx, &next, users.Readers)
	if len(entries) > 0 && f.Watched(ctx) {
		if err := f.push(ctx, &next, entries); err != nil {
			f.logger.Error("cannot find followers, so all queues start again", "error", err)
			for shard := range next.broken {
				next.broken[shard] = true
			}
			f.listeners.markAll()
		}
	}
	f.state.Store(&next)
	f.listeners.wakeMarked()
}

// Watched is false on a server whose homes nobody reads. It then delivers nothing: a queue that is made later is filled from the store.
func (f *Fanout) Watched(ctx context.Context) bool {
	return f.listeners.count() > 0 || slices.ContainsFunc(f.shards[:], func(shard queue.Shard) bool {
		size, err := shard.Size(ctx)
		return err != nil || size.Queues > 0
	})
}

// drop removes the queues of readers whose homes are now made of other feeds.
func (f *Fanout) drop(ctx context.Context, next *state, readers []string) {
	var ids [queue.Shards][]queue.ID
	for _, reader := range readers {
		id := queue.IDOf(HomeQueue(reader))
		ids[id.Shard()] = append(ids[id.Shard()], id)
	}
	for shard, ids := range ids {
		for some := range slices.Chunk(ids, queue.MaxBatch) {
			f.listeners.markQueues(some)
			f.send(next, shard, func(s queue.Shard) error { return s.Drop(ctx, some) })
		}
	}
}

func (f *Fanout) send(next *state, shard int, call func(queue.Shard) error) {
	if next.broken[shard] {
		return
	}
	if err := call(f.shards[shard]); err != nil {
		f.logger.Warn("a queue shard cannot be reached, so the store answers for it", "shard", shard, "error", err)
		next.broken[shard] = true
	}
}
