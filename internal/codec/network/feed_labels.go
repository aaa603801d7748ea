package network

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/mmcdole/gofeed/atom"
	"github.com/mmcdole/gofeed/rss"

	"github.com/millrace/millrace/internal/codec/syndication"
	"github.com/millrace/millrace/post"
)

// takeLabels moves the labels and the bot mark that Millrace writes as categories from the i-th item to its post.
func (r *feedReader) takeLabels(i int, p *post.Post, adult bool) {
	var labels []string
	taken := map[string]int{}
	read := func(scheme, term string) {
		switch scheme {
		case syndication.LabelScheme:
			labels = append(labels, term)
			taken[term]++
		case syndication.AuthorScheme:
			p.Author.Bot = p.Author.Bot || term == "bot"
			taken[term]++
		}
	}
	switch feed := r.OriginalFeed().(type) {
	case *atom.Feed:
		for _, category := range feed.Entries[i].Categories {
			read(category.Scheme, category.Term)
		}
	case *rss.Feed:
		for _, category := range feed.Items[i].Categories {
			read(category.Domain, category.Value)
		}
	}
	item := r.Items[i]
	item.Categories = slices.DeleteFunc(item.Categories, func(term string) bool {
		if taken[term] == 0 {
			return false
		}
		taken[term]-- // a hashtag may have the same name
		return true
	})
	setLabels(p, labels, lenientBool(adult))
}

// readJSONFeedLabels reads the extension that Millrace writes in an item of JSON Feed.
func readJSONFeedLabels(item jsontext.Value, p *post.Post) {
	var fields struct {
		Own struct {
			Labels labelList   `json:"labels"`
			Bot    lenientBool `json:"bot"`
		} `json:"_millrace"`
	}
	if unmarshal(item, &fields) == nil {
		setLabels(p, fields.Own.Labels, false)
		p.Author.Bot = bool(fields.Own.Bot)
	}
}
