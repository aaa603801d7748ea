package timeline

import (
	"context"
	"slices"
	"sync/atomic"
	"unique"

	"github.com/millrace/millrace/internal/store/feeds"
	"github.com/millrace/millrace/internal/store/graph"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/timeline/fanout"
)

// view is a user as a reader. The zero value is that of the public.
type view struct {
	stamp
	user string
	// own are the user's identities and the user, whose feeds are among follows.
	own     []string
	follows map[source]graph.Options
	shunned map[string]graph.Kind
	// feeds are those of follows that can show anything.
	feeds  []poststore.Feed
	queues atomic.Pointer[queueSet]
}

// queueSet names the queues that make up a home: its own, and those of the popular feeds in it.
type queueSet struct {
	among *fanout.PopularFeeds
	names []string
}

func (v *view) weight() int { return 256 + 64*len(v.follows) + 64*len(v.shunned) }

func (j *Joiner) loadViews(ctx context.Context, users []string) (map[string]*view, error) {
	views := map[string]*view{}
	for _, user := range users {
		relations := stripeOf(j.stamps, circleTopic, user)
		v := &view{
			user:  user,
			stamp: stamp{from: [2]stripe{relations, relations}},
		}
		circle, err := j.users.Relations(ctx, user)
		if err != nil {
			return nil, err
		}
		v.own = append(circle.Own, user)
		for _, author := range v.own {
			circle.Follows[poststore.UserFeed(author)] = 0
		}
		v.shunned = circle.Excluded
		v.follows = make(map[source]graph.Options, len(circle.Follows))
		v.feeds = make([]poststore.Feed, 0, len(circle.Follows))
		for feed, options := range circle.Follows {
			s := unique.Make(feed)
			v.follows[s] = options
			if feed.Kind() != poststore.OfUser || v.shunned[feed.Name()] == 0 {
				v.feeds = append(v.feeds, s.Value())
			}
		}
		views[user] = v
	}
	return views, nil
}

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

// mayRead reports whether a post, or a repost, is meant for the reader. Anyone may follow a feed that is no longer
// private, so that grants nothing.
func (v *view) mayRead(h *poststore.Header, named *feeds.Store) bool {
	if !h.Private || slices.Contains(v.own, h.Author) {
		return true
	}
	if len(h.Feeds) == 0 {
		_, follows := v.follows[unique.Make(poststore.UserFeed(h.Author))]
		return follows
	}
	for _, name := range h.Feeds {
		if _, follows := v.follows[unique.Make(poststore.NamedFeed(name))]; follows && named.Get(name).Private {
			return true
		}
	}
	return false
}
