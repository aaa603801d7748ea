package timeline

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/millrace/millrace/internal/store/graph"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/timeline/fanout"
)

// view is a reader's relations, as they are cached.
type view struct {
	stamp
	user string
	// own are the user's identities and the user, whose feeds are among follows.
	own     []string
	follows map[source]graph.Options
	// excluded and throughOwner are as in graph.Relations.
	excluded     map[string]graph.Kind
	throughOwner map[string]bool
	// feeds are those in follows, less those of users who are muted or blocked.
	feeds     []poststore.Feed
	feedBytes int
	queues    atomic.Pointer[queueSet]
}

// queueSet names the queues that make up a home timeline: its own, and those of the popular feeds in it.
type queueSet struct {
	among *fanout.PopularFeeds
	names []string
}

func (v *view) weight() int {
	return 256 + v.feedBytes + 64*(len(v.follows)+len(v.excluded)+len(v.throughOwner))
}

func (s *Service) loadViews(ctx context.Context, users []string) (map[string]*view, error) {
	views := map[string]*view{}
	for _, user := range users {
		relations := stripeOf(s.stamps, relationsTopic, user)
		v := &view{
			user:  user,
			stamp: stamp{from: [3]stripe{relations, relations}},
		}
		loaded, err := s.users.Relations(ctx, user)
		if err != nil {
			return nil, err
		}
		v.own = append(loaded.Own, user)
		for _, author := range v.own {
			loaded.Follows[poststore.UserFeed(author)] = 0
		}
		v.excluded = loaded.Excluded
		v.throughOwner = loaded.ThroughOwner
		v.follows = make(map[source]graph.Options, len(loaded.Follows))
		v.feeds = make([]poststore.Feed, 0, len(loaded.Follows))
		for feed, options := range loaded.Follows {
			v.follows[sourceOf(feed)] = options
			if feed.Kind() != poststore.OfUser || v.excluded[feed.Name()] == 0 {
				v.feeds = append(v.feeds, feed)
			}
		}
		v.feedBytes = gather(v.feeds)
		views[user] = v
	}
	return views, nil
}

// queuesAmong returns the reader's queues while these are the popular feeds.
func (v *view) queuesAmong(popular *fanout.PopularFeeds) *queueSet {
	set := v.queues.Load()
	if set == nil || set.among != popular {
		set = &queueSet{popular, []string{fanout.HomeQueue(v.user)}}
		for _, feed := range v.feeds {
			if popular.Has(feed) {
				set.names = append(set.names, string(feed))
			}
		}
		slices.Sort(set.names[1:])
		v.queues.Store(set)
	}
	return set
}
