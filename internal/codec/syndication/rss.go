package syndication

import (
	"encoding/xml"
	"regexp"
	"time"
)

const rssType = "application/rss+xml"

type rss struct {
	XMLName xml.Name   `xml:"rss"`
	Version string     `xml:"version,attr"`
	Atom    string     `xml:"xmlns:atom,attr"`
	DC      string     `xml:"xmlns:dc,attr"`
	Channel rssChannel `xml:"channel"`
}

type rssChannel struct {
	Title         string     `xml:"title"`
	Link          string     `xml:"link"`
	Description   string     `xml:"description"`
	LastBuildDate string     `xml:"lastBuildDate"`
	Generator     string     `xml:"generator"`
	Links         []atomLink `xml:"atom:link"`
	Items         []rssItem  `xml:"item"`
}

type rssItem struct {
	GUID        rssGUID `xml:"guid"`
	Title       string  `xml:"title"`
	Link        string  `xml:"link,omitempty"`
	Description string  `xml:"description"`
	// RSS's own author element must be an e-mail address.
	Creator    string        `xml:"dc:creator"`
	Language   string        `xml:"dc:language,omitempty"`
	PubDate    string        `xml:"pubDate,omitempty"`
	Categories []rssCategory `xml:"category"`
	Enclosure  *rssEnclosure `xml:"enclosure"`
}

type rssCategory struct {
	Domain string `xml:"domain,attr,omitempty"`
	Term   string `xml:",chardata"`
}

type rssGUID struct {
	IsPermaLink bool   `xml:"isPermaLink,attr"`
	ID          string `xml:",chardata"`
}

type rssEnclosure struct {
	URL  string `xml:"url,attr"`
	Type string `xml:"type,attr"`
	// Length is required; 0 stands for unknown.
	Length int `xml:"length,attr"`
}

// inert replaces the "<" of anything that looks like a tag.
// RSS does not say whether a title is text or HTML, and readers differ, so no escaping suits them all.
func inert(text string) string { return tagStart.ReplaceAllString(text, "＜$1") }

var tagStart = regexp.MustCompile(`<([a-zA-Z/!?])`)

func newRSS(f *Feed, entries []entry) *rss {
	channel := rssChannel{
		Title: inert(f.Title), Link: f.SelfURL, Description: inert(f.Title),
		LastBuildDate: f.Updated.Format(time.RFC1123Z), Generator: "Millrace", Links: pageLinks(f, rssType),
	}
	for _, e := range entries {
		item := rssItem{
			GUID: rssGUID{ID: e.id}, Title: inert(e.title), Link: e.url, Description: e.html(),
			Creator: e.author, Language: e.lang, PubDate: date(e.created, time.RFC1123Z),
		}
		for _, c := range e.categories() {
			item.Categories = append(item.Categories, rssCategory{Domain: c.scheme, Term: c.term})
		}
		if media := e.enclosures(); len(media) > 0 { // an item may have only one; the description shows them all
			item.Enclosure = &rssEnclosure{URL: media[0].url, Type: media[0].mediaType}
		}
		channel.Items = append(channel.Items, item)
	}
	return &rss{Version: "2.0", Atom: "http://www.w3.org/2005/Atom", DC: "http://purl.org/dc/elements/1.1/", Channel: channel}
}
