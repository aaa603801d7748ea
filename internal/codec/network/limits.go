package network

import (
	"net/url"

	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/internal/text/words"
)

// maxPosts is the most that a page, a list or a feed may hold.
const maxPosts = 20_000

func tooManyPosts() error { return &input.LimitError{What: "the record", Limit: "20,000 posts"} }

// checkJSON applies the limits that can be checked before anything is decoded.
func checkJSON(data []byte) error {
	if err := input.CheckJSON(data); err != nil {
		return err
	}
	return input.CheckParts(data)
}

const (
	maxUnfoldedBytes = 32 << 20
	// itemBytes is about what a tag, a link or an attachment takes on its way into a post, beside its text.
	itemBytes = 256
)

// memoryBudget counts the memory that decoding adds to a record: the links and tags found in its texts, and what it says
// once and many posts copy. The record's size does not bound these. Past the limit, the record is refused.
type memoryBudget int

// add reports whether the record is still within the limit.
func (b *memoryBudget) add(items, bytes int) bool {
	*b += memoryBudget(items*itemBytes + bytes)
	return *b <= maxUnfoldedBytes
}

func (b *memoryBudget) err() error {
	if *b > maxUnfoldedBytes {
		return &input.LimitError{What: "the record, with its links, tags and includes unfolded,", Limit: "32 MiB"}
	}
	return nil
}

// link resolves a link that a post will keep, and counts it. With a nil receiver it returns nothing.
func (b *memoryBudget) link(base *url.URL, link string) string {
	if b == nil || link == "" || !b.add(1, 0) {
		return ""
	}
	link = resolve(base, link)
	b.add(0, len(link))
	return link
}

// find returns the entities of a text. It spares the work if the post will be refused.
func (b *memoryBudget) find(text string) (found words.Entities) {
	if len(text) <= native.MaxTextBytes && b.add(0, 0) {
		found.Find(text)
		b.add(len(found.Hashtags)+len(found.Mentions)+len(found.Cashtags)+len(found.URLs), 0)
	}
	return found
}
