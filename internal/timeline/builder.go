package timeline

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/graph"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/timeline/fanout"
	"github.com/millrace/millrace/internal/timeline/ranking"
)

// pageBuilder holds the state of one page while it is built.
type pageBuilder struct {
	*Service
	list  List
	state *fanout.State
	// at is the time, as stamps count it, up to which every change must show in the page.
	at     uint64
	view   *view
	viewer Viewer
	// sources are the list's feeds. feeds leaves out those whose authors are muted or blocked.
	sources map[source]graph.Options
	feeds   []poststore.Feed
	// windows are further feeds, of which only a part counts.
	windows []FeedWindow
	// queues is nil unless the list is a home timeline.
	queues *queueSet
	// profileOwners is set for the list of a user's own posts: the user, and their identities. A mute does not hide those.
	profileOwners []string
	// targetParty is set for a list of acts. It is that of their target's author.
	targetParty *graph.Party
	// ownSources are the feeds of the reader and their identities, once those are needed.
	ownSources []source
	// atAnyKey is set if the keys are no candidates but posts that were chosen before, each of which belongs if it is
	// still in the list.
	atAnyKey bool
	// keyOf holds the key at which each widely shared post belongs, once that is known, or zero if it is not shown.
	keyOf map[string]eventlog.SortKey
	page  Page
	// bytes is the size of the page's items.
	bytes int
	scratch
}

// scratch is memory that one page leaves to the next.
type scratch struct {
	keys   []eventlog.SortKey
	shared []*cachedPost
	// warmed keeps the reads that warm the CPU's cache from being compiled away.
	warmed     int
	ids        []string
	loaded     []*cachedPost
	reasons    []Reason
	kinds      [][]string
	reposters  []*reposter
	candidates []ranking.Candidate
}

var pageBuilders = sync.Pool{New: func() any { return new(pageBuilder) }}

// newBuilder returns a builder that has the viewer's relations. It must be released.
func (s *Service) newBuilder(ctx context.Context, list List) (_ *pageBuilder, err error) {
	// The state is read before the time, so that the caches have been invalidated for every key that it admits.
	state, err := s.front.State(ctx)
	if err != nil {
		return nil, err
	}
	at := s.stamps.now.Load()
	view := &public
	if list.Viewer != "" {
		if view, err = s.views.get(ctx, list.Viewer, at); err != nil {
			return nil, err
		}
	}
	b := pageBuilders.Get().(*pageBuilder)
	b.Service = s
	b.list = list
	b.state = state
	b.at = at
	b.view = view
	b.viewer = Viewer{service: s, view: view}
	b.reasons = b.reasons[:0]
	return b, nil
}

func (b *pageBuilder) release() {
	clear(b.page.Items)
	clear(b.loaded[:cap(b.loaded)])
	clear(b.shared[:cap(b.shared)])
	clear(b.reasons)
	*b = pageBuilder{scratch: b.scratch, page: Page{Items: b.page.Items[:0]}}
	pageBuilders.Put(b)
}

// Read passes a page to use, which must not keep it.
func (s *Service) Read(ctx context.Context, list List, span eventlog.Span, limit int, use func(*Page) error) error {
	b, err := s.newBuilder(ctx, list)
	if err != nil {
		return err
	}
	defer b.release()
	if err := b.open(ctx); err != nil {
		return err
	}
	span.Before = min(span.Before, b.state.Newest+1)
	if list.isOfStoredPosts() {
		err = b.fillStored(ctx, span, limit)
	} else {
		err = b.fill(ctx, span, limit)
	}
	if err != nil {
		return err
	}
	b.page.Newest = max(span.After, span.Before-1)
	if span.Forward {
		slices.Reverse(b.page.Items)
		if b.page.Next != 0 {
			b.page.Newest = b.page.Next
		}
	}
	return b.finish(ctx, use)
}

// finish completes the page's items, and passes it to use.
func (b *pageBuilder) finish(ctx context.Context, use func(*Page) error) error {
	if !b.list.Bare {
		if err := b.complete(ctx, b.page.Items); err != nil {
			return err
		}
	}
	for i := range b.page.Items {
		if b.page.Items[i].archived {
			b.page.Tier = FromArchive
		}
	}
	b.pages[b.page.Tier].Add(1)
	return use(&b.page)
}

// public is the view of a reader who is not named.
var public view

// open works out the list's feeds.
func (b *pageBuilder) open(ctx context.Context) (err error) {
	if b.list.isOfStoredPosts() {
		return b.openStored(ctx)
	}
	feed := b.list.Feed
	if feed == "" {
		b.sources = b.view.follows
		b.feeds = b.view.feeds
		b.queues = b.view.queuesAmong(b.state.Popular)
		return nil
	}
	b.sources = map[source]graph.Options{}
	b.addFeed(feed)
	b.viewer.seesFeedStubs = feed.Kind() == poststore.Named && b.named.Get(feed.Name()).Published()
	if feed.Kind() == poststore.Mentioned {
		if err := b.openMentions(ctx); err != nil {
			return err
		}
	}
	if feed.Kind() == poststore.OfUser {
		// If none of their posts can be shown, none need be read.
		possible, err := b.viewer.maySeeAnyOf(ctx, feed.Name())
		if err != nil || !possible {
			b.feeds = nil
			return err
		}
		if b.profileOwners, err = b.users.Authors(ctx, feed.Name()); err != nil {
			return err
		}
		for _, author := range b.profileOwners[1:] {
			b.addFeed(poststore.UserFeed(author))
		}
	}
	return nil
}

func (b *pageBuilder) addFeed(feed poststore.Feed) {
	if _, had := b.sources[sourceOf(feed)]; !had {
		b.sources[sourceOf(feed)] = 0
		b.feeds = append(b.feeds, feed)
	}
}

// fill looks for one item more than the limit, to know whether the page is the last.
func (b *pageBuilder) fill(ctx context.Context, span eventlog.Span, limit int) error {
	const mostAtOnce = 512
	for examined := 0; ; {
		// Ask for as many more as have been filtered out so far, since as many again are likely to be.
		wanted := limit + 1 - len(b.page.Items)
		filtered := examined - len(b.page.Items)
		count := min(wanted+filtered, mostAtOnce)
		keys, last, err := b.nextKeys(ctx, span, count)
		if err == nil {
			err = b.loadAll(ctx, keys)
		}
		for i := 0; i < len(keys) && err == nil; i++ {
			err = b.filter(ctx, keys[i], b.loaded[i])
			if len(b.page.Items) > limit {
				b.page.Items[limit] = Item{}
				b.page.Items = b.page.Items[:limit]
				b.page.Next = b.page.Items[limit-1].Key
				return err
			}
			if b.bytes >= fullPageBytes {
				limit = len(b.page.Items)
			}
		}
		if err = cmp.Or(err, ctx.Err()); err != nil || last {
			return err
		}
		span = span.Past(keys[len(keys)-1])
		examined += len(keys)
		if examined >= b.config.MostLooks {
			b.page.Next = keys[len(keys)-1]
			return nil
		}
	}
}

// loadAll sets loaded to the cached post of the post that each key stands for.
func (b *pageBuilder) loadAll(ctx context.Context, keys []eventlog.SortKey) error {
	b.loaded = resized(b.loaded, len(keys))
	b.ids = b.ids[:0]
	if err := b.byKey.getAll(ctx, keys, b.loaded, b.at); err != nil {
		return err
	}
	b.warmed = b.warm(b.loaded)
	for _, c := range b.loaded {
		if c.RepostOf != "" {
			b.ids = append(b.ids, c.RepostOf)
		}
	}
	b.shared = resized(b.shared, len(b.ids))
	if err := b.byID.getAll(ctx, b.ids, b.shared, b.at); err != nil {
		return err
	}
	b.warmed = b.warm(b.shared)
	shared := b.shared
	for i, c := range b.loaded {
		if c.RepostOf != "" {
			c = shared[0]
			b.loaded[i] = c
			shared = shared[1:]
		}
		if c.unavailable {
			// The next reader tries the archive again.
			b.byKey.forget(c.key, c)
			b.byID.forget(c.id, c)
		}
	}
	return nil
}

func resized[T any](space []T, length int) []T { return slices.Grow(space[:0], length)[:length] }
