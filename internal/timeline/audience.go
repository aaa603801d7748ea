package timeline

import (
	"context"
	"maps"
	"slices"

	"github.com/millrace/millrace/internal/poststore"
	"github.com/millrace/millrace/internal/queue"
)

// audienceBytes bounds the cache of each feed's followers, at eight bytes a follower.
const audienceBytes = 128 << 20

// audiencesOf returns the queues that each entry goes to. A known audience is never nil.
func (f *Fanout) audiencesOf(ctx context.Context, next *state, entries []poststore.Entry) ([][]queue.ID, error) {
	audiences := make([][]queue.ID, len(entries))
	inParallel(len(entries), len(entries)/256, func(first, end int) {
		for i := first; i < end; i++ {
			if feed := entries[i].Feed; feed.Kind() != poststore.OfUser && feed.Kind() != poststore.Named {
				audiences[i] = []queue.ID{}
			} else if next.popular.has[feed] {
				audiences[i] = []queue.ID{queue.IDOf(string(feed))}
			} else {
				audiences[i], _ = f.audiences.GetIfPresent(feed)
			}
		}
	})
	missing := map[poststore.Feed][]int{}
	for i, audience := range audiences {
		if audience == nil {
			missing[entries[i].Feed] = append(missing[entries[i].Feed], i)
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
