package network_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/network"
	"github.com/millrace/millrace/internal/codec/recordio"
)

// allocated decodes one record, and counts every byte allocated meanwhile, garbage included. No test here may run in
// parallel.
func allocated(t *testing.T, record string) (events []network.Event, mebibytes uint64) {
	if testing.Short() {
		t.Skip("long, on one goroutine; and the race detector adds allocations")
	}
	var before, after runtime.MemStats
	data := []byte(record)
	runtime.ReadMemStats(&before)
	events = new(network.Decoder).Decode(recordio.Record{Data: data})
	runtime.ReadMemStats(&after)
	return events, (after.TotalAlloc - before.TotalAlloc) >> 20
}

// listing puts count items, with commas between them, in place of the shape's "…".
func listing(shape, item string, count int) string {
	return strings.Replace(shape, "…", strings.Repeat(item+",", count-1)+item, 1)
}

// filled has as many items as fit on a line.
func filled(shape, item string) string {
	return listing(shape, item, (input.MaxLineBytes-len(shape))/(len(item)+1))
}

func inNative(fields string) string { return `{"author":"a","text":"t",` + fields + `}` }
func inTweet(fields string) string {
	return `{"id_str":"1","user":{"id":2},"text":"t",` + fields + `}`
}
func inXPage(fields string) string { return `{"data":{"id":"1","text":"t"},` + fields + `}` }
func inXPost(fields string) string { return `{"data":{"id":"1","text":"t",` + fields + `}}` }
func inGnip(fields string) string {
	return `{"objectType":"activity","id":"a:1","actor":{"id":"a:2"},` + fields + `}`
}
func inBluesky(fields string) string {
	return `{"did":"did:plc:a","time_us":1,"kind":"commit","commit":{"operation":"create","collection":"app.bsky.feed.post","rkey":"k","record":{` + fields + `}}}`
}
func inMastodon(fields string) string {
	return `{"spoiler_text":"","uri":"a:1","account":{"acct":"a"},` + fields + `}`
}
func inJSONFeed(item string) string {
	return `{"version":"https://jsonfeed.org/version/1.1","feed_url":"https://a.example/","items":[{"title":"t",` + item + `}]}`
}

func TestListsOfTinyItemsTakeLittleMemory(t *testing.T) {
	type list struct{ shape, item string }
	check := func(limit string, most int, lists ...list) {
		for _, l := range lists {
			events, size := allocated(t, filled(l.shape, l.item))
			require.Len(t, events, 1, l)
			assert.ErrorContains(t, events[0].Err, limit, l)
			assert.LessOrEqual(t, size, uint64(2*4), "MiB to refuse %v", l)
			events, size = allocated(t, listing(l.shape, l.item, most))
			require.Len(t, events, 1, l)
			assert.NoError(t, events[0].Err, l)
			assert.LessOrEqual(t, size, uint64(16*4), "MiB to take %v", l)
		}
	}
	check("200,000 JSON values", input.MaxValues-10,
		list{inNative(`"hashtags":[…]`), `1`}, list{inNative(`"mentions":[…]`), `1`}, list{inNative(`"cashtags":[…]`), `1`},
		list{inNative(`"links":[…]`), `"a"`}, list{inNative(`"media":[…]`), `""`}, list{inNative(`"poll":[…]`), `""`},
		list{inNative(`"langs":[…]`), `""`}, list{inNative(`"quote_of":{"links":[…]}`), `"a"`},
		list{inNative(`"meta":{"a":[…]}`), `1`}, list{inNative(`…`), `"A":1`})
	check("100,000 objects and list items", input.MaxParts-10,
		list{inTweet(`"entities":{"hashtags":[…]}`), `{}`}, list{inTweet(`"entities":{"urls":[…]}`), `{}`},
		list{inTweet(`"extended_entities":{"media":[…]}`), `{}`}, list{inTweet(`"entities":{"polls":[{"options":[…]}]}`), `{}`},
		list{inTweet(`"place":{"bounding_box":{"coordinates":[…]}}`), `1`}, list{inTweet(`…`), `"quoted_status":{}`},
		list{inXPage(`"includes":{"tweets":[…]}`), `{}`}, list{inXPage(`"includes":{"users":[…]}`), `null`},
		list{inXPost(`"referenced_tweets":[…]`), `{}`}, list{inXPost(`"attachments":{"media":[…]}`), `{}`},
		list{inGnip(`"gnip":{"urls":[…]}`), `{}`},
		list{inBluesky(`"facets":[…]`), `{}`}, list{inBluesky(`"tags":[…]`), `""`}, list{inBluesky(`"embed":{"images":[…]}`), `{}`},
		list{inMastodon(`"media_attachments":[…]`), `{}`}, list{inMastodon(`"mentions":[…]`), `{}`},
		list{inJSONFeed(`"tags":[…]`), `""`}, list{inJSONFeed(`"attachments":[…]`), `{}`})
}

func TestARecordIsRefusedBeforeItUnfolds(t *testing.T) {
	reposts := func(included string) string {
		return listing(`{"data":[…],"includes":{"tweets":[{"id":"2",`+included+`}]}}`,
			`{"id":"1","text":"","referenced_tweets":[{"type":"retweeted","id":"2"}]}`, 10_000)
	}
	inString := func(status string) string { return fmt.Sprintf(`{"event":"update","payload":%q}`, status) }
	for name, c := range map[string]struct{ record, limit string }{
		"carried posts":       {listing(inNative(`…`), `"quote_of":{}`, 90_000), "1,000 posts inside it"},
		"a list":              {listing(`[…]`, `{}`, 90_000), "20,000 posts"},
		"a page":              {listing(`{"data":[…]}`, `{}`, 90_000), "20,000 posts"},
		"a JSON Feed":         {listing(`{"version":"https://jsonfeed.org/version/1","items":[…]}`, `{}`, 90_000), "20,000 posts"},
		"an XML feed":         {listing(`<rss><channel>…</channel></rss>`, `<item/>`, 400_000), "20,000 posts"},
		"attributes":          {"<rss" + strings.Repeat(" a", 2<<20) + "/>", "500,000 attributes"},
		"a list in a string":  {inString(listing(inMastodon(`"mentions":[…]`), `{}`, 1<<20)), "100,000 objects"},
		"nesting in a string": {inString(strings.Repeat(`{"reblog":`, 200)), "100 levels"},
		"an included text":    {reposts(`"text":"` + strings.Repeat("a", 200<<10) + `"`), "32 MiB"},
		"included tags":       {reposts(listing(`"text":"","entities":{"hashtags":[…]}`, `{}`, 50_000)), "32 MiB"},
		"anchors":             {filled(inMastodon(`"content":"…"`), `<a href=http://a>`), "32 MiB"},
		"tags in a long text": {filled(inBluesky(`"text":"…"`), `#a`), "256 KiB"},
		"a DID in each URL": {strings.Replace(listing(inBluesky(`"embed":{"images":[…]}`),
			`{"image":{"ref":{"$link":"a"}}}`, 10_000), "plc", strings.Repeat("a", 1<<20), 1), "512 bytes"},
		"the keys of a notice": {filled(`{"id_str":"1",…}`, `"a":1`), `"user" is missing`},
	} {
		events, size := allocated(t, c.record)
		require.Len(t, events, 1, name)
		assert.ErrorContains(t, events[0].Err, c.limit, name)
		assert.LessOrEqual(t, size, uint64(16*4), "MiB for %s", name)
	}
}

func TestRelativeLinksCountAtTheirFullLength(t *testing.T) {
	base := `"url":"https://a.example/` + strings.Repeat("a", 4000) + `/",`
	events, size := allocated(t, listing(inJSONFeed(base+`"content_html":"<p>…"`), `<a href=a>`, 100_000))
	require.Len(t, events, 1)
	assert.ErrorContains(t, events[0].Err, "32 MiB")
	// For each link that it resolves, net/url leaves three times as much garbage.
	assert.LessOrEqual(t, size, uint64(5*32))
}
