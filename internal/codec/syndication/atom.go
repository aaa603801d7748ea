package syndication

import (
	"cmp"
	"encoding/xml"
	"time"
)

const atomType = "application/atom+xml"

type atomFeed struct {
	XMLName   xml.Name    `xml:"http://www.w3.org/2005/Atom feed"`
	ID        string      `xml:"id"`
	Title     string      `xml:"title"`
	Updated   string      `xml:"updated"`
	Generator string      `xml:"generator"`
	Links     []atomLink  `xml:"link"`
	Entries   []atomEntry `xml:"entry"`
}

type atomEntry struct {
	Lang       string         `xml:"xml:lang,attr,omitempty"`
	ID         string         `xml:"id"`
	Title      string         `xml:"title"`
	Author     string         `xml:"author>name"`
	Published  string         `xml:"published,omitempty"`
	Updated    string         `xml:"updated"`
	Links      []atomLink     `xml:"link"`
	Categories []atomCategory `xml:"category"`
	Content    atomContent    `xml:"content"`
}

type atomLink struct {
	Rel   string `xml:"rel,attr"`
	Href  string `xml:"href,attr"`
	Type  string `xml:"type,attr,omitempty"`
	Title string `xml:"title,attr,omitempty"`
}

type atomCategory struct {
	Term   string `xml:"term,attr"`
	Scheme string `xml:"scheme,attr,omitempty"`
}

type atomContent struct {
	Type string `xml:"type,attr"`
	Body string `xml:",chardata"`
}

func appendLink(links []atomLink, link atomLink) []atomLink {
	if link.Href == "" {
		return links
	}
	return append(links, link)
}

func pageLinks(f *Feed, mediaType string) []atomLink {
	links := appendLink(nil, atomLink{Rel: "self", Href: f.SelfURL, Type: mediaType})
	return appendLink(links, atomLink{Rel: "next", Href: f.NextURL, Type: mediaType})
}

func newAtomFeed(f *Feed, entries []entry) *atomFeed {
	feed := &atomFeed{
		ID:        f.ID,
		Title:     f.Title,
		Updated:   f.Updated.Format(time.RFC3339),
		Generator: "Millrace",
		Links:     pageLinks(f, atomType),
	}
	for _, e := range entries {
		out := atomEntry{
			Lang: e.lang, ID: e.id, Title: e.title, Author: e.author, Published: date(e.created, time.RFC3339),
			Links: appendLink(nil, atomLink{Rel: "alternate", Href: e.url}), Content: atomContent{"html", e.html()},
		}
		out.Updated = cmp.Or(date(e.edited, time.RFC3339), out.Published, feed.Updated)
		for _, link := range e.links {
			out.Links = append(out.Links, atomLink{Rel: "related", Href: link.URL, Title: link.Title})
		}
		for _, m := range e.enclosures() {
			out.Links = append(out.Links, atomLink{"enclosure", m.url, m.mediaType, m.alt})
		}
		for _, c := range e.categories() {
			out.Categories = append(out.Categories, atomCategory{Term: c.term, Scheme: c.scheme})
		}
		feed.Entries = append(feed.Entries, out)
	}
	return feed
}
