package syndication

import (
	"io"
	"time"

	jsonv1 "github.com/go-json-experiment/json/v1"
)

type jsonFeed struct {
	Version string     `json:"version"`
	Title   string     `json:"title"`
	FeedURL string     `json:"feed_url,omitempty"`
	NextURL string     `json:"next_url,omitempty"`
	Items   []jsonItem `json:"items"`
}

type jsonItem struct {
	ID            string           `json:"id"`
	URL           string           `json:"url,omitempty"`
	ExternalURL   string           `json:"external_url,omitempty"`
	Title         string           `json:"title"`
	ContentText   string           `json:"content_text"`
	ContentHTML   string           `json:"content_html"`
	DatePublished string           `json:"date_published,omitempty"`
	DateModified  string           `json:"date_modified,omitempty"`
	Authors       []jsonAuthor     `json:"authors"`
	Tags          []string         `json:"tags,omitempty"`
	Language      string           `json:"language,omitempty"`
	Attachments   []jsonAttachment `json:"attachments,omitempty"`
	Own           jsonExtension    `json:"_millrace,omitzero"`
}

// jsonExtension holds what JSON Feed has no field for.
type jsonExtension struct {
	Labels []string `json:"labels,omitempty"`
	Bot    bool     `json:"bot,omitzero"`
}

type jsonAuthor struct {
	Name string `json:"name"`
}

type jsonAttachment struct {
	URL      string `json:"url"`
	MimeType string `json:"mime_type"`
	Title    string `json:"title,omitempty"`
}

func writeJSONFeed(w io.Writer, f *Feed, entries []entry) error {
	feed := jsonFeed{"https://jsonfeed.org/version/1.1", f.Title, f.SelfURL, f.NextURL, make([]jsonItem, len(entries))}
	for i, e := range entries {
		item := jsonItem{
			ID: e.id, URL: e.url, Title: e.title, ContentText: e.text, ContentHTML: e.html(),
			DatePublished: date(e.created, time.RFC3339), Authors: []jsonAuthor{{e.author}}, Tags: e.tags, Language: e.lang,
		}
		item.Own.Bot = e.bot
		if len(e.labels) > 0 {
			item.Own.Labels = e.labels
		}
		item.DateModified = date(e.edited, time.RFC3339)
		if len(e.links) > 0 {
			item.ExternalURL = e.links[0].URL
		}
		for _, m := range e.enclosures() {
			item.Attachments = append(item.Attachments, jsonAttachment{m.url, m.mediaType, m.alt})
		}
		feed.Items[i] = item
	}
	return jsonv1.NewEncoder(w).Encode(feed)
}
