package enrich

import (
	"cmp"
	"io"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
	"golang.org/x/net/html/charset"
)

const (
	// These are in characters, and are what Gnip kept.
	maxTitle, maxDescription = 300, 1000
	// A refresh after longer than this is a page that reloads or times out, not a redirect.
	maxRefreshSeconds = 10
)

// page is what an HTML document says of itself.
type page struct {
	title, description string
	// refresh is where it sends its reader on to.
	refresh string
}

// readPage reads a document's head. On a shortener it reads the body too, with its noscript elements. On other
// sites those lead only to a page that asks for JavaScript.
func readPage(body io.Reader, contentType string, shortener bool) (p page) {
	text, err := charset.NewReader(body, contentType)
	if err != nil {
		return p
	}
	meta := map[string]string{}
	for z, more := html.NewTokenizer(text), true; more && p.refresh == ""; {
		kind := z.Next()
		more = kind != html.ErrorToken
		if kind != html.StartTagToken && kind != html.SelfClosingTagToken {
			continue
		}
		switch tag := z.Token(); {
		case tag.DataAtom == atom.Body:
			more = shortener
		case tag.DataAtom == atom.Noscript && shortener:
			z.NextIsNotRawText()
		case tag.DataAtom == atom.Title && p.title == "" && z.Next() == html.TextToken:
			p.title = string(z.Text())
		case tag.DataAtom == atom.Meta && strings.EqualFold(attribute(tag, "http-equiv"), "refresh"):
			p.refresh = refreshTarget(attribute(tag, "content"))
		case tag.DataAtom == atom.Meta:
			meta[strings.ToLower(cmp.Or(attribute(tag, "property"), attribute(tag, "name")))] = attribute(tag, "content")
		}
	}
	p.title = tidy(cmp.Or(meta["og:title"], p.title), maxTitle)
	p.description = tidy(cmp.Or(meta["og:description"], meta["description"]), maxDescription)
	return p
}

func attribute(tag html.Token, name string) string {
	for _, a := range tag.Attr {
		if a.Key == name {
			return strings.TrimSpace(a.Val)
		}
	}
	return ""
}

// tidy puts a text on one line, and cuts it to a number of characters.
func tidy(text string, most int) string {
	characters := []rune(strings.Join(strings.Fields(text), " "))
	return string(characters[:min(len(characters), most)])
}

var refreshSyntax = regexp.MustCompile(`(?is)^\s*(\d+)[\d.]*[\s;,]+(?:url\s*=\s*)?['"]?(.*?)['"]?\s*$`)

// refreshTarget reads the value of a Refresh header or of its meta element. It is empty if that is no redirect.
func refreshTarget(value string) string {
	parts := refreshSyntax.FindStringSubmatch(value)
	if parts == nil {
		return ""
	}
	if seconds, err := strconv.Atoi(parts[1]); err != nil || seconds > maxRefreshSeconds {
		return ""
	}
	return parts[2]
}
