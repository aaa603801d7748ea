package fanout

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/internal/store/graph"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/timeline/queue"
)

// Followers that are not cached are loaded for loadedTogether feeds at a time, in up to concurrentLoads queries.
const loadedTogether, concurrentLoads = 512, 4

// transport takes deliveries to the shards, and notes which live readers to wake. Different shards may be pushed to at
// once.
type transport interface {
	push(ctx context.Context, shard int, batch []queue.Delivery)
	drop(ctx context.Context, shard int, ids []queue.ID)
}

// dispatcher works out which queues get each new key. A process has one.
type dispatcher struct {
	followers     Followers
	mostFollowers int
	// lookups counts the feeds whose followers were loaded.
	deliveries, lookups atomic.Uint64

	mu        sync.Mutex
	audiences *audienceCache
	// popular feeds are not looked up again, however their followers change.
	popular map[poststore.Feed]bool
	// to and met are those of the dispatch that is under way. met are the popular feeds among its entries.
	to  transport
	met map[poststore.Feed]bool
	// run and pending are scratch space: the audience of each entry in a run, and each shard's unsent deliveries.
	run     [][]queue.ID
	pending [queue.Shards][]queue.Delivery
}

// dispatch pushes each entry to its audience, and returns the feeds that it treated as popular. This process must have
// had the invalidations up to the entries' position.
func (d *dispatcher) dispatch(ctx context.Context, entries []poststore.Entry, to transport) ([]poststore.Feed, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.audiences.evictStale()
	d.to = to
	d.met = map[poststore.Feed]bool{}
	err := d.pushAll(ctx, entries)
	return slices.Collect(maps.Keys(d.met)), err
}

// hasFollowers is false for a feed that is in nobody's home, such as the mentions of a name.
func hasFollowers(feed poststore.Feed) bool {
	return feed.Kind() == poststore.OfUser || feed.Kind() == poststore.Named
}

// audiencesOf sets the audience of each entry: the queues that it goes to. A known audience is never nil.
func (d *dispatcher) audiencesOf(ctx context.Context, entries []poststore.Entry, audiences [][]queue.ID) error {
	inParallel(len(entries), len(entries)/512, func(first, end int) {
		d.audiences.getAll(entries[first:end], audiences[first:end])
	})
	var missing []poststore.Feed
	for i, audience := range audiences {
		if feed := entries[i].Feed; audience == nil && hasFollowers(feed) && !d.popular[feed] {
			missing = append(missing, feed)
		}
	}
	// In the index's order, so that neighbours share its pages.
	slices.Sort(missing)
	missing = slices.Compact(missing)
	loaded, err := d.load(ctx, missing)
	if err != nil {
		return err
	}
	for i, feed := range missing {
		if loaded[i] == nil {
			d.popular[feed] = true
		} else {
			d.audiences.add(feed, loaded[i])
		}
	}
	for i, audience := range audiences {
		switch feed := entries[i].Feed; {
		case audience != nil, !hasFollowers(feed):
		case d.popular[feed]:
			d.met[feed] = true
			audiences[i] = []queue.ID{queue.IDOf(string(feed))}
		default:
			at, _ := slices.BinarySearch(missing, feed)
			audiences[i] = loaded[at]
		}
	}
	return nil
}

// load returns the audience of each feed, or nil for one that is popular.
func (d *dispatcher) load(ctx context.Context, feeds []poststore.Feed) ([][]queue.ID, error) {
	d.lookups.Add(uint64(len(feeds)))
	audiences := make([][]queue.ID, len(feeds))
	var loads errgroup.Group
	loads.SetLimit(concurrentLoads)
	for first := 0; first < len(feeds); first += loadedTogether {
		some := feeds[first:min(len(feeds), first+loadedTogether)]
		loads.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			followers, err := d.followers(ctx, some, d.mostFollowers)
			for i, feed := range some {
				if list := followers[feed]; list.Len() <= d.mostFollowers {
					audiences[first+i] = homesOf(feed, list)
				}
			}
			return err
		})
	}
	return audiences, loads.Wait()
}

// homesOf returns the queues of a feed's followers and of its owner, grouped by shard.
func homesOf(feed poststore.Feed, followers graph.UserList) []queue.ID {
	ids := make([]queue.ID, 0, followers.Len()+1)
	for user := range followers.All {
		ids = append(ids, homeID(user))
	}
	if feed.Kind() == poststore.OfUser {
		ids = append(ids, homeID(feed.Name()))
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// homeID is the id of a reader's queue. A short name is put together on the stack.
func homeID(user string) queue.ID { return queue.IDOf(homePrefix + user) }
