package screen

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/cespare/xxhash/v2"
	"github.com/go-json-experiment/json"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/timeline"
)

// itemsAtOnce new items are sent in a round.
const itemsAtOnce = 50

// shownPosts holds what a screen has of each post that it watches, by id. It is nil before the first read.
type shownPosts map[string]shownPost

type shownPost struct {
	// key is its place in the home, or zero if it is only one that the screen has named.
	key eventlog.SortKey
	// content and counts are hashes.
	content, counts uint64
	// parent and quoted are the subjects of the posts that its item has inside it, or zero.
	parent, quoted subject
}

func hashOf(texts ...string) uint64 {
	var hash xxhash.Digest
	hash.Reset()
	for _, text := range texts {
		_, _ = hash.WriteString(text) // never fails
		_, _ = hash.WriteString("\x00")
	}
	return hash.Sum64()
}

// describe returns what a screen has once it has an item.
func (p shownPosts) describe(item *timeline.Item, key eventlog.SortKey) shownPost {
	old := p[item.ID]
	now := shownPost{
		key:     key,
		content: hashOf(item.Post, item.Parent, item.Quoted),
		counts:  hashOf(item.Counts.JSON, item.Repost) + hashOf(item.Reacted...),
		parent:  old.parent,
		quoted:  old.quoted,
	}
	if now.content != old.content {
		now.parent = subjectIn(item.Parent)
		now.quoted = subjectIn(item.Quoted)
	}
	return now
}

func subjectIn(encodedPost string) subject {
	var p struct {
		ID string `json:"id"`
	}
	if encodedPost == "" || json.Unmarshal([]byte(encodedPost), &p) != nil {
		return 0
	}
	return subjectOf(p.ID)
}

// subjects returns those of the shown posts, and of those that the screen has named, which it may be shown later.
func (p shownPosts) subjects(named []string) (subjects []subject) {
	for id, shown := range p {
		subjects = append(subjects, subjectOf(id), shown.parent, shown.quoted)
	}
	for _, id := range named {
		subjects = append(subjects, subjectOf(id))
	}
	return slices.DeleteFunc(subjects, func(s subject) bool { return s == 0 })
}

// readHome returns copies of the home's first items in a span, newest first, and the key to read on from.
func (sc *Screen) readHome(
	ctx context.Context, span eventlog.Span, limit int,
) (items []timeline.Item, next eventlog.SortKey, err error) {
	err = sc.service.Timelines.Read(ctx, timeline.List{Viewer: sc.request.User}, span, limit, func(page *timeline.Page) error {
		items = slices.Clone(page.Items)
		for i := range items {
			items[i].Reasons = slices.Clone(items[i].Reasons)
			items[i].Reacted = slices.Clone(items[i].Reacted)
		}
		next = page.Next
		return nil
	})
	return items, next, err
}

// addNewItems adds the home's next items up to a key. It returns where to read on from, if there are more.
func (sc *Screen) addNewItems(ctx context.Context, newest eventlog.SortKey) (next eventlog.SortKey, err error) {
	items, next, err := sc.readHome(ctx, eventlog.Span{After: sc.at, Before: newest + 1, Forward: true}, itemsAtOnce)
	for i := range slices.Backward(items) {
		item := &items[i]
		sc.add(Event{Type: Item, Cursor: item.Key, Item: item})
		sc.posts[item.ID] = sc.posts.describe(item, item.Key)
	}
	if len(sc.posts) > 2*MaxPosts+len(sc.request.Posts) {
		sc.watcher.mark(postsPart) // which lets go of the oldest
	}
	return next, err
}

// readPosts returns the items that the screen watches now, each once. Those that are not in the home have no key. The
// home may have others before the key floor.
func (sc *Screen) readPosts(ctx context.Context) (items []timeline.Item, floor eventlog.SortKey, err error) {
	items, floor, err = sc.readHome(ctx, eventlog.Span{Before: sc.at + 1}, MaxPosts)
	if err != nil || len(sc.request.Posts) == 0 {
		return items, floor, err
	}
	others := slices.DeleteFunc(slices.Clone(sc.request.Posts), func(id string) bool {
		return slices.ContainsFunc(items, func(item timeline.Item) bool { return item.ID == id })
	})
	named, err := sc.service.Timelines.Items(ctx, sc.request.User, others)
	for i := range named {
		named[i].Key = 0
	}
	return append(items, named...), floor, err
}

// updatePosts adds an event for each watched post that differs from what the screen has.
func (sc *Screen) updatePosts(ctx context.Context) error {
	items, floor, err := sc.readPosts(ctx)
	if err != nil {
		return err
	}
	old := sc.posts
	sc.posts = make(shownPosts, len(items))
	for i := range items {
		item := &items[i]
		was, wasShown := old[item.ID]
		now := old.describe(item, item.Key)
		sc.posts[item.ID] = now
		delete(old, item.ID)
		switch {
		case !wasShown && (old == nil || !slices.Contains(sc.request.Posts, item.ID)):
		case item.Unavailable:
		case now.content != was.content:
			sc.addChange(Edit, item)
		case now.counts != was.counts:
			sc.addChange(Counts, item)
		}
	}
	for _, id := range slices.SortedFunc(maps.Keys(old), func(a, b string) int { return cmp.Compare(old[a].key, old[b].key) }) {
		if old[id].key >= floor || slices.Contains(sc.request.Posts, id) {
			sc.add(Event{Type: Delete, ID: id})
		}
	}
	return nil
}

// addChange adds an event about an item that the screen has, and so leaves out how that reached the home.
func (sc *Screen) addChange(t EventType, item *timeline.Item) {
	item.Reasons = nil
	sc.add(Event{Type: t, ID: item.ID, Item: item})
}
