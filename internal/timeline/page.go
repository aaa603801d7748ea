package timeline

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"unique"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/graph"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/timeline/fanout"
)

// MaxLimit is the most items in a page.
const MaxLimit = 200

// fullPageBytes of posts and reasons end a page, with the item that reaches them.
const fullPageBytes = 16 << 20

// List says which posts to page through.
type List struct {
	// Feed is empty for the viewer's home. For their mentions it is the one of their id.
	Feed poststore.Feed
	// Viewer is whose relations apply. Without one, only public posts are shown.
	Viewer string
}

// Tier is the deepest place that a page's keys or posts came from.
type Tier int

// The tiers.
const (
	FromQueue Tier = iota
	FromStore
	FromArchive
)

func (t Tier) String() string { return [...]string{"queue", "store", "archive"}[t] }

// Item is a post in its place.
type Item struct {
	Key eventlog.SortKey
	// Post is in the native format.
	Post    string
	Reasons []Reason
	// Unavailable marks a post that has only its id and author, as the archive could not be read.
	Unavailable bool
	archived    bool
}

func (item *Item) bytes() int {
	bytes := len(item.Post)
	for i := range item.Reasons {
		r := &item.Reasons[i]
		bytes += len(r.Feed) + len(r.Reposter) + len(r.RepostID)
	}
	return bytes
}

// Page is the start of a span of a list. Its items are newest first, whichever way it was read.
type Page struct {
	Items []Item
	// Next is the key to read on from. It is zero if the span has no more items.
	Next eventlog.SortKey
	// Newest is the key to poll from: nothing up to it is yet to come.
	Newest eventlog.SortKey
	Tier   Tier
}

// walk is the making of one page.
type walk struct {
	*Joiner
	list  List
	state *fanout.State
	// at is the time up to which every change must count.
	at   uint64
	view *view
	// sources are the list's feeds, and feeds those that can show anything.
	sources map[source]graph.Options
	feeds   []poststore.Feed
	// windows are further feeds, of which only a part counts.
	windows []feedWindow
	// queues is nil unless the list is a home.
	queues *queueSet
	// visited are the user whose own posts these are, and their identities. A mute does not hide those.
	visited []string
	authors map[string]poststore.Restriction
	// places holds where each much-shared post that has been judged stands, or zero.
	places map[string]eventlog.SortKey
	page   Page
	// bytes are those of the page's items.
	bytes int
	scratch
}

// scratch is the space that one walk leaves to the next.
type scratch struct {
	keys    []eventlog.SortKey
	shared  []*card
	warmed  int
	ids     []string
	loaded  []*card
	reasons []Reason
}

var walks = sync.Pool{New: func() any { return new(walk) }}

// Read passes a page to use, which must not keep it.
func (j *Joiner) Read(ctx context.Context, list List, span eventlog.Span, limit int, use func(*Page) error) error {
	w := walks.Get().(*walk)
	defer func() {
		clear(w.page.Items)
		clear(w.loaded[:cap(w.loaded)])
		clear(w.shared[:cap(w.shared)])
		*w = walk{scratch: w.scratch, page: Page{Items: w.page.Items[:0]}}
		walks.Put(w)
	}()
	// The state first: what it lets be read was stamped before.
	w.Joiner, w.list, w.state, w.reasons = j, list, j.front.State(), w.reasons[:0]
	w.at = j.stamps.now.Load()
	if err := w.open(ctx); err != nil {
		return err
	}
	span.Before = min(span.Before, w.state.Newest+1)
	if err := w.fill(ctx, span, limit); err != nil {
		return err
	}
	w.page.Newest = max(span.After, span.Before-1)
	if span.Forward {
		slices.Reverse(w.page.Items)
		if w.page.Next != 0 {
			w.page.Newest = w.page.Next
		}
	}
	if slices.ContainsFunc(w.page.Items, func(item Item) bool { return item.archived }) {
		w.page.Tier = FromArchive
	}
	j.pages[w.page.Tier].Add(1)
	return use(&w.page)
}

var public view

func (w *walk) open(ctx context.Context) (err error) {
	w.view = &public
	if w.list.Viewer != "" {
		if w.view, err = w.views.get(ctx, w.list.Viewer, w.at); err != nil {
			return err
		}
	}
	feed := w.list.Feed
	if feed == "" {
		w.sources, w.feeds, w.queues = w.view.follows, w.view.feeds, w.view.queuesAmong(w.state.Popular)
		return nil
	}
	w.sources = map[source]graph.Options{unique.Make(feed): 0}
	if feed.Kind() == poststore.Mentioned {
		if err := w.openMentions(ctx); err != nil {
			return err
		}
	}
	if feed.Kind() == poststore.OfUser {
		// Spares a scan of all their posts to show none.
		restriction, err := w.posts.OfUser(ctx, feed.Name())
		if err != nil || restriction != 0 || w.view.shunned[feed.Name()] == graph.Block {
			return err
		}
		if w.visited, err = w.users.Authors(ctx, feed.Name()); err != nil {
			return err
		}
		for _, author := range w.visited[1:] {
			w.sources[unique.Make(poststore.UserFeed(author))] = 0
		}
	}
	for s := range w.sources {
		w.feeds = append(w.feeds, s.Value())
	}
	return nil
}

// fill looks for one item more than the limit, to know whether the page is the last.
func (w *walk) fill(ctx context.Context, span eventlog.Span, limit int) error {
	const mostAtOnce = 512
	for looked := 0; ; {
		// The more have been passed over, the more are likely to be.
		count := min(limit+1-len(w.page.Items)+looked-len(w.page.Items), mostAtOnce)
		keys, last, err := w.nextKeys(ctx, span, count)
		if err == nil {
			err = w.loadAll(ctx, keys)
		}
		for i := 0; i < len(keys) && err == nil; i++ {
			err = w.judge(ctx, keys[i], w.loaded[i])
			if len(w.page.Items) > limit {
				w.page.Items[limit], w.page.Items, w.page.Next = Item{}, w.page.Items[:limit], w.page.Items[limit-1].Key
				return err
			} else if w.bytes >= fullPageBytes {
				limit = len(w.page.Items)
			}
		}
		if err = cmp.Or(err, ctx.Err()); err != nil || last {
			return err
		}
		span = span.Past(keys[len(keys)-1])
		looked += len(keys)
		if looked >= w.config.MostLooks {
			w.page.Next = keys[len(keys)-1]
			return nil
		}
	}
}

// loadAll sets loaded to the card of the post that each key stands for.
func (w *walk) loadAll(ctx context.Context, keys []eventlog.SortKey) error {
	w.loaded = resized(w.loaded, len(keys))
	w.ids = w.ids[:0]
	if err := w.byKey.getAll(ctx, keys, w.loaded, w.at); err != nil {
		return err
	}
	w.warmed = w.warm(w.loaded)
	for _, c := range w.loaded {
		if c.RepostOf != "" {
			w.ids = append(w.ids, c.RepostOf)
		}
	}
	w.shared = resized(w.shared, len(w.ids))
	if err := w.byID.getAll(ctx, w.ids, w.shared, w.at); err != nil {
		return err
	}
	w.warmed = w.warm(w.shared)
	shared := w.shared
	for i, c := range w.loaded {
		if c.RepostOf != "" {
			c = shared[0]
			w.loaded[i] = shared[0]
			shared = shared[1:]
		}
		if c.unavailable {
			// The next reader tries the archive again.
			w.byKey.forget(c.key, c)
			w.byID.forget(c.id, c)
		}
	}
	return nil
}

func resized[T any](space []T, length int) []T { return slices.Grow(space[:0], length)[:length] }
