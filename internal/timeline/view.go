package timeline

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/millrace/millrace/internal/poststore"
	"github.com/millrace/millrace/internal/social"
)

// view is a user as a reader. The zero value is that of the public.
type view struct {
	stamp
	user, handle string
	// Follows includes the user's own feed.
	social.Circle
	// feeds are those of Follows that can show anything.
	feeds  []poststore.Feed
	queues atomic.Pointer[queueSet]
}

// queueSet names the queues that make up a home: its own, and those of the popular feeds in it.
type queueSet struct {
	among *popularFeeds
	names []string
}

func (v *view) weight() int { return 256 + 80*len(v.Follows) + 64*len(v.Shunned) }

func (j *Joiner) loadViews(ctx context.Context, users []string) (map[string]*view, error) {
	profiles, err := j.users.Profiles(ctx, users)
	if err != nil {
		return nil, err
	}
	views := map[string]*view{}
	for _, user := range users {
		v := &view{user: user, stamp: stamp{from: [2]stripe{stripeOf(j.stamps, circleTopic, user), stripeOf(j.stamps, profileTopic, user)}}}
		if v.Circle, err = j.users.Circle(ctx, user); err != nil {
			return nil, err
		}
		v.Follows[poststore.UserFeed(user)] = 0
		for feed := range v.Follows {
			if feed.Kind() != poststore.OfUser || v.Shunned[feed.Name()] == 0 {
				v.feeds = append(v.feeds, feed)
			}
		}
		if views[user] = v; profiles[user] != nil {
			v.handle = profiles[user].Handle
		}
	}
	return views, nil
}

// HomeQueue names a reader's queue. A popular feed's queue goes by the feed, whose first byte is never this.
func HomeQueue(user string) string { return "h" + user }

func (v *view) queuesAmong(popular *popularFeeds) *queueSet {
	set := v.queues.Load()
	if set == nil || set.among != popular {
		set = &queueSet{popular, []string{HomeQueue(v.user)}}
		for _, feed := range v.feeds {
			if popular.has[feed] {
				set.names = append(set.names, string(feed))
			}
		}
		slices.Sort(set.names[1:])
		v.queues.Store(set)
	}
	return set
}

// mayRead reports whether a post, or a repost, is meant for the reader.
func (v *view) mayRead(h *poststore.Header) bool {
	if !h.Private || h.Author == v.user {
		return true
	}
	if len(h.Feeds) == 0 {
		_, follows := v.Follows[poststore.UserFeed(h.Author)]
		return follows
	}
	for _, name := range h.Feeds {
		if _, follows := v.Follows[poststore.NamedFeed(name)]; follows {
			return true
		}
	}
	return false
}
