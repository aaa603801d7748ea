package network

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/mmcdole/gofeed"
	"github.com/mmcdole/gofeed/atom"
	jsonfeed "github.com/mmcdole/gofeed/json"
	"github.com/mmcdole/gofeed/rss"

	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/post"
)

// event returns the feed's i-th item as a post, or a skipped event if it is empty.
func (r *feedReader) event(i int) Event {
	item := r.Items[i]
	media := readMediaRSS(item.Extensions["media"])
	p := &post.Post{
		Author: r.author,
		Title:  oneLine(item.Title),
		URL:    cmp.Or(r.budget.link(r.base, item.Link), resolve(nil, item.GUID)),
		Langs:  languages(r.Language),
	}
	p.Author.Name = cmp.Or(r.authorName(i), p.Author.Name)
	base := r.base
	if u, err := url.Parse(p.URL); err == nil && u.Host != "" {
		base = u
	}
	body := r.body(i, base)
	p.ID = r.itemID(item, cmp.Or(p.Title, body.text))

	// The id must not change for an item that is stored, so Media RSS has no part in it.
	if body.text == "" && media.description != "" {
		described := r.readText(media.description, markup.MatchString(media.description), base)
		body.text = described.text
		body.links = append(body.links, described.links...)
	}
	p.Title = cmp.Or(p.Title, oneLine(media.title))
	p.Text = body.text
	r.takeLabels(i, p, media.adult)
	r.addEntities(p, item, body)
	p.Media = r.attachments(item, media, body.images, base)
	if p.Text == "" && p.Title == "" && p.URL == "" && len(p.Media) == 0 {
		return Event{}
	}
	notice := setDates(p, item)
	if notice == "" && strings.ContainsRune(p.Title+p.Text, '\ufffd') {
		notice = "item " + input.Quote(cmp.Or(p.Title, p.Text)) + " has U+FFFD; the feed may not be in the encoding that it names"
	}
	return Event{Kind: Posted, Post: dedupeEntities(p), Notice: notice}
}

// itemID goes by the guid or the link, unless the item lacks both or shares them with another.
func (r *feedReader) itemID(item *gofeed.Item, words string) string {
	key := itemKey(item)
	if key == "" || r.uses[key] > 1 {
		key = fingerprint(key, item.Link, words, item.Published)
	}
	return r.author.ID + ":" + fingerprint(key)
}

// nameElement finds the name in an RSS author that is written as Atom's is.
var nameElement = regexp.MustCompile(`(?is)<name>(.*?)</name>`)

func (r *feedReader) authorName(i int) string {
	if feed, ok := r.OriginalFeed().(*rss.Feed); ok {
		if found := nameElement.FindStringSubmatch(feed.Items[i].Author); found != nil {
			return oneLine(found[1])
		}
	}
	return names(r.Items[i].Authors)
}

// body returns the item's content, or else its summary. Where the format does not say whether that is HTML, its looks
// decide.
func (r *feedReader) body(i int, base *url.URL) page {
	item := r.Items[i]
	content := strings.TrimSpace(item.Content)
	text := cmp.Or(content, item.Description)
	isHTML := markup.MatchString(text)
	switch feed := r.OriginalFeed().(type) {
	case *jsonfeed.Feed:
		isHTML = isHTML && feed.Items[i].ContentHTML != ""
	case *atom.Feed:
		if content != "" && strings.Contains(feed.Entries[i].Content.Type, "html") {
			isHTML = isHTML || strings.Contains(text, "<")
		}
	}
	return r.readText(text, isHTML, base)
}

func (r *feedReader) readText(text string, isHTML bool, base *url.URL) page {
	if isHTML {
		return readHTML(text, base, false, r.budget)
	}
	return page{text: strings.TrimSpace(text)}
}

func (r *feedReader) addEntities(p *post.Post, item *gofeed.Item, body page) {
	for _, link := range slices.Concat([]string{p.URL}, item.Links) {
		p.Links = append(p.Links, post.Link{URL: r.budget.link(r.base, link)})
	}
	for _, link := range body.links {
		p.Links = append(p.Links, post.Link{URL: link.url})
	}
	// The text of an anchor may be a URL that is cut short, so only a text without anchors is searched.
	found := r.budget.find(p.Text)
	if len(body.links) == 0 {
		for _, link := range found.URLs {
			p.Links = append(p.Links, post.Link{URL: link})
		}
	}
	for _, category := range item.Categories {
		p.Hashtags = append(p.Hashtags, strings.TrimPrefix(oneLine(category), "#"))
	}
	p.Hashtags = append(p.Hashtags, found.Hashtags...)
}

// attachments takes pictures from beside the text only if the text has none, since they are mostly the same ones in
// other sizes.
func (r *feedReader) attachments(item *gofeed.Item, media mediaRSS, inText []post.Media, base *url.URL) []post.Media {
	var all []post.Media
	add := func(m post.Media) {
		m.URL = r.budget.link(base, m.URL)
		if m.URL != "" {
			all = append(all, m)
		}
	}
	for _, enclosure := range item.Enclosures {
		kind, _, _ := strings.Cut(enclosure.Type, "/")
		add(post.Media{Type: kind, URL: enclosure.URL})
	}
	for _, content := range media.contents {
		if content.Type != "image" || len(inText) == 0 {
			add(content)
		}
	}
	all = append(all, inText...)
	if item.Image != nil && len(inText) == 0 {
		add(post.Media{Type: "image", URL: item.Image.URL})
	}
	if !slices.ContainsFunc(all, func(m post.Media) bool { return m.Type == "image" }) {
		add(post.Media{Type: "image", URL: media.thumbnail})
	}
	return distinct(all, func(m post.Media) string { return m.URL })
}

// setDates returns a warning if one of the item's dates is in doubt.
func setDates(p *post.Post, item *gofeed.Item) (warning string) {
	published, publishedDoubt := readFeedDate(item.Published)
	updated, updatedDoubt := readFeedDate(item.Updated)
	p.CreatedAt = cmp.Or(published, updated)
	if updated.After(p.CreatedAt) {
		p.Version = EditVersion(updated)
		p.EditedAt = updated
	}
	if doubt := cmp.Or(publishedDoubt, updatedDoubt); doubt != "" {
		return "item " + input.Quote(cmp.Or(p.Title, p.URL, p.Text)) + ": " + doubt
	}
	return ""
}

// readFeedDate does not use gofeed's reading, which takes an unknown zone for UTC and guesses the order of day and month.
func readFeedDate(text string) (t time.Time, doubt string) {
	text = strings.TrimSpace(text)
	if text == "" {
		return time.Time{}, ""
	}
	t, err := input.ReadTime(text)
	t = t.UTC()
	if t.Year() < 1 || t.Year() > 9999 {
		t, err = time.Time{}, input.ErrNotATime
	}
	if _, assumed := errors.AsType[*input.ZoneError](err); assumed {
		return t, fmt.Sprintf("the date %s was read as %s, but %v", input.Quote(text), t.Format(time.RFC3339), err)
	}
	if err != nil {
		return t, fmt.Sprintf("the date %s was left out, as %v", input.Quote(text), err)
	}
	return t, ""
}
