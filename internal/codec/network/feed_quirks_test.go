package network_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/codec/network"
	"github.com/millrace/millrace/internal/codec/recordio"
	"github.com/millrace/millrace/post"
)

func rssItem(inside string) string {
	return `<?xml version="1.0" encoding="UTF-8"?>` + "\n" + `<rss xmlns:media="http://search.yahoo.com/mrss/"><channel>` +
		"\n<title>River</title><item><guid>1</guid>" + inside + "</item></channel></rss>"
}

func atomEntry(inside string) string {
	return `<feed xmlns="http://www.w3.org/2005/Atom" xmlns:media="http://search.yahoo.com/mrss/"><title>River</title>` +
		`<entry><id>urn:1</id><title>Clip</title>` + inside + `</entry></feed>`
}

func TestMediaRSS(t *testing.T) {
	video := onePost(t, atomEntry(`<media:group><media:content url="https://v.example/1" type="application/x-shockwave-flash"/>
		<media:thumbnail url="https://v.example/1.jpg"/><media:description>An otter`+"\n"+`swims #wild</media:description></media:group>`))
	assert.Equal(t, "An otter\nswims #wild", video.Text)
	assert.Equal(t, []string{"wild"}, video.Hashtags)
	assert.Equal(t, []post.Media{{Type: "image", URL: "https://v.example/1.jpg"}}, video.Media)

	status := onePost(t, rssItem(`<description>Look</description><media:content url="https://v.example/1.mp4" medium="video">
		<media:description>A splash</media:description><media:thumbnail url="https://v.example/1.jpg"/></media:content>`))
	assert.Equal(t, "Look", status.Text)
	assert.Equal(t, []post.Media{
		{Type: "video", URL: "https://v.example/1.mp4", Alt: "A splash"}, {Type: "image", URL: "https://v.example/1.jpg"},
	}, status.Media)
}

func TestADateInDoubtIsReported(t *testing.T) {
	for date, want := range map[string]struct{ time, notice string }{
		"Mon, 04 Mar 2024 10:00:00 JST": {"2024-03-04T01:00:00Z", ""},
		"2018-01-06T08:00":              {"2018-01-06T08:00:00Z", ""},
		"Mon, 04 Mar 2024 10:00:00 IST": {"2024-03-04T04:30:00Z", "several zones are called IST"},
		"Mon, 04 Mar 2024 10:00:00 XYZ": {"2024-03-04T10:00:00Z", "the zone XYZ is unknown"},
		"04/03/2024":                    {"0001-01-01T00:00:00Z", "either way round"},
		"last week":                     {"0001-01-01T00:00:00Z", `item "Clip": the date "last week" was left out`},
	} {
		for _, feed := range []string{
			rssItem("<title>Clip</title><pubDate>" + date + "</pubDate>"), atomEntry("<updated>" + date + "</updated>"),
			`{"version":"https://jsonfeed.org/version/1","items":[{"id":"1","title":"Clip","date_published":"` + date + `"}]}`,
		} {
			e := read(t, feed)[0]
			require.NoError(t, e.Err)
			assert.Equal(t, want.time, e.Post.CreatedAt.Format(time.RFC3339), feed)
			assert.Contains(t, e.Notice, want.notice, feed)
			assert.Equal(t, want.notice == "", e.Notice == "", feed)
		}
	}
}

func TestMarkupIsNotText(t *testing.T) {
	const frame = `&lt;iframe src="https://v.example/e/1" width="320" /&gt;`
	assert.Empty(t, onePost(t, atomEntry(`<content type="html">`+frame+`</content>`)).Text)
	assert.Empty(t, onePost(t, rssItem(`<title>t</title><description>`+frame+`</description>`)).Text)
	assert.Equal(t, "bold", onePost(t, atomEntry(`<content type="html">&lt;b&gt;bold</content>`)).Text)
	author := `<title>t</title><author><name>Ada Lane</name><title>Keeper</title><email>a@b.example</email></author>`
	assert.Equal(t, "Ada Lane", onePost(t, rssItem(author)).Author.Name)
}

func TestOneBadCharacterDoesNotCostTheFeed(t *testing.T) {
	for title, want := range map[string]string{
		"Otter&#8; news": "Otter news", "Otter&#x1F;&#0;\uffff\x08 news": "Otter news", "Caf\xe9 news": "Caf\ufffd news",
		"1 < 2 ]]> <3": "1 < 2 ]]> <3", "<![CDATA[1 < 2]]>": "1 < 2", "A & B&#x110000;": "A & B",
	} {
		assert.Equal(t, want, onePost(t, rssItem("<title>"+title+"</title>")).Title)
	}
	assert.Contains(t, read(t, rssItem("<title>Caf\xe9</title>"))[0].Notice, "encoding")
	assert.Equal(t, "t", onePost(t, strings.Replace(rssItem("<title>t</title>"), "<?xml", "<?phpxml", 1)).Title)
}

func TestTheByteOrderMarkWinsThenHTTPThenTheDeclaration(t *testing.T) {
	declaring := func(encoding, title string) string {
		return strings.Replace(rssItem("<title>"+title+"</title>"), "UTF-8", encoding, 1)
	}
	for _, c := range []struct{ feed, contentType, want string }{
		{declaring("UTF-8", "\xcb\xae\xcc\xa1"), "text/xml; charset=gbk", "水獭"},
		{declaring("ISO-8859-1", "Café"), `application/rss+xml; charset="UTF-8"`, "Café"},
		{declaring("ISO-8859-1", "Caf\xe9"), "text/xml; charset=none", "Café"},
		{"\ufeff" + declaring("KOI8-R", "Café"), "text/xml; charset=gbk", "Café"},
		{`{"items":[{"id":"1","title":"Café"}]}`, "application/json; charset=iso-8859-1", "Café"},
	} {
		records, err := recordio.NewPostReader(strings.NewReader(c.feed), true, nil)
		require.NoError(t, err)
		records.SetContentType(c.contentType)
		record, err := records.Next()
		require.NoError(t, err)
		e := (&network.Decoder{Format: network.Feed}).Decode(record)[0]
		require.NoError(t, e.Err)
		assert.Equal(t, c.want, e.Post.Title)
	}
	assert.ErrorContains(t, read(t, declaring("klingon", "t"))[0].Err, `the encoding "klingon" is unknown`)
}

func FuzzFeed(f *testing.F) {
	f.Add("a &#8; < ]]> <![CDATA[b]]> <!-- c -->")
	f.Fuzz(func(t *testing.T, text string) {
		events := read(t, rssItem("<title>t</title><description>"+text+"</description>"))
		if !strings.ContainsAny(text, "<") {
			require.NoError(t, events[0].Err)
		}
	})
}
