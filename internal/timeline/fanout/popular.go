package fanout

import (
	"sync"

	"github.com/millrace/millrace/internal/store/poststore"
)

// PopularFeeds is a version of the set of feeds that have too many followers to deliver to. Each has a queue of its own,
// which readers merge into their homes. A feed never leaves the set, so no home lacks a key that went to such a queue.
//
// All versions share their feeds, so that adding one copies nothing. An old version may thus have feeds that came
// later, which costs a reader one queue more and changes no page.
type PopularFeeds struct {
	feeds *sync.Map
	count int
}

func newPopularFeeds() *PopularFeeds { return &PopularFeeds{feeds: new(sync.Map)} }

// Has reports whether a feed is popular.
func (p *PopularFeeds) Has(feed poststore.Feed) bool {
	if p.count == 0 {
		return false
	}
	_, found := p.feeds.Load(feed)
	return found
}

// Len returns the number of feeds.
func (p *PopularFeeds) Len() int { return p.count }

// with returns the next version after the latest, or the same if it has all the feeds.
func (p *PopularFeeds) with(feeds []poststore.Feed) *PopularFeeds {
	count := p.count
	for _, feed := range feeds {
		if _, had := p.feeds.LoadOrStore(feed, nil); !had {
			count++
		}
	}
	if count == p.count {
		return p
	}
	return &PopularFeeds{p.feeds, count}
}

func (p *PopularFeeds) all() (feeds []poststore.Feed) {
	for feed := range p.feeds.Range {
		feeds = append(feeds, feed.(poststore.Feed))
	}
	return feeds
}
