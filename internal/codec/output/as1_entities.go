package output

import (
	"cmp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/millrace/millrace/post"
)

type gnipEntities struct {
	Hashtags []gnipEntity `json:"hashtags"`
	Symbols  []gnipEntity `json:"symbols"`
	Mentions []gnipEntity `json:"user_mentions"`
	URLs     []gnipEntity `json:"urls"`
	Media    []gnipMedia  `json:"media,omitzero"`
}

type gnipExtended struct {
	Media []gnipMedia `json:"media,omitzero"`
}

type gnipEntity struct {
	Text        string `json:"text,omitzero"`
	ScreenName  string `json:"screen_name,omitzero"`
	URL         string `json:"url,omitzero"`
	ExpandedURL string `json:"expanded_url,omitzero"`
	DisplayURL  string `json:"display_url,omitzero"`
	// Indices count the code points of the body. They are 0 and 0 for an entity that is not written there.
	Indices [2]int `json:"indices"`
}

type gnipMedia struct {
	Type     string `json:"type,omitzero"`
	URL      string `json:"media_url,omitzero"`
	HTTPSURL string `json:"media_url_https,omitzero"`
	Alt      string `json:"ext_alt_text,omitzero"`
}

func gnipEntitiesOf(p *post.Post, body string) *gnipEntities {
	e := new(gnipEntities)
	in := locator{text: strings.ToLower(body)}
	for _, tag := range p.Hashtags {
		e.Hashtags = append(e.Hashtags, gnipEntity{Text: tag, Indices: in.find("#" + tag)})
	}
	for _, tag := range p.Cashtags {
		e.Symbols = append(e.Symbols, gnipEntity{Text: tag, Indices: in.find("$" + tag)})
	}
	for _, name := range p.Mentions {
		e.Mentions = append(e.Mentions, gnipEntity{ScreenName: name, Indices: in.find("@" + name)})
	}
	for _, link := range p.Links {
		target := cmp.Or(link.ExpandedURL, link.URL)
		_, display, _ := strings.Cut(target, "://")
		e.URLs = append(e.URLs, gnipEntity{
			URL:         link.URL,
			ExpandedURL: target,
			DisplayURL:  cmp.Or(display, target),
			Indices:     in.find(escapeText(link.URL)),
		})
	}
	for _, m := range p.Media {
		e.Media = append(e.Media, gnipMedia{Type: twitterMediaType(m.Type), URL: m.URL, HTTPSURL: m.URL, Alt: m.Alt})
	}
	return e
}

// locator finds where entities are written. Its text is in lower case, which keeps the number of code points.
type locator struct {
	text  string
	finds int
}

// maxFinds keeps the work on a long text with many entities in proportion to its length.
const maxFinds = 200

func (l *locator) find(entity string) (indices [2]int) {
	entity = strings.ToLower(entity)
	for from := 0; l.finds < maxFinds && entity != ""; {
		l.finds++
		at := strings.Index(l.text[from:], entity)
		if at < 0 {
			break
		}
		from += at + len(entity)
		next, _ := utf8.DecodeRuneInString(l.text[from:])
		if next != '_' && !unicode.In(next, unicode.Letter, unicode.Digit) {
			end := utf8.RuneCountInString(l.text[:from])
			return [2]int{end - utf8.RuneCountInString(entity), end}
		}
	}
	return indices
}

// isNumber reports whether s is the one way to write a positive 64-bit number.
func isNumber(s string) bool {
	_, err := strconv.ParseUint(s, 10, 63)
	return err == nil && s[0] != '0'
}
