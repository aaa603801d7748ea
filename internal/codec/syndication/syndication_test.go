package syndication_test

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"io"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/mmcdole/gofeed"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/net/html"

	"github.com/millrace/millrace/internal/codec/syndication"
	"github.com/millrace/millrace/post"
)

var noon = time.Date(2026, 1, 31, 12, 0, 0, 0, time.FixedZone("", 3600))

// readBack writes posts in each format, and checks what gofeed makes of them.
func readBack(t *testing.T, posts []post.Post, check func(t *testing.T, feed *gofeed.Feed, raw string)) {
	for _, format := range []string{"atom", "rss", "jsonfeed"} {
		t.Run(format, func(t *testing.T) {
			var out bytes.Buffer
			require.NoError(t, syndication.Write(&out, format, &syndication.Feed{
				ID: "group:42", Title: "Otters & co", SelfURL: "https://feeds.example/f?a=1&b=2",
				NextURL: "https://feeds.example/older", Posts: posts,
			}))
			raw := out.String()
			// gofeed forgives what is not well-formed, so ask a strict parser too.
			if format == "jsonfeed" {
				require.True(t, json.Valid(out.Bytes()))
			} else {
				require.NoError(t, xml.Unmarshal(out.Bytes(), new(struct{})))
			}
			feed, err := gofeed.NewParser().Parse(&out)
			require.NoError(t, err)
			mediaType, ok := syndication.ContentType(format)
			assert.True(t, ok)
			assert.Contains(t, mediaType, feed.FeedType)
			require.Len(t, feed.Items, len(posts))
			check(t, feed, raw)
		})
	}
}

// render returns the text that a browser would show of an item, and the elements around it.
func render(item *gofeed.Item) (text string, elements []string) {
	tokens := html.NewTokenizer(strings.NewReader(item.Content + item.Description))
	for tokens.Next() != html.ErrorToken {
		switch token := tokens.Token(); token.Type {
		case html.TextToken:
			text += token.Data
		case html.StartTagToken:
			elements = append(elements, token.Data)
		}
	}
	return text, elements
}

func TestAPostIsReadBack(t *testing.T) {
	readBack(t, []post.Post{{
		ID: "p 1", Author: post.Author{ID: "ada", Name: "Ada"}, Text: "An #otter\nhttps://zoo.example/a", CreatedAt: noon, Lang: "pt_br",
		URL: "https://app.example/p?q=é 1", Media: []post.Media{{Type: "image", URL: "https://app.example/o.png", Alt: "otter"}},
	}}, func(t *testing.T, feed *gofeed.Feed, raw string) {
		assert.Equal(t, "Otters & co", feed.Title)
		assert.Equal(t, "https://feeds.example/f?a=1&b=2", feed.FeedLink)
		assert.Contains(t, raw, `"https://feeds.example/older"`)
		assert.Contains(t, raw, "pt-BR")
		assert.True(t, feed.FeedType == "json" || noon.Equal(*feed.UpdatedParsed))
		item := feed.Items[0]
		assert.Equal(t, "urn:millrace:post:p%201", item.GUID)
		assert.Equal(t, "An #otter https://zoo.example/a", item.Title)
		assert.Equal(t, "Ada", item.Authors[0].Name)
		assert.True(t, noon.Equal(*item.PublishedParsed))
		assert.Equal(t, "https://app.example/p?q=%C3%A9%201", item.Link)
		assert.Equal(t, []string{"otter"}, item.Categories)
		assert.Equal(t, "https://app.example/o.png", item.Enclosures[0].URL)
		assert.Equal(t, "image/png", item.Enclosures[0].Type)
		_, elements := render(item)
		assert.Equal(t, []string{"p", "br", "p", "img", "p", "a"}, elements)
	})
}

func TestUsersTextStaysText(t *testing.T) {
	const text = `<script>alert("&amp;")</script> ]]> <3`
	readBack(t, []post.Post{
		{
			ID: "</id>", Author: post.Author{ID: "a"}, Text: text, URL: "javascript:alert(1)", Lang: `"`,
			Links: []post.Link{{URL: "JavaScript:alert(1)"}}, Media: []post.Media{{URL: "data:text/html,x"}},
		},
		{ID: "b", Author: post.Author{ID: "\x0b"}, Text: "a\x00\x1b\uffff\xffz"},
		{ID: "c", Media: []post.Media{{Type: "image", URL: `https://h.example/?"><b>`, Alt: `"><b>`}}},
	}, func(t *testing.T, feed *gofeed.Feed, raw string) {
		shown, elements := render(feed.Items[0])
		assert.Equal(t, text, shown)
		assert.Equal(t, []string{"p"}, elements)
		assert.NotContains(t, strings.ToLower(raw), "javascript:")
		assert.NotContains(t, raw, "data:")
		if feed.FeedType == "rss" {
			assert.NotContains(t, feed.Items[0].Title, "<script")
			assert.Contains(t, feed.Items[0].Title, "<3")
		} else {
			assert.Equal(t, text, feed.Items[0].Title)
		}
		assert.Regexp(t, "^a.{4}z$", feed.Items[1].Title)
		_, elements = render(feed.Items[2])
		assert.Equal(t, []string{"p", "img"}, elements)
	})
}

func TestIDsAreDistinctIRIs(t *testing.T) {
	want := [][2]string{
		{"https://m.example/users/a/statuses/1", "https://m.example/users/a/statuses/1"},
		{"twitter:123", "twitter:123"},
		{"at://did:plc:a/app.bsky.feed.post/3k", "urn:millrace:post:at%3A%2F%2Fdid%3Aplc%3Aa%2Fapp.bsky.feed.post%2F3k"},
		{"javascript:x", "urn:millrace:post:javascript%3Ax"},
		{"1", "urn:millrace:post:1"},
		{"urn:millrace:post:1", "urn:millrace:post:urn%3Amillrace%3Apost%3A1"},
		{"é+%", "urn:millrace:post:%C3%A9%2B%25"},
	}
	var posts []post.Post
	for _, pair := range want {
		posts = append(posts, post.Post{ID: pair[0]})
	}
	readBack(t, posts, func(t *testing.T, feed *gofeed.Feed, _ string) {
		for i, item := range feed.Items {
			assert.Equal(t, want[i][1], item.GUID)
			u, err := url.Parse(item.GUID)
			require.NoError(t, err)
			assert.True(t, u.IsAbs())
		}
	})
}

func TestTitles(t *testing.T) {
	ada := post.Author{ID: "ada"}
	family := "👩‍👩‍👧"
	var posts []post.Post
	var titles []string
	for title, p := range map[string]post.Post{
		"Its own": {Title: "Its\nown", Text: "more"},
		strings.Repeat("otter ", 12) + "otter…": {Text: strings.Repeat("otter ", 40)},
		strings.Repeat(family, 80) + "…":        {Text: strings.Repeat(family, 81)},
		"Spoilers":                              {ContentWarning: "Spoilers", Text: "the otter did it"},
		"Reposted ada: hello":                   {RepostOf: &post.Ref{ID: "o", Post: &post.Post{Author: ada, Text: "hello"}}},
		"Reposted o":                            {RepostOf: &post.Ref{ID: "o"}},
		"A post by ada":                         {Author: ada},
	} {
		posts = append(posts, p)
		titles = append(titles, title)
	}
	readBack(t, posts, func(t *testing.T, feed *gofeed.Feed, _ string) {
		for i, item := range feed.Items {
			assert.Equal(t, titles[i], item.Title)
		}
	})
}

func TestAnEmptyFeedIsValid(t *testing.T) {
	readBack(t, nil, func(t *testing.T, feed *gofeed.Feed, raw string) {
		assert.Equal(t, "Otters & co", feed.Title)
		assert.NotContains(t, raw, "null")
	})
}

func TestAnUnknownFormatIsRefused(t *testing.T) {
	_, ok := syndication.ContentType("opml")
	assert.False(t, ok)
	require.ErrorContains(t, syndication.Write(io.Discard, "opml", &syndication.Feed{}), "opml")
}

func FuzzWrite(f *testing.F) {
	f.Add("id", "A <b>title</b>", "Text ]]> \x01 https://zoo.example/a?b&c\n\nmore", "javascript:x()")
	f.Fuzz(func(t *testing.T, id, title, text, link string) {
		p := post.Post{ID: id, Title: title, Text: text, URL: link, Author: post.Author{ID: id, Name: title, AvatarURL: link}, CreatedAt: noon,
			Links: []post.Link{{URL: link}}, Media: []post.Media{{Type: "image", URL: link, Alt: title}}, Hashtags: []string{title}}
		for _, format := range []string{"atom", "rss", "jsonfeed"} {
			var out bytes.Buffer
			require.NoError(t, syndication.Write(&out, format,
				&syndication.Feed{ID: id, Title: title, SelfURL: "https://feeds.example/f", Posts: []post.Post{p}}))
			if format == "jsonfeed" {
				require.True(t, json.Valid(out.Bytes()))
			} else {
				require.NoError(t, xml.Unmarshal(out.Bytes(), new(struct{})))
			}
		}
	})
}
