package timeline

import (
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/poststore"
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
	// Post is in the native format.
	Post    string
	Reasons []Reason
	// Highlights is empty, or is from native.EncodeHighlights.
	Highlights string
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

// Page is the first items in a span of a list. They are newest first, whichever way it was read.
type Page struct {
	Items []Item
	// Next is the key to read on from. It is zero if the span has no more items.
	Next eventlog.SortKey
	// Newest is the key to poll from: every post up to it has arrived.
	Newest eventlog.SortKey
	Tier   Tier
}
