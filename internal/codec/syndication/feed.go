// Package syndication writes posts as Atom, RSS 2.0 and JSON Feed 1.1.
package syndication

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"net/url"
	"strings"
	"time"

	"github.com/millrace/millrace/post"
)

// Feed is one page of a feed.
type Feed struct {
	// ID is the feed's name, or an IRI.
	ID, Title string
	// SelfURL is where this page is served, and NextURL the page of older posts, if there is one.
	SelfURL, NextURL string
	// Updated defaults to the time at which the latest post was made or edited.
	Updated time.Time
	// Now defaults to the clock. A post that is dated after it does not count for Updated.
	Now   time.Time
	Posts []post.Post
}

// ContentType returns the media type of "atom", "rss" or "jsonfeed", and false for any other format.
func ContentType(format string) (string, bool) {
	switch format {
	case "atom":
		return atomType + "; charset=utf-8", true
	case "rss":
		return rssType + "; charset=utf-8", true
	case "jsonfeed":
		return "application/feed+json", true
	}
	return "", false
}

// Write writes f in a format that ContentType knows. The same feed always gives the same bytes.
func Write(w io.Writer, format string, f *Feed) error {
	page := Feed{
		ID:      iri("feed", f.ID),
		Title:   cmp.Or(f.Title, f.ID),
		SelfURL: webURL(f.SelfURL),
		NextURL: webURL(f.NextURL),
	}
	now := cmp.Or(f.Now, time.Now())
	latest := time.Unix(0, 0)
	entries := make([]entry, len(f.Posts))
	for i := range f.Posts {
		entries[i] = newEntry(&f.Posts[i])
		for _, t := range [...]time.Time{entries[i].created, entries[i].edited} {
			if t.After(latest) && !t.After(now) {
				latest = t
			}
		}
	}
	page.Updated = cmp.Or(f.Updated, latest).UTC()
	switch format {
	case "atom":
		return writeXML(w, newAtomFeed(&page, entries))
	case "rss":
		return writeXML(w, newRSS(&page, entries))
	case "jsonfeed":
		return writeJSONFeed(w, &page, entries)
	}
	return fmt.Errorf("there is no feed format %q", format)
}

// writeXML relies on the encoder to turn characters that XML forbids into U+FFFD.
func writeXML[Document atomFeed | rss](w io.Writer, document *Document) error {
	if _, err := io.WriteString(w, xml.Header); err != nil {
		return err
	}
	encoder := xml.NewEncoder(w)
	encoder.Indent("", " ")
	return encoder.Encode(document)
}

const ownIRIs = "urn:millrace:"

// iri keeps an id that is a URI, and wraps any other. Feed readers remember these, so the mapping must never change.
// Different ids give different IRIs.
func iri(kind, id string) string {
	// Readers may offer an id as a link, so only harmless schemes are kept. An at:// URI is not valid by RFC 3986.
	u, err := url.Parse(id)
	if err == nil && escapeURL(id) == id && !strings.HasPrefix(id, ownIRIs) {
		switch u.Scheme {
		case "http", "https":
			if u.Host != "" {
				return id
			}
		case "tag", "urn", "twitter":
			if u.Opaque != "" {
				return id
			}
		}
	}
	return ownIRIs + kind + ":" + strings.ReplaceAll(url.QueryEscape(id), "+", "%20")
}

// webURL returns a valid http or https URL, or nothing.
func webURL(address string) string {
	u, err := url.Parse(strings.TrimSpace(address))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" {
		return ""
	}
	return escapeURL(u.String())
}

// escapeURL escapes what may stand nowhere in a URI. Package url leaves that alone in a query.
func escapeURL(address string) string {
	var escaped strings.Builder
	for _, c := range []byte(address) {
		if c <= ' ' || c >= 0x7f || strings.IndexByte("\"<>\\^`{|}", c) >= 0 {
			fmt.Fprintf(&escaped, "%%%02X", c)
		} else {
			escaped.WriteByte(c)
		}
	}
	return escaped.String()
}
