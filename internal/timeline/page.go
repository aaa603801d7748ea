package timeline

import (
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/timeline/ranking"
)

// MaxLimit is the most items in a page.
const MaxLimit = 200

// fullPageBytes ends a page early: it has the item whose post and reasons take it to this size, and no more.
const fullPageBytes = 16 << 20

// List says which posts to page through.
type List struct {
	// Feed is empty for the viewer's home timeline. For their mentions it is the MentionFeed of their id.
	Feed poststore.Feed
	// Viewer is whose relations apply. Without one, only public posts are shown.
	Viewer string
	// Hidden stands in place of Feed, for the posts that are hidden or whose authors are.
	Hidden bool
	// Searched does too, for the pages of a ranked search. WithPrivate is as in that search.
	Searched, WithPrivate bool
	// Bare items have only their posts and reasons.
	Bare bool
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

// Item is a post in a list.
type Item struct {
	Key eventlog.SortKey
	ID  string
	// Post is in the native format.
	Post    string
	Reasons []Reason
	// Highlights is empty, or is from native.EncodeHighlights.
	Highlights string
	// Unavailable marks a post that has no content, as the archive could not be read.
	Unavailable bool

	Counts *Counts
	// If HasViewer is set, Reacted are the kinds of the viewer's reactions, and Repost is the id of their repost, if any.
	HasViewer bool
	Reacted   []string
	Repost    string
	// Parent and Quoted are posts in the native format, or an [UnavailablePost], or empty if it refers to none.
	Parent, Quoted string
	// Score is set in a ranked list.
	Score *float32

	about
	// cached is nil if the post did not come through the cache.
	cached           *cachedPost
	archived, isStub bool
}

// about has the ids of a post's author, and of the posts that it refers to.
type about struct{ author, parent, quoted, original string }

func aboutOf(h *poststore.Header) about {
	return about{h.Author, h.Targets[poststore.Reply].ID, h.Targets[poststore.Quote].ID, h.RepostOf}
}

// ItemOf returns the bare item of a post whose body has been redacted. It has no reasons.
func ItemOf(p *poststore.Stored) Item {
	return Item{
		Key:         p.Key,
		ID:          p.ID,
		Post:        string(p.Body),
		Unavailable: p.Unavailable != nil,
		about:       aboutOf(&p.Header),
		archived:    p.Archived(),
	}
}

// Author returns the id that the post was written under, which may be a linked identity's.
func (item *Item) Author() string { return item.author }

func (item *Item) bytes() int {
	bytes := len(item.Post)
	for i := range item.Reasons {
		r := &item.Reasons[i]
		bytes += len(r.Feed) + len(r.Reposter) + len(r.RepostID)
	}
	return bytes
}

// Page is the first items in a span of a list. They are newest first, whichever way it was read.
type Page struct {
	Items []Item
	// Next is the key to read on from. It is zero if the span has no more items.
	Next eventlog.SortKey
	// Rest stands in place of Next in a ranked list.
	Rest ranking.Order
	// Newest is the key to poll from: every post up to it has arrived.
	Newest eventlog.SortKey
	Tier   Tier
}
