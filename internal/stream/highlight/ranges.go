package highlight

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/internal/text/words"
	"github.com/millrace/millrace/post"
	"github.com/millrace/millrace/rule"
)

// These bound the work for one post's ranges.
const (
	// MaxRules are all that a caller need pass, since each has a clause.
	MaxRules = maxClauses
	// maxRangeBytes of a post's texts are searched, for up to maxRanges.
	maxRangeBytes = 64 << 10
	maxRanges     = 256
)

// Ranges returns where in a post some rules matched, field by field and in order. Ranges that overlap are joined.
func Ranges(p *post.Post, rules ...*rule.Rule) []post.Highlight {
	f := rangeFinder{bytesLeft: maxRangeBytes, found: []post.Highlight{}}
	f.collectAll(p, rules)
	f.searchPost(p, "", "text")
	return f.found
}

// Encode is Ranges for a stored post. It returns them as [native.EncodeHighlights] does.
func Encode(body []byte, rules ...*rule.Rule) ([]byte, error) {
	var p post.Post
	if err := new(native.Decoder).DecodeStored(body, &p); err != nil {
		return nil, fmt.Errorf("reading a post to highlight: %w", err)
	}
	return native.EncodeHighlights(Ranges(&p, rules...))
}

type rangeFinder struct {
	marker
	bytesLeft int
	found     []post.Highlight
}

// searchPost searches the post at a path. kind is the name of its text, as [sees] takes it.
func (f *rangeFinder) searchPost(p *post.Post, path, kind string) {
	f.prose.Reset(p)
	f.search(p, path+"content_warning", "content_warning", p.ContentWarning)
	f.search(p, path+"title", "title", p.Title)
	f.search(p, path+"text", kind, p.Text)
	for i, media := range p.Media {
		f.search(p, path+"media."+strconv.Itoa(i)+".alt", "alt", media.Alt)
	}
	if p.Poll != nil {
		for i, option := range p.Poll.Options {
			f.search(p, path+"poll.options."+strconv.Itoa(i), "poll", option)
		}
	}
	for i, link := range p.Links {
		at := path + "links." + strconv.Itoa(i)
		f.search(p, at+".expanded_url", "link", link.ExpandedURL)
		f.search(p, at+".title", "link", link.Title)
		f.search(p, at+".description", "link", link.Description)
	}
	if p.RepostOf != nil && p.RepostOf.Post != nil {
		inner := "repost"
		if kind == "quote" {
			inner = kind
		}
		f.searchPost(p.RepostOf.Post, path+"repost_of.", inner)
	}
	if p.QuoteOf != nil && p.QuoteOf.Post != nil {
		f.searchPost(p.QuoteOf.Post, path+"quote_of.", "quote")
	}
}

func (f *rangeFinder) search(p *post.Post, field, kind, text string) {
	end := min(len(text), f.bytesLeft)
	for end > 0 && end < len(text) && !utf8.RuneStart(text[end]) {
		end--
	}
	if end == 0 {
		return
	}
	f.bytesLeft -= end
	var spans []words.Span
	for _, n := range f.clauses {
		if sees(n.Field, kind) {
			spans = append(spans, f.find(n, p, text[:end])...)
		}
	}
	offset, characters := 0, 0
	for _, span := range joined(spans) {
		if len(f.found) == maxRanges {
			return
		}
		characters += utf8.RuneCountInString(text[offset:span.Start])
		offset = span.Start
		matched := text[span.Start:span.End]
		f.found = append(f.found, post.Highlight{
			Field: field,
			Start: characters,
			End:   characters + utf8.RuneCountInString(matched),
			Text:  matched,
		})
	}
}

func joined(spans []words.Span) (apart []words.Span) {
	slices.SortFunc(spans, func(a, b words.Span) int { return cmp.Compare(a.Start, b.Start) })
	for _, span := range spans {
		if last := len(apart) - 1; last >= 0 && span.Start < apart[last].End {
			apart[last].End = max(apart[last].End, span.End)
		} else if span.End > span.Start {
			apart = append(apart, span)
		}
	}
	return apart
}
