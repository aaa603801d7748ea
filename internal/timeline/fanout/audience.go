package fanout

import (
	"context"
	"hash/maphash"
	"maps"
	"slices"

	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/timeline/queue"
)

const (
	// audienceBytes bounds the cache of each feed's followers, at eight bytes a follower and feedBytes a feed.
	audienceBytes = 128 << 20
	feedBytes     = 64
)

// audienceCache holds the queues of each feed's followers. It is a plain map from a hash too long to collide, with random
// eviction: a general cache's extra misses for each post cost more than all that post's deliveries.
type audienceCache struct {
	seeds [2]maphash.Seed
	of    map[feedHash][]queue.ID
	bytes int
}

type feedHash [2]uint64

func newAudienceCache() audienceCache {
	return audienceCache{seeds: [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}, of: map[feedHash][]queue.ID{}}
}

func (a *audienceCache) hash(feed poststore.Feed) feedHash {
	return feedHash{maphash.String(a.seeds[0], string(feed)), maphash.String(a.seeds[1], string(feed))}
}

func (a *audienceCache) forget(h feedHash) {
	if ids, found := a.of[h]; found {
		delete(a.of, h)
		a.bytes -= feedBytes + 8*len(ids)
	}
}

func (a *audienceCache) add(feed poststore.Feed, ids []queue.ID) {
	if a.bytes > audienceBytes {
		for h := range a.of {
			a.forget(h)
			if a.bytes < audienceBytes/8*7 {
				break
			}
		}
	}
	a.of[a.hash(feed)] = ids
	a.bytes += feedBytes + 8*len(ids)
}

// audiencesOf sets the audience of each entry: the queues that it goes to. A known audience is never nil.
func (d *dispatcher) audiencesOf(ctx context.Context, entries []poststore.Entry, audiences [][]queue.ID) error {
	inParallel(len(entries), len(entries)/512, func(first, end int) {
		// Hashed first, so that the lookups' misses overlap.
		hashes := make([]feedHash, end-first)
		for i := range hashes {
			hashes[i] = d.audiences.hash(entries[first+i].Feed)
		}
		for i, h := range hashes {
			audiences[first+i] = d.audiences.of[h]
		}
	})
	missing := map[poststore.Feed][]int{}
	for i, audience := range audiences {
		switch feed := entries[i].Feed; {
		case audience != nil, feed.Kind() != poststore.OfUser && feed.Kind() != poststore.Named:
		case d.popular.Has(feed):
			audiences[i] = []queue.ID{queue.IDOf(string(feed))}
		default:
			missing[feed] = append(missing[feed], i)
		}
	}
	followers, err := d.Users.Followers(ctx, slices.Sorted(maps.Keys(missing)), d.MostFollowers)
	if err != nil {
		return err
	}
	for feed, indexes := range missing {
		audience := []queue.ID{queue.IDOf(string(feed))}
		if len(followers[feed]) > d.MostFollowers {
			d.popular = d.popular.with(feed)
			d.transport.wakeAll()
		} else {
			audience = homesOf(feed, followers[feed])
			d.audiences.add(feed, audience)
		}
		for _, i := range indexes {
			audiences[i] = audience
		}
	}
	return nil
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
	return slices.Compact(ids)
}
