package timeline

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/maypok86/otter/v2"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/poststore"
	"github.com/millrace/millrace/internal/queue"
	"github.com/millrace/millrace/internal/social"
)

// audienceBytes bounds the cache of each feed's followers, at eight bytes a follower.
const audienceBytes = 128 << 20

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

	audiences  *otter.Cache[poststore.Feed, []queue.ID]
	batches    [queue.Shards][]queue.Delivery
	listeners  listeners
	state      atomic.Pointer[state]
	deliveries atomic.Uint64
}

// NewFanout returns the fan-out to empty shards, for a store whose newest key is given.
func NewFanout(users *social.Store, shards [queue.Shards]queue.Shard, mostFollowers int, newest eventlog.Key, logger *slog.Logger) *Fanout {
	f := &Fanout{users: users, shards: shards, mostFollowers: mostFollowers, logger: logger}
	f.audiences = otter.Must(&otter.Options[poststore.Feed, []queue.ID]{
		MaximumWeight: audienceBytes,
		Weigher:       func(feed poststore.Feed, ids []queue.ID) uint32 { return uint32(128 + len(feed) + 8*len(ids)) },
		Logger:        &otter.NoopLogger{},
	})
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
		f.audiences.Invalidate(feed)
	}
	f.drop(ctx, &next, users.Readers)
	if len(entries) > 0 && !f.idle(ctx) {
		if err := f.push(ctx, &next, entries); err != nil {
			f.logger.Error("cannot find followers, so all queues start again", "error", err)
			for shard := range next.broken {
				next.broken[shard], f.batches[shard] = true, f.batches[shard][:0]
			}
			f.listeners.markAll()
		}
	}
	f.state.Store(&next)
	f.listeners.wakeMarked()
}

// idle is true on a server whose timelines nobody reads. A queue that is made after this is filled from the store, which has these entries.
func (f *Fanout) idle(ctx context.Context) bool {
	return f.listeners.count() == 0 && !slices.ContainsFunc(f.shards[:], func(shard queue.Shard) bool {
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

func (f *Fanout) push(ctx context.Context, next *state, entries []poststore.Entry) error {
	// The audiences of this many entries are found together, and held while they are used.
	const together = 2048
	for entries := range slices.Chunk(entries, together) {
		audiences, err := f.audiencesOf(ctx, next, entries)
		if err != nil {
			return err
		}
		for i, entry := range entries {
			for _, id := range audiences[i] {
				shard := id.Shard()
				if f.batches[shard] = append(f.batches[shard], queue.Delivery{Queue: id, Key: entry.Key}); len(f.batches[shard]) == queue.MaxBatch {
					f.flush(ctx, next, shard)
				}
			}
		}
	}
	for shard := range f.batches {
		f.flush(ctx, next, shard)
	}
	return nil
}

func (f *Fanout) flush(ctx context.Context, next *state, shard int) {
	if batch := f.batches[shard]; len(batch) > 0 {
		f.listeners.mark(batch)
		f.send(next, shard, func(s queue.Shard) error { return s.Push(ctx, batch) })
		f.deliveries.Add(uint64(len(batch)))
		f.batches[shard] = batch[:0]
	}
}

// audiencesOf returns the queues that each entry goes to.
func (f *Fanout) audiencesOf(ctx context.Context, next *state, entries []poststore.Entry) ([][]queue.ID, error) {
	audiences := make([][]queue.ID, len(entries))
	missing := map[poststore.Feed][]int{}
	for i, entry := range entries {
		var found bool
		if kind := entry.Feed.Kind(); kind != poststore.OfUser && kind != poststore.Named {
			continue
		} else if next.popular.has[entry.Feed] {
			audiences[i] = []queue.ID{queue.IDOf(string(entry.Feed))}
		} else if audiences[i], found = f.audiences.GetIfPresent(entry.Feed); !found {
			missing[entry.Feed] = append(missing[entry.Feed], i)
		}
	}
	followers, err := f.users.Followers(ctx, slices.Collect(maps.Keys(missing)), f.mostFollowers)
	if err != nil {
		return nil, err
	}
	for feed, places := range missing {
		audience := []queue.ID{queue.IDOf(string(feed))}
		if len(followers[feed]) > f.mostFollowers {
			has := map[poststore.Feed]bool{feed: true}
			maps.Copy(has, next.popular.has)
			next.popular = &popularFeeds{has}
			f.listeners.markAll()
		} else {
			audience = homesOf(feed, followers[feed])
			f.audiences.Set(feed, audience)
		}
		for _, i := range places {
			audiences[i] = audience
		}
	}
	return audiences, nil
}

// homesOf returns the queues of a feed's followers and of its owner, grouped by shard.
func homesOf(feed poststore.Feed, followers []string) []queue.ID {
	if feed.Kind() == poststore.OfUser {
		followers = append(followers, feed.Name())
	}
	ids := make([]queue.ID, len(followers))
	for i, user := range followers {
		ids[i] = queue.IDOf(HomeQueue(user))
	}
	slices.Sort(ids)
	return ids
}
