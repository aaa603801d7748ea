package network

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"html"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/mmcdole/gofeed"
	jsonfeed "github.com/mmcdole/gofeed/json"

	"github.com/millrace/millrace/post"
)

var (
	// A document in which this can be read has been turned into UTF-8 already.
	declaredUTF16 = regexp.MustCompile(`(?i)^\s*<\?xml[^>]*utf-?16[^>]*>`)
	// RSS does not say whether a text is HTML, and gofeed does not pass on what Atom says.
	markup    = regexp.MustCompile(`(?i)</[a-z][\w:]*\s*>|<(p|br|hr|img|li)\b[^<>]*>|&(#\d+|#x[0-9a-f]+|[a-z]+\d*);`)
	opmlStart = regexp.MustCompile(`(?i)<opml\b`)
)

// maxRepeatedBytes bounds what a feed says once and each of its items or links then holds.
const maxRepeatedBytes = 4 << 10

// feedReader turns the items of one document into posts.
type feedReader struct {
	*gofeed.Feed
	author post.Author
	base   *url.URL
	// uses counts the items that share a guid or a link.
	uses     map[string]int
	unfolded *unfolded
}

func (d *Decoder) feed(data []byte) error {
	parser := gofeed.NewParser()
	parser.KeepOriginalFeed = true
	data = bytes.TrimSpace(data[len(declaredUTF16.Find(data)):])
	var raw struct {
		Items []jsontext.Value `json:"items"`
	}
	if bytes.HasPrefix(data, []byte("{")) {
		if err := unmarshal(data, &raw); err != nil {
			return err
		} else if raw.Items == nil {
			return errors.New(`"items" is missing`)
		} else if len(d.events)+len(raw.Items) > maxPosts {
			return tooManyPosts()
		} else if slices.ContainsFunc(raw.Items, func(item jsontext.Value) bool { return item.Kind() != '{' }) {
			return errors.New(`"items" must be a list of objects`)
		}
	} else if err := checkXML(data); err != nil {
		return err
	}
	feed, err := parser.Parse(bytes.NewReader(data))
	switch {
	case errors.Is(err, gofeed.ErrFeedTypeNotDetected) && opmlStart.Match(data):
		return errors.New("this is OPML, a list of feeds; subscribe to them with: millrace sources import")
	case errors.Is(err, gofeed.ErrFeedTypeNotDetected):
		return errors.New("this is not RSS, Atom or JSON Feed")
	case err != nil:
		return err
	}

	r := newFeedReader(feed, d.FeedURL, &d.unfolded)
	source, _ := feed.OriginalFeed().(*jsonfeed.Feed)
	for i, item := range feed.Items {
		e := Event{Kind: Posted}
		isText := false
		if source != nil && len(source.Items) == len(raw.Items) {
			e.Original = raw.Items[i]
			isText = source.Items[i].ContentHTML == ""
		}
		e.Post = r.post(item, isText)
		if e.Post.Text == "" && e.Post.Title == "" && e.Post.URL == "" && e.Post.Media == nil {
			e = Event{}
		}
		d.emit(e)
	}
	return nil
}

// fingerprint is long enough that no feed can be made to share an id with another.
func fingerprint(parts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return hex.EncodeToString(sum[:10])
}

// FeedAuthor returns the id under which the items of the feed at that URL are posted. It gives away no secret in the URL.
func FeedAuthor(feedURL string) string { return "feed:" + fingerprint(feedURL) }

func newFeedReader(feed *gofeed.Feed, fetchedFrom string, u *unfolded) *feedReader {
	r := &feedReader{Feed: feed, uses: map[string]int{}, unfolded: u}
	if u, err := url.Parse(cmp.Or(fetchedFrom, feed.FeedLink)); err == nil && u.Host != "" {
		r.base = &url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}
	}
	if site, err := url.Parse(resolve(r.base, feed.Link)); err == nil && site.Host != "" {
		r.base = site
	}
	r.author = post.Author{
		ID:   FeedAuthor(cmp.Or(fetchedFrom, feed.FeedLink, feed.Link+" "+feed.Title)),
		Name: cmp.Or(names(feed.Authors), oneLine(feed.Title)), Bio: oneLine(feed.Description),
	}
	if r.base != nil {
		r.author.Handle = strings.TrimPrefix(r.base.Hostname(), "www.")
	}
	if feed.Image != nil {
		r.author.AvatarURL = resolve(r.base, feed.Image.URL)
	}
	// Every item repeats these, so they must not be long.
	for _, text := range []*string{&r.author.Name, &r.author.Bio} {
		*text = strings.ToValidUTF8((*text)[:min(len(*text), maxRepeatedBytes)], "")
	}
	for _, text := range []*string{&r.author.Handle, &r.author.AvatarURL, &feed.Language} {
		if len(*text) > maxRepeatedBytes {
			*text = ""
		}
	}
	for _, item := range feed.Items {
		r.uses[itemKey(item)]++
	}
	return r
}

// itemKey decodes a guid, as feeds spell the same one with "&#038;" and "&amp;" by turns.
func itemKey(item *gofeed.Item) string {
	return html.UnescapeString(strings.TrimSpace(cmp.Or(item.GUID, item.Link)))
}

func names(people []*gofeed.Person) string {
	var all []string
	for _, person := range people {
		if person != nil && strings.TrimSpace(person.Name) != "" {
			all = append(all, oneLine(person.Name))
		}
	}
	return strings.Join(all, ", ")
}

func oneLine(text string) string {
	if markup.MatchString(text) {
		text = plainText(text)
	}
	line := make([]byte, 0, len(text)+1)
	for word := range strings.FieldsSeq(text) {
		line = append(append(line, word...), ' ')
	}
	return string(bytes.TrimSuffix(line, []byte(" ")))
}

func (r *feedReader) post(item *gofeed.Item, isText bool) *post.Post {
	p := &post.Post{
		Author: r.author,
		Title:  oneLine(item.Title),
		URL:    r.unfolded.link(r.base, item.Link),
		Langs:  languages(r.Language),
	}
	p.Author.Name = cmp.Or(names(item.Authors), p.Author.Name)
	if p.URL == "" {
		p.URL = resolve(nil, item.GUID)
	}
	base := r.base
	if u, err := url.Parse(p.URL); err == nil && u.Host != "" {
		base = u
	}
	body := page{text: strings.TrimSpace(cmp.Or(strings.TrimSpace(item.Content), item.Description))}
	if !isText && markup.MatchString(body.text) {
		body = readHTML(body.text, base, false, r.unfolded)
	}
	p.Text = body.text

	key := itemKey(item)
	if key == "" || r.uses[key] > 1 {
		key = fingerprint(key, item.Link, cmp.Or(p.Title, p.Text), item.Published)
	}
	p.ID = r.author.ID + ":" + fingerprint(key)
	if t := cmp.Or(item.PublishedParsed, item.UpdatedParsed); t != nil {
		p.CreatedAt = instant(t.UTC().Format(time.RFC3339Nano))
	}
	if t := item.UpdatedParsed; t != nil && t.After(p.CreatedAt) {
		p.Version = EditVersion(*t)
	}

	for _, link := range slices.Concat([]string{p.URL}, item.Links) {
		p.Links = append(p.Links, post.Link{URL: r.unfolded.link(r.base, link)})
	}
	for _, link := range body.links {
		p.Links = append(p.Links, post.Link{URL: link.url})
	}
	// The text of an anchor may be a URL that is cut short, so only a text without anchors is searched.
	found := r.unfolded.find(p.Text)
	if len(body.links) == 0 {
		for _, link := range found.URLs {
			p.Links = append(p.Links, post.Link{URL: link})
		}
	}
	for _, category := range item.Categories {
		p.Hashtags = append(p.Hashtags, strings.TrimPrefix(oneLine(category), "#"))
	}
	p.Hashtags = append(p.Hashtags, found.Hashtags...)
	for _, enclosure := range item.Enclosures {
		if link := r.unfolded.link(base, enclosure.URL); link != "" {
			kind, _, _ := strings.Cut(enclosure.Type, "/")
			p.Media = append(p.Media, post.Media{Type: kind, URL: link})
		}
	}
	p.Media = append(p.Media, body.images...)
	if item.Image != nil && len(body.images) == 0 {
		p.Media = append(p.Media, post.Media{Type: "image", URL: r.unfolded.link(base, item.Image.URL)})
	}
	p.Media = distinct(p.Media, func(m post.Media) string { return m.URL })
	return tidy(p)
}
