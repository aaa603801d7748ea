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
	// gap is the space that is owed before the next character.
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
		w.text, w.gap = append(w.text, c), ""
	}
}

// plainText returns the text of a piece of HTML.
func plainText(source string) string { return readHTML(source, nil, false, nil).text }

// readHTML joins inline elements with no space, as Mastodon splits a link's text over three of them.
// Relative links are resolved against base, or dropped. dropQuote leaves out the link that stands in for a quoted post.
// Links and images are counted in u, and not collected if it is nil.
func readHTML(source string, base *url.URL, dropQuote bool, u *unfolded) page {
	var (
		p page
		w pageWriter
		// While an element is left out, unseen is its name and depth counts those of that name that are open.
		unseen     string
		depth, pre int
	)
	for tokens := html.NewTokenizer(strings.NewReader(source)); ; {
		kind := tokens.Next()
		if kind == html.ErrorToken {
			p.text = string(bytes.TrimSpace(w.text))
			return p
		} else if kind == html.TextToken {
			if depth == 0 {
				w.write(tokens.Text(), pre > 0)
			}
			continue
		}
		step := 0
		if kind == html.StartTagToken {
			step = 1
		} else if kind == html.EndTagToken {
			step = -1
		} else if kind != html.SelfClosingTagToken {
			continue
		} else {
			tokens.NextIsNotRawText() // XHTML may close an iframe or a script at once
		}
		name, _ := tokens.TagName()
		if depth > 0 {
			if string(name) == unseen {
				depth += step
			}
			continue
		}
		element := atom.Lookup(name)
		a := readAttributes(tokens)
		if step > 0 && (isUnseen(element) || dropQuote && hasWord(a.class, "quote-inline") && element != atom.Br) {
			unseen, depth = string(name), 1
			continue
		}
		switch element {
		case atom.A:
			if link := u.link(base, a.href); link != "" {
				p.links = append(p.links, anchor{link,
					hasWord(a.class, "mention") || hasWord(a.class, "hashtag") || hasWord(a.rel, "tag")})
			}
		case atom.Img:
			if link := u.link(base, a.src); link != "" && a.width != "1" && a.width != "0" {
				p.images = append(p.images, post.Media{Type: "image", URL: link, Alt: a.alt})
			}
		case atom.Br:
			if w.gap == "\n" {
				w.space("\n\n")
			}
			w.space("\n")
		case atom.Pre:
			pre = max(pre+step, 0)
			w.space("\n\n")
		case atom.P, atom.Blockquote, atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6, atom.Ul, atom.Ol, atom.Dl,
			atom.Table, atom.Hr, atom.Figure:
			w.space("\n\n")
		case atom.Div, atom.Li, atom.Tr, atom.Dt, atom.Dd, atom.Figcaption, atom.Section, atom.Article, atom.Header,
			atom.Footer, atom.Aside, atom.Center, atom.Summary:
			w.space("\n")
		case atom.Td, atom.Th:
			w.space(" ")
		}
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
