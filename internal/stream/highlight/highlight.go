// Package highlight finds the words of a post that made rules match it.
//
// It splits and folds with the matcher's own code, and marks only clauses that counted:
// none under a negation, and none in a branch of an OR that failed.
package highlight

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/millrace/millrace/internal/text/clause"
	"github.com/millrace/millrace/internal/text/words"
	"github.com/millrace/millrace/post"
	"github.com/millrace/millrace/rule"
)

// These bound the work for one post.
const (
	maxTextBytes = 2000
	maxClauses   = 64
	maxExcerpts  = 8
)

// Excerpt is one text of a post.
type Excerpt struct {
	Field  string    `json:"field"`
	Pieces []Passage `json:"pieces"`
}

// Passage is a run of text.
type Passage struct {
	Text   string `json:"text"`
	Marked bool   `json:"marked,omitempty"`
}

// Excerpts returns the title and text of a post and of any post inside it, and each other text that has a highlight.
func Excerpts(p *post.Post, rules ...*rule.Rule) []Excerpt {
	var m marker
	m.collectAll(p, rules)
	m.addPost(p, "text")
	return m.excerpts
}

type marker struct {
	clauses  []*clause.Node
	splitter words.Splitter
	document clause.Document
	// prose is set to the post whose text is being searched.
	prose    clause.Prose
	excerpts []Excerpt
}

// collectAll passes over a rule whose regular expressions could be slow on the post, since each reader would run them.
func (m *marker) collectAll(p *post.Post, rules []*rule.Rule) {
	stepsLeft := int64(clause.QuickRegexSteps)
	for _, r := range rules {
		if steps := r.RegexSteps(p); steps <= stepsLeft {
			stepsLeft -= steps
			m.collect((*clause.Tree)(r).Root(), r.Explain(p).Clause)
		}
	}
}

// collect gathers the leaf clauses that matched and whose parents all matched too.
func (m *marker) collect(n *clause.Node, explained rule.Clause) {
	switch {
	case !explained.Held || n.Op == clause.Not || len(m.clauses) >= maxClauses:
	case len(n.Kids) == 0:
		m.clauses = append(m.clauses, n)
	case n.Spelling != "": // one term that is read in several ways, as a domain is
		for i := range n.Kids {
			m.collect(&n.Kids[i], explained)
		}
	default:
		for i := range n.Kids {
			m.collect(&n.Kids[i], explained.Parts[i])
		}
	}
}

func (m *marker) addPost(p *post.Post, field string) {
	m.add(p, "content_warning", p.ContentWarning, true)
	m.add(p, "title", p.Title, true)
	m.add(p, field, p.Text, true)
	if p.RepostOf != nil && p.RepostOf.Post != nil {
		m.addPost(p.RepostOf.Post, "repost")
	}
	if p.QuoteOf != nil && p.QuoteOf.Post != nil {
		m.addPost(p.QuoteOf.Post, "quote")
	}
	for _, media := range p.Media {
		m.add(p, "alt", media.Alt, false)
	}
	if p.Poll != nil {
		for _, option := range p.Poll.Options {
			m.add(p, "poll", option, false)
		}
	}
	for _, link := range p.Links {
		m.add(p, "link", link.ExpandedURL, false)
		m.add(p, "link", link.Title, false)
		m.add(p, "link", link.Description, false)
	}
}

func (m *marker) add(p *post.Post, field, text string, always bool) {
	if text == "" || len(m.excerpts) >= maxExcerpts {
		return
	}
	if len(text) > maxTextBytes {
		end := maxTextBytes
		for end > 0 && !utf8.RuneStart(text[end]) {
			end--
		}
		text = text[:end] + "…"
	}
	m.prose.Reset(p)
	var spans []words.Span
	for _, n := range m.clauses {
		if sees(n.Field, field) {
			spans = append(spans, m.find(n, p, text)...)
		}
	}
	if always || len(spans) > 0 {
		m.excerpts = append(m.excerpts, Excerpt{field, cut(text, spans)})
	}
}

// sees reports whether a clause on field f searches the text with the given name.
func sees(f words.Field, field string) bool {
	switch f {
	case clause.Text:
		return field == "text"
	case clause.Contains:
		return field == "text" || field == "repost"
	case clause.URLTitle, clause.URLDescription:
		return field == "link"
	default:
		return true
	}
}

func (m *marker) find(n *clause.Node, p *post.Post, text string) []words.Span {
	switch n.Field {
	case clause.Keyword, clause.Text, clause.Unaccented, clause.Cased, clause.URLTitle, clause.URLDescription:
		text = m.prose.WithoutAddresses(text)
		found := m.findWords(n, text, 0)
		if m.prose.ReadsTwice(text) && n.Field != clause.Cased {
			found = append(found, m.findWords(n, text, words.DotlessI)...)
		}
		return found
	case clause.Contains:
		found := findSubstring([]byte(n.Arg.Substring), text, m.splitter.Folder.Append)
		if m.prose.ReadsTwice(text) {
			found = append(found, findSubstring([]byte(n.Arg.Substring), text, m.splitter.AppendDotless)...)
		}
		return found
	case clause.Written:
		return findPattern(n.Arg.Pattern, text)
	case clause.WordList:
		return m.findListed(n, p, text)
	case clause.Hashtag, clause.Mention, clause.Cashtag, clause.URL, clause.URLContains, clause.Host:
		r := (*rule.Rule)(clause.NewTree(*n, nil))
		return append(findEntities(r, p, text), m.findBareLinks(r, p, text)...)
	default:
		return nil
	}
}

func (m *marker) findWords(n *clause.Node, text string, options words.Options) (found []words.Span) {
	spans := m.document.Locate(text, n.Field, options)
	terms := m.document.Terms
	units := []clause.Unit{{Len: len(n.Terms)}}
	if n.Slop > 0 {
		units = clause.AppendUnits(nil, n.Terms, words.Term.Joined)
	}
	for _, u := range units {
		for i := 0; i+u.Len <= len(terms); i++ {
			if slices.EqualFunc(n.Terms[u.Offset:][:u.Len], terms[i:][:u.Len], m.document.Fits) {
				found = append(found, words.Span{Start: spans[i].Start, End: spans[i+u.Len-1].End})
			}
		}
	}
	return found
}

// findSubstring folds the text a character at a time, to know where each folded byte came from.
func findSubstring(wanted []byte, text string, fold func([]byte, string) []byte) (found []words.Span) {
	var folded []byte
	var from []words.Span
	for i := 0; i < len(text); {
		end := i + max(1, norm.NFKC.NextBoundaryInString(text[i:], true))
		folded = fold(folded, text[i:end])
		for len(from) < len(folded) {
			from = append(from, words.Span{Start: i, End: end})
		}
		i = end
	}
	for i := range folded {
		if len(wanted) > 0 && bytes.HasPrefix(folded[i:], wanted) {
			found = append(found, words.Span{Start: from[i].Start, End: from[i+len(wanted)-1].End})
		}
	}
	return found
}

// findEntities tries a clause on each tag and link of the text alone.
func findEntities(r *rule.Rule, p *post.Post, text string) (found []words.Span) {
	var e words.Entities
	e.Find(text)
	for _, tag := range slices.Concat(e.Hashtags, e.Mentions, e.Cashtags) {
		span := words.SpanOf(text, tag)
		_, sign := utf8.DecodeLastRuneInString(text[:span.Start])
		span.Start -= sign
		if r.Matches(&post.Post{Text: text[span.Start:span.End], Lang: p.Lang, Langs: p.Langs}) {
			found = append(found, span)
		}
	}
	for _, url := range e.URLs {
		link := post.Link{URL: url}
		if i := slices.IndexFunc(p.Links, func(l post.Link) bool { return l.URL == url }); i >= 0 {
			link = p.Links[i]
		}
		if r.Matches(&post.Post{Links: []post.Link{link}}) {
			found = append(found, words.SpanOf(text, url))
		}
	}
	return found
}

// findBareLinks tries a clause on the post's links to each host that the text names without a scheme.
func (m *marker) findBareLinks(r *rule.Rule, p *post.Post, text string) (found []words.Span) {
	matched := map[string]bool{}
	for bare := range words.BareLinks(text) {
		if !m.prose.HasLink(bare) {
			continue
		}
		host := strings.TrimPrefix(bare.Host, "www.")
		if _, tried := matched[host]; !tried {
			links := slices.DeleteFunc(slices.Clone(p.Links), func(l post.Link) bool {
				return !strings.EqualFold(strings.TrimPrefix(words.Host(l.URL), "www."), host)
			})
			matched[host] = r.Matches(&post.Post{Links: links})
		}
		if matched[host] {
			found = append(found, bare.Span)
		}
	}
	return found
}

// cut divides a text into what the spans cover and what they do not.
func cut(text string, spans []words.Span) (pieces []Passage) {
	marked := make([]bool, len(text))
	for _, span := range spans {
		for i := span.Start; i < span.End; i++ {
			marked[i] = true
		}
	}
	start := 0
	for i := 1; i <= len(text); i++ {
		if i == len(text) || marked[i] != marked[start] {
			pieces = append(pieces, Passage{text[start:i], marked[start]})
			start = i
		}
	}
	return pieces
}
