package fanout

import (
	"hash/maphash"
	"sync"

	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/timeline/queue"
)

const (
	// audienceBytes bounds the cache of each feed's followers, at eight bytes a follower and feedBytes a feed.
	audienceBytes = 128 << 20
	feedBytes     = 64
	// Past mostStale feeds that have changed since the last dispatch, the whole cache goes.
	mostStale = 1 << 20
)

// audienceCache holds the queues of each feed's followers. It is a plain map from a hash too long to collide, with random
// eviction: a general cache's extra misses for each post cost more than all that post's deliveries.
//
// Only a dispatch touches the map. Invalidations are noted for the next, so that they wait for no query, and so that
// they also take out what a query that they overlapped has put in.
type audienceCache struct {
	seeds [2]maphash.Seed
	of    map[feedHash][]queue.ID
	bytes int

	mu       sync.Mutex
	stale    []feedHash
	allStale bool
}

type feedHash [2]uint64

func newAudienceCache() *audienceCache {
	return &audienceCache{seeds: [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}, of: map[feedHash][]queue.ID{}}
}

func (a *audienceCache) hash(feed poststore.Feed) feedHash {
	return feedHash{maphash.String(a.seeds[0], string(feed)), maphash.String(a.seeds[1], string(feed))}
}

// invalidate notes that some feeds' followers have changed, or that any may have. Any goroutine may call it.
func (a *audienceCache) invalidate(feeds []string, all bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if all || a.allStale || len(a.stale)+len(feeds) > mostStale {
		a.allStale = true
		a.stale = nil
		return
	}
	for _, feed := range feeds {
		a.stale = append(a.stale, a.hash(poststore.Feed(feed)))
	}
}

func (a *audienceCache) evictStale() {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.allStale {
		a.of = map[feedHash][]queue.ID{}
		a.bytes = 0
	}
	for _, h := range a.stale {
		a.evict(h)
	}
	a.stale = nil
	a.allStale = false
}

func (a *audienceCache) evict(h feedHash) {
	if ids, found := a.of[h]; found {
		delete(a.of, h)
		a.bytes -= feedBytes + 8*len(ids)
	}
}

// getAll sets each entry's audience, or nil.
func (a *audienceCache) getAll(entries []poststore.Entry, audiences [][]queue.ID) {
	// Hashed first, so that the lookups' misses overlap.
	hashes := make([]feedHash, len(entries))
	for i := range hashes {
		hashes[i] = a.hash(entries[i].Feed)
	}
	for i, h := range hashes {
		audiences[i] = a.of[h]
	}
}

func (a *audienceCache) add(feed poststore.Feed, ids []queue.ID) {
	if a.bytes > audienceBytes {
		for h := range a.of {
			a.evict(h)
			if a.bytes < audienceBytes/8*7 {
				break
			}
		}
	}
	a.of[a.hash(feed)] = ids
	a.bytes += feedBytes + 8*len(ids)
}
