package network_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/millrace/millrace/internal/codec/network"
	"github.com/millrace/millrace/post"
)

const rss = `<?xml version="1.0" encoding="UTF-8"?>
<rss version="2.0" xmlns:content="http://purl.org/rss/1.0/modules/content/" xmlns:dc="http://purl.org/dc/elements/1.1/"><channel>
<title>Zoo</title><link>https://www.zoo.example/</link><language>fr</language>
<item><title> Café &amp; loutres </title><link>/a</link><guid isPermaLink="false">?p=1&amp;#038;x</guid><dc:creator>Ada</dc:creator>
<pubDate>Fri, 2 Jan 2026 04:04:05 +0100</pubDate><category>River life</category><description>short</description>
<content:encoded><![CDATA[<p>One
 <b>two</b>.<script>x()</script></p><iframe src="x"/><ul><li><a href="b?c=1&amp;d">three</a><li>four</ul><img src="/i.png" alt="splash"><img src="/t.gif" width="1"><a href="javascript:x()"></a>]]></content:encoded>
<enclosure url="https://zoo.example/a.mp3" type="audio/mpeg"/></item>
<item><title>No guid</title><description>1 &lt; 2</description></item>
<item><title>Same guid</title><guid>g</guid></item><item><title>Same guid again</title><guid>g</guid></item>
</channel></rss>`

const atom = `<feed xmlns="http://www.w3.org/2005/Atom" xml:base="https://zoo.example/blog/"><title>Zoo</title><author><name>Bob</name></author>
<entry><id>tag:1</id><title type="html">A &amp;lt;b&amp;gt; tag</title><link rel="edit" href="e"/><link href="one"/>
<published>2026-01-02T03:04:05Z</published><updated>2026-01-03T03:04:05Z</updated>
<content type="xhtml"><div xmlns="http://www.w3.org/1999/xhtml"><p>Hello <a href="two">there</a></p></div></content></entry></feed>`

const jsonItem = `{"id":7,"url":"https://zoo.example/7","content_text":"use <b></b> at https://b.example/x","authors":[{"name":"Cy"}]}`
const jsonFeed = `{"author":{"name":"Old"},"title":"Zoo","items":[` + jsonItem + `],"version":"https://jsonfeed.org/version/1.1"}`

func TestAnRSSFeed(t *testing.T) {
	events := read(t, rss)
	require.Len(t, events, 4)
	p := *events[0].Post
	assert.True(t, strings.HasPrefix(p.ID, p.Author.ID+":"))
	p.ID, p.Author.ID = "", ""
	assert.JSONEq(t, `{"id":"","author":{"id":"","handle":"zoo.example","name":"Ada"},"title":"Café & loutres","text":"One two.\n\nthree\nfour","url":"https://www.zoo.example/a",
		"created_at":"2026-01-02T03:04:05Z","langs":["fr"],"hashtags":["River life"],"links":[{"url":"https://www.zoo.example/a"},{"url":"https://www.zoo.example/b?c=1&d"}],
		"media":[{"type":"audio","url":"https://zoo.example/a.mp3"},{"type":"image","url":"https://www.zoo.example/i.png","alt":"splash"}]}`, encode(t, &p))
	assertMatches(t, events[0].Post, "from:zoo.example", "loutres", "from:\""+events[0].Post.Author.ID+`"`)
	assert.Equal(t, "1 < 2", events[1].Post.Text)
	assert.Equal(t, "Zoo", events[1].Post.Author.Name)
	assert.Empty(t, events[0].Original)
}

func TestAnItemsIDIsItsOwnAndLasts(t *testing.T) {
	ids := summary(read(t, rss))
	assert.NotEqual(t, ids[2], ids[3])
	assert.Equal(t, ids, summary(read(t, strings.NewReplacer("&amp;#038;", "&amp;", "One", "Won").Replace(rss))))
	for _, id := range summary(read(t, strings.Replace(rss, "www.zoo", "other", 1))) {
		assert.NotContains(t, ids, id)
	}
}

func TestAFeedInAnyEncoding(t *testing.T) {
	latin, err := charmap.ISO8859_1.NewEncoder().String(strings.Replace(rss, "UTF-8", "ISO-8859-1", 1))
	require.NoError(t, err)
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.Replace(rss, "UTF-8", "UTF-16", 1))
	require.NoError(t, err)
	for _, file := range []string{latin, wide, "\ufeff\r\n" + strings.ReplaceAll(rss, "\n", "\r\n")} {
		assert.Equal(t, read(t, rss), read(t, file))
	}
}

func TestAnAtomFeed(t *testing.T) {
	p := onePost(t, atom)
	assert.Equal(t, []string{"A <b> tag", "Hello there", "Bob"}, []string{p.Title, p.Text, p.Author.Name})
	assert.Equal(t, []post.Link{{URL: "https://zoo.example/blog/one"}, {URL: "https://zoo.example/blog/two"}}, p.Links)
	assert.Equal(t, network.EditVersion(p.CreatedAt.AddDate(0, 0, 1)), p.Version)
}

func TestAJSONFeed(t *testing.T) {
	p := onePost(t, jsonFeed)
	assert.Equal(t, []string{"use <b></b> at https://b.example/x", "Cy"}, []string{p.Text, p.Author.Name})
	assert.Equal(t, []post.Link{{URL: "https://zoo.example/7"}, {URL: "https://b.example/x"}}, p.Links)
	assert.Equal(t, jsonItem, string(read(t, jsonFeed)[0].Original)) //nolint:testifylint // the exact bytes matter
}

func TestOPML(t *testing.T) {
	feeds, err := network.ReadOPML([]byte(`<opml><body><outline text="Folder">` + "\n" +
		`<outline text="A & B" xmlURL=" https://a.example/?a=1&amp;b "/></outline><outline text="Note"/></body></opml>`))
	require.NoError(t, err)
	assert.Equal(t, []network.Subscription{{Title: "A & B", URL: "https://a.example/?a=1&b", Line: 2}}, feeds)
	_, err = network.ReadOPML([]byte(rss))
	assert.ErrorContains(t, err, "not OPML")
}
