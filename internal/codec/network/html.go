package network

import (
	"bytes"
	"cmp"
	"net/url"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/millrace/millrace/post"
)

// page is what a reader sees of a piece of HTML.
type page struct {
	text   string
	links  []anchor
	images []post.Media
}

type anchor struct {
	url string
	// isTag marks a hashtag or a mention.
	isTag bool
}

// pageWriter collapses white space as a browser does.
type pageWriter struct {
	text []byte
	// gap is the white space to write before the next character.
	gap string
}

func (w *pageWriter) space(gap string) {
	if len(gap) > len(w.gap) || gap == "\n" && w.gap == " " {
		w.gap = gap
	}
}

func (w *pageWriter) write(text []byte, verbatim bool) {
	for _, c := range text {
		if !verbatim && (c == ' ' || c == '\t' || c == '\n' || c == '\r' || c == '\f') {
			w.space(" ")
			continue
		}
		if len(w.text) > 0 {
			w.text = append(w.text, w.gap...)
		}
		w.text = append(w.text, c)
		w.gap = ""
	}
}

// plainText returns the text of a piece of HTML.
func plainText(source string) string { return readHTML(source, nil, false, nil).text }

// readHTML returns the text, links and images of a piece of HTML. It joins inline elements with no space, as Mastodon
// splits a link's text over three of them. Relative links are resolved against base, or dropped. dropQuote leaves out
// the link that stands in for a quoted post. Links and images are counted in u, and not collected if it is nil.
func readHTML(source string, base *url.URL, dropQuote bool, u *memoryBudget) page {
	r := htmlReader{tokens: html.NewTokenizer(strings.NewReader(source)), base: base, dropQuote: dropQuote, budget: u}
	for {
		switch r.tokens.Next() {
		case html.ErrorToken:
			r.page.text = string(bytes.TrimSpace(r.out.text))
			return r.page
		case html.TextToken:
			if r.hiddenDepth == 0 {
				r.out.write(r.tokens.Text(), r.preDepth > 0)
			}
		case html.StartTagToken:
			r.tag(+1)
		case html.EndTagToken:
			r.tag(-1)
		case html.SelfClosingTagToken:
			r.tokens.NextIsNotRawText() // XHTML may close an iframe or a script at once
			r.tag(0)
		case html.CommentToken, html.DoctypeToken:
		}
	}
}

type htmlReader struct {
	tokens    *html.Tokenizer
	base      *url.URL
	dropQuote bool
	budget    *memoryBudget

	page page
	out  pageWriter
	// While an element is being left out, hidden is its name, and hiddenDepth counts the open elements of that name.
	hidden      string
	hiddenDepth int
	preDepth    int
}

// tag takes the current tag, which changes the depth by step.
func (r *htmlReader) tag(step int) {
	name, _ := r.tokens.TagName()
	if r.hiddenDepth > 0 {
		if string(name) == r.hidden {
			r.hiddenDepth += step
		}
		return
	}
	element := atom.Lookup(name)
	a := readAttributes(r.tokens)
	if step > 0 && (isUnseen(element) || r.dropQuote && hasWord(a.class, "quote-inline") && element != atom.Br) {
		r.hidden = string(name)
		r.hiddenDepth = 1
		return
	}
	switch element {
	case atom.A:
		if link := r.budget.link(r.base, a.href); link != "" {
			isTag := hasWord(a.class, "mention") || hasWord(a.class, "hashtag") || hasWord(a.rel, "tag")
			r.page.links = append(r.page.links, anchor{link, isTag})
		}
	case atom.Img:
		if link := r.budget.link(r.base, a.src); link != "" && a.width != "1" && a.width != "0" {
			r.page.images = append(r.page.images, post.Media{Type: "image", URL: link, Alt: a.alt})
		}
	case atom.Br:
		if r.out.gap == "\n" {
			r.out.space("\n\n")
		}
		r.out.space("\n")
	case atom.Pre:
		r.preDepth = max(r.preDepth+step, 0)
		r.out.space("\n\n")
	case atom.P, atom.Blockquote, atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6, atom.Ul, atom.Ol, atom.Dl,
		atom.Table, atom.Hr, atom.Figure:
		r.out.space("\n\n")
	case atom.Div, atom.Li, atom.Tr, atom.Dt, atom.Dd, atom.Figcaption, atom.Section, atom.Article, atom.Header,
		atom.Footer, atom.Aside, atom.Center, atom.Summary:
		r.out.space("\n")
	case atom.Td, atom.Th:
		r.out.space(" ")
	}
}

func isUnseen(element atom.Atom) bool {
	return element == atom.Script || element == atom.Style || element == atom.Iframe || element == atom.Noscript ||
		element == atom.Template
}

// attributes are those of a tag that matter here.
type attributes struct{ class, rel, href, src, alt, width string }

// readAttributes keeps the first of each name. Tokenizer.Token would make a list of them all.
func readAttributes(tokens *html.Tokenizer) (a attributes) {
	for more := true; more; {
		var name, value []byte
		var field *string
		name, value, more = tokens.TagAttr()
		switch string(name) {
		case "class":
			field = &a.class
		case "rel":
			field = &a.rel
		case "href":
			field = &a.href
		case "src":
			field = &a.src
		case "alt":
			field = &a.alt
		case "width":
			field = &a.width
		default:
			continue
		}
		*field = cmp.Or(*field, string(value))
	}
	return a
}

func hasWord(words, word string) bool {
	for found := range strings.FieldsSeq(words) {
		if found == word {
			return true
		}
	}
	return false
}

// resolve returns a link as an absolute http or https URL, or nothing. One that is so already stays as it was written.
func resolve(base *url.URL, link string) string {
	link = strings.TrimSpace(link)
	if scheme, _, _ := strings.Cut(link, "://"); strings.EqualFold(scheme, "http") || strings.EqualFold(scheme, "https") {
		return link
	}
	if base == nil || link == "" || link[0] == '#' || len(base.Host)+len(base.Path)+len(base.RawQuery) > maxRepeatedBytes {
		return ""
	}
	u, err := base.Parse(link)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" {
		return ""
	}
	return u.String()
}
