package fanout

import (
	"context"
	"maps"
	"sync/atomic"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/timeline/queue"
)

// State is what a page needs to know of the fan-out. It never changes.
type State struct {
	// Newest is the key up to which every shard has had all its deliveries.
	Newest  eventlog.SortKey
	Popular *PopularFeeds
	// Shards has nil for one that missed a delivery, and is not read until it has been emptied.
	Shards *[queue.Shards]queue.Reader
}

// PopularFeeds is a set, which never changes, of the feeds that have too many followers to deliver to. Each has a queue
// of its own, which readers merge into their homes. A feed stays popular for as long as the fan-out runs, so no home's
// queue lacks keys that its reader expects there.
type PopularFeeds struct{ feeds map[poststore.Feed]bool }

// Has reports whether a feed is popular.
func (p *PopularFeeds) Has(feed poststore.Feed) bool { return p.feeds[feed] }

// Len returns the number of feeds.
func (p *PopularFeeds) Len() int { return len(p.feeds) }

func (p *PopularFeeds) with(feed poststore.Feed) *PopularFeeds {
	feeds := map[poststore.Feed]bool{feed: true}
	maps.Copy(feeds, p.feeds)
	return &PopularFeeds{feeds}
}

// Front is the side of the fan-out that one process's readers see. Its methods may be called from any goroutine.
type Front struct {
	state     atomic.Pointer[State]
	listeners listeners
	// local are the shards in this process, and deliveries those that were made from it.
	local      []*queue.Memory
	deliveries atomic.Uint64
	dropsEarly bool
}

// NewFront returns the front of a process with these shards. It shows nothing until it has a [Local] or a [Follower].
func NewFront(local []*queue.Memory) *Front {
	f := &Front{local: local}
	f.state.Store(&State{Popular: new(PopularFeeds), Shards: new([queue.Shards]queue.Reader)})
	return f
}

// State returns the latest that the fan-out has published.
func (f *Front) State() *State { return f.state.Load() }

// DropsEarly reports whether a home's queue may be dropped before this process has invalidated the relations that it
// was made from. Whoever fills a queue must then read those from the store.
func (f *Front) DropsEarly() bool { return f.dropsEarly }

// Listeners returns the number of live readers.
func (f *Front) Listeners() int { return f.listeners.count() }

// Deliveries returns the number that this process has made.
func (f *Front) Deliveries() uint64 { return f.deliveries.Load() }

// Sizes returns what each shard holds in this process.
func (f *Front) Sizes(ctx context.Context) (sizes []queue.Size) {
	for _, shard := range f.local {
		size, _ := shard.Size(ctx) // never fails
		sizes = append(sizes, size)
	}
	return sizes
}
