package matcher

import (
	"github.com/cespare/xxhash/v2"

	"github.com/millrace/millrace/internal/text/clause"
	"github.com/millrace/millrace/internal/text/words"
	"github.com/millrace/millrace/post"
)

// hashOfID returns a memo's hash of the id of a post or a user. Such hashes are stored, and are never zero.
func hashOfID(id []byte) uint64 { return xxhash.Sum64(id) | 1 }

// wordHasher hashes the words of posts. It is scratch space for one goroutine.
type wordHasher struct {
	splitter words.Splitter
	prose    clause.Prose
	folded   []byte
}

// hash returns a hash of the words that a keyword sees in a post, in their order, or zero if it has none. Letter case,
// punctuation and the addresses of links make no difference, since each copy of a post may get a short link of its own.
func (h *wordHasher) hash(p *post.Post) uint64 {
	h.folded = h.folded[:0]
	h.addPost(p)
	if len(h.folded) == 0 {
		return 0
	}
	return xxhash.Sum64(h.folded) | 1
}

func (h *wordHasher) addPost(p *post.Post) {
	if p.RepostOf != nil && p.RepostOf.Post != nil {
		h.addPost(p.RepostOf.Post) // a repost's own text is a copy, cut short
		return
	}
	h.prose.Reset(p)
	h.add(p.ContentWarning)
	h.add(p.Title)
	h.add(p.Text)
	if p.Poll != nil {
		for _, option := range p.Poll.Options {
			h.add(option)
		}
	}
	for _, media := range p.Media {
		h.add(media.Alt)
	}
	for _, link := range p.Links {
		h.add(link.Title)
		h.add(link.Description)
	}
	if p.QuoteOf != nil && p.QuoteOf.Post != nil {
		h.addPost(p.QuoteOf.Post)
	}
}

// add folds each word again, because terms are seeded anew in each process.
func (h *wordHasher) add(text string) {
	text = h.prose.WithoutAddresses(text)
	_, spans := h.splitter.Locate(text, clause.Keyword, 0)
	for i, span := range spans {
		if i == 0 || span != spans[i-1] {
			h.folded = append(h.splitter.Folder.Append(h.folded, text[span.Start:span.End]), ' ')
		}
	}
}
