package network_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/internal/codec/network"
	"github.com/millrace/millrace/internal/codec/syndication"
	"github.com/millrace/millrace/post"
)

func TestNoticesSayWhyAndHowFar(t *testing.T) {
	for line, want := range map[string]network.Event{
		`{"user_unprotect":{"id":7}}`:                   {Kind: network.UserUnhidden, Reason: network.Protected},
		`{"data":{"user_suspend":{"user":{"id":"7"}}}}`: {Kind: network.UserHidden, Reason: network.Suspended},
		`{"user_delete":{"id":7}}`:                      {Kind: network.UserHidden, Reason: network.Deactivated},
		`{"status_withheld":{"id":7,"user_id":1,"withheld_in_countries":["DE","ar"]}}`: {
			Kind: network.Hidden, Reason: network.Withheld, Countries: []string{"DE", "AR"}},
		`{"data":{"withheld":{"tweet":{"id":"7","author_id":"1"},"withheld_in_countries":["XY"]}}}`: {
			Kind: network.Hidden, Reason: network.Withheld, Countries: []string{"XY"}},
		`{"user_withheld":{"id":7}}`: {Kind: network.UserHidden, Reason: network.Withheld, Countries: []string{"XX"}},
		`{"scrub_geo":{"user_id":7,"up_to_status_id":9,"up_to_status_id_str":"9"}}`: {Kind: network.UserGeoScrubbed, UpTo: 9},
		`{"data":{"scrub_geo":{"user":{"id":"7"},"up_to_tweet_id":"9"}}}`:           {Kind: network.UserGeoScrubbed, UpTo: 9},
		`{"scrub_geo":{"user_id":7}}`:                                               {Kind: network.UserGeoScrubbed, UpTo: math.MaxInt64},
		`{"verb":"scrub_geo","actor":{"id":"id:twitter.com:7"},"target":{"up_to_id":"tag:search.twitter.com,2005:9"}}`: {
			Kind: network.UserGeoScrubbed, UpTo: 9},
	} {
		got := read(t, line)[0]
		assert.Equal(t, "twitter:7", got.ID, line)
		assert.Equal(t, want, network.Event{Kind: got.Kind, Reason: got.Reason, Countries: got.Countries, UpTo: got.UpTo}, line)
	}
}

func TestABatchResultIsToldByItsNumberAndDate(t *testing.T) {
	for _, c := range []struct {
		id, date string
		want     network.Subject
	}{
		{"1170025343920402432", "2019-09-06T17:25:54.667Z", network.SnowflakeSubject},
		{"1482680858", "2013-06-04T17:25:51.000Z", network.LikelyUser},
		{"1482680858", "2009-04-09T10:00:00.000Z", network.LikelyPost},
		{"30000000", "2009-04-09T10:00:00.000Z", network.LikelyUser},
		{"20", "2006-03-21T20:50:14.000Z", network.UnknownSubject},
		{"20", "", network.UnknownSubject},
	} {
		line := fmt.Sprintf(`{"id":%q,"action":"delete","created_at":%q,"reason":"suspended"}`, c.id, c.date)
		assert.Equal(t, c.want, read(t, line)[0].Batch.Subject, line)
		assert.Equal(t, network.UserSubject, decodeAll(t, network.XUsers, strings.NewReader(line))[0].Batch.Subject)
	}
}

func TestWhatIsNotPublicIsSkippedOrLeftOut(t *testing.T) {
	const (
		protected = `{"id_str":"1","text":"heron","user":{"id_str":"7","screen_name":"ada","protected":true}}`
		byBob     = `{"id_str":"2","text":"look","user":{"id_str":"8","screen_name":"bob","protected":false},`
		includes  = `"includes":{"users":[{"id":"7","protected":true}],"tweets":[{"id":"1","author_id":"7","text":"heron"}]}}`
		localOnly = `{"id":"1","uri":"https://a.example/1","account":{"acct":"ada"},"content":"heron","local_only":true}`
		toot      = `{"id":"2","uri":"https://a.example/2","account":{"acct":"bob"},"local_only":false,`
	)
	for _, line := range []string{
		protected,
		byBob + `"retweeted_status":` + protected + `}`,
		`{"data":{"id":"1","author_id":"7","text":"heron"},` + includes,
		`{"id":"1","text":"heron","author_id":"7","author":{"id":"7","protected":true},"public_metrics":{}}`,
		localOnly,
		toot + `"reblog":` + localOnly + `}`,
	} {
		assert.Equal(t, []string{"skipped"}, summary(read(t, line)), line)
	}
	for _, line := range []string{
		byBob + `"quoted_status":` + protected + `}`,
		`{"data":{"id":"2","author_id":"8","text":"look","referenced_tweets":[{"type":"replied_to","id":"1"}]},` + includes,
		toot + `"quote":{"state":"accepted","quoted_status":` + localOnly + `}}`,
	} {
		assert.NotContains(t, encode(t, onePost(t, line)), "heron", line)
		assert.Empty(t, read(t, line)[0].Original, line)
	}
}

func TestLabelsAndBotsOfEachNetwork(t *testing.T) {
	sensitive := []string{post.LabelSensitive}
	tweet := `{"id_str":"1","text":"a","user":{"id":7,"screen_name":"ada"},"possibly_sensitive":true}`
	for _, c := range []struct {
		line   string
		labels []string
		bot    bool
	}{
		{tweet, sensitive, false},
		{`{"id_str":"2","text":"RT","user":{"id":8,"screen_name":"bob"},"retweeted_status":` + tweet + `}`, sensitive, false},
		{`{"data":{"id":"1","text":"a","possibly_sensitive":true}}`, sensitive, false},
		{`{"data":{"id":"1","text":"a","possibly_sensitive":false,"labels":{}}}`, nil, false},
		{`{"id":"1","uri":"a:1","sensitive":true,"account":{"acct":"ada","bot":true}}`, sensitive, true},
		{strings.Replace(jetstreamPost, `"tags"`, `"labels":{"values":[{"val":"porn"},{"val":"bot"}]},"tags"`, 1),
			[]string{"porn", "bot"}, true},
		{strings.Replace(jetstreamPost, `"tags"`, `"labels":[1],"tags"`, 1), nil, false},
		{`{"author":{"id":"a","bot":true},"text":"a","labels":[" Nudity",{"val":"!warn"},7,"nudity"]}`,
			[]string{"nudity", "!warn"}, true},
	} {
		p := onePost(t, c.line)
		assert.Equal(t, c.labels, p.Labels, c.line)
		assert.Equal(t, c.labels != nil, p.Sensitive(), c.line)
		assert.Equal(t, c.bot, p.Author.Bot, c.line)
	}
}

func TestEachStageOfAQuoteIsALaterVersion(t *testing.T) {
	for _, editedAt := range []string{"null", `"2026-01-02T04:00:00Z"`} {
		version := 1
		for _, state := range []string{"pending", "accepted", "revoked"} {
			changed := strings.NewReplacer("accepted", state, `"edited_at":null`, `"edited_at":`+editedAt).Replace(status)
			p := onePost(t, `{"event":"status.update","payload":`+changed+`}`)
			assert.Greater(t, p.Version, version, state)
			version = p.Version
		}
	}
}

func TestBlueskysVideosAndCashtags(t *testing.T) {
	p := onePost(t, `{"did":"did:plc:a","time_us":1,"kind":"commit","commit":{"operation":"create",`+
		`"collection":"app.bsky.feed.post","rkey":"k","record":{"text":"$otr #otters","facets":[{"features":[`+
		`{"$type":"app.bsky.richtext.facet#tag","tag":"$OTR"},{"$type":"app.bsky.richtext.facet#tag","tag":"otters"}]}],`+
		`"embed":{"$type":"app.bsky.embed.video","video":{"$type":"blob","ref":{"$link":"bafy"}}}}}}`)
	new(native.Encoder).Complete(p)
	assert.Equal(t, []string{"otters"}, p.Hashtags)
	assert.Equal(t, []string{"OTR"}, p.Cashtags)
	require.Len(t, p.Media, 1)
	assert.Equal(t, "https://video.bsky.app/watch/did%3Aplc%3Aa/bafy/playlist.m3u8", p.Media[0].URL)
}

func TestLabelsAreReadFromFeeds(t *testing.T) {
	written := post.Post{
		ID: "a", Text: "a", Hashtags: []string{"bot"}, Labels: []string{"nudity"}, Author: post.Author{ID: "ada", Bot: true},
	}
	for _, format := range []string{"atom", "rss", "jsonfeed"} {
		var feed strings.Builder
		require.NoError(t, syndication.Write(&feed, format, &syndication.Feed{ID: "f", Posts: []post.Post{written}}))
		p := onePost(t, feed.String())
		assert.Equal(t, written.Labels, p.Labels, format)
		assert.Equal(t, written.Hashtags, p.Hashtags, format)
		assert.True(t, p.Author.Bot, format)
	}
	for rating, want := range map[string]bool{"adult": true, "nonadult": false} {
		p := onePost(t, `<rss xmlns:media="http://search.yahoo.com/mrss/"><channel><item><title>a</title>`+
			`<media:content url="https://img.example/a" medium="image"><media:rating scheme="urn:simple">`+rating+
			`</media:rating></media:content></item></channel></rss>`)
		assert.Equal(t, want, p.Sensitive(), rating)
	}
}
