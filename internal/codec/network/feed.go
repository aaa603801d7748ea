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

	"github.com/go-json-experiment/json/jsontext"
	"github.com/mmcdole/gofeed"

	"github.com/millrace/millrace/post"
)

var (
	// markup tells HTML from plain text, as RSS does not say which it has. It finds an end tag, a tag that needs none, a
	// tag with an attribute, or a character reference.
	markup = regexp.MustCompile(`(?i)</[a-z][\w:]*\s*>|<(p|br|hr|img|li)\b[^<>]*>|` +
		`<[a-z][\w:]*(\s+[\w:-]+=["'][^<>]*|\s*/)>|&(#\d+|#x[0-9a-f]+|[a-z]+\d*);`)
	opmlStart = regexp.MustCompile(`(?i)<opml\b`)
)

// maxRepeatedBytes limits a value of the feed that is copied into each of its items or links.
const maxRepeatedBytes = 4 << 10

// feedReader turns the items of one document into posts.
type feedReader struct {
	*gofeed.Feed
	author post.Author
	base   *url.URL
	// uses counts the items that share a guid or a link.
	uses   map[string]int
	budget *memoryBudget
}

// feed reads RSS, Atom or JSON Feed in UTF-8.
func (d *Decoder) feed(data []byte) error {
	data = bytes.TrimSpace(data)
	var originals []jsontext.Value
	var err error
	if bytes.HasPrefix(data, []byte("{")) {
		originals, err = jsonFeedItems(data, maxPosts-len(d.events))
	} else {
		data = repairXML(data)
		err = checkXML(data)
	}
	if err != nil {
		return err
	}

	parser := gofeed.NewParser()
	parser.KeepOriginalFeed = true
	feed, err := parser.Parse(bytes.NewReader(data))
	switch {
	case errors.Is(err, gofeed.ErrFeedTypeNotDetected) && opmlStart.Match(data):
		return errors.New("this is OPML, a list of feeds; subscribe to them with: millrace sources import")
	case errors.Is(err, gofeed.ErrFeedTypeNotDetected):
		return errors.New("this is not RSS, Atom or JSON Feed")
	case err != nil:
		return err
	}

	r := newFeedReader(feed, d.FeedURL, &d.budget)
	for i := range feed.Items {
		e := r.event(i)
		if e.HasPost() && len(originals) == len(feed.Items) {
			e.Original = originals[i]
			readJSONFeedLabels(originals[i], e.Post)
		}
		d.emit(e)
	}
	return nil
}

// jsonFeedItems checks the items of a JSON Feed, and returns them as they were written.
func jsonFeedItems(data []byte, most int) ([]jsontext.Value, error) {
	var feed struct {
		Items []jsontext.Value `json:"items"`
	}
	err := unmarshal(data, &feed)
	switch {
	case err != nil:
		return nil, err
	case feed.Items == nil:
		return nil, errors.New(`"items" is missing`)
	case len(feed.Items) > most:
		return nil, tooManyPosts()
	case slices.ContainsFunc(feed.Items, func(item jsontext.Value) bool { return item.Kind() != '{' }):
		return nil, errors.New(`"items" must be a list of objects`)
	}
	return feed.Items, nil
}

// fingerprint is long enough that no feed can be made to share an id with another.
func fingerprint(parts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return hex.EncodeToString(sum[:10])
}

// FeedAuthor returns the id under which the items of the feed at that URL are posted. It gives away no secret in the URL.
func FeedAuthor(feedURL string) string { return "feed:" + fingerprint(feedURL) }

func newFeedReader(feed *gofeed.Feed, fetchedFrom string, budget *memoryBudget) *feedReader {
	r := &feedReader{Feed: feed, uses: map[string]int{}, budget: budget}
	if u, err := url.Parse(cmp.Or(fetchedFrom, feed.FeedLink)); err == nil && u.Host != "" {
		r.base = &url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}
	}
	if site, err := url.Parse(resolve(r.base, feed.Link)); err == nil && site.Host != "" {
		r.base = site
	}
	r.author = post.Author{
		ID:   FeedAuthor(cmp.Or(fetchedFrom, feed.FeedLink, feed.Link+" "+feed.Title)),
		Name: cmp.Or(names(feed.Authors), oneLine(feed.Title)),
		Bio:  oneLine(feed.Description),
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
		line = append(line, word...)
		line = append(line, ' ')
	}
	return string(bytes.TrimSuffix(line, []byte(" ")))
}
