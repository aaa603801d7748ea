package network_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/codec/network"
	"github.com/millrace/millrace/post"
)

const blueskyCommit = `"operation":"create","collection":"app.bsky.feed.post","rkey":"k","record":{"text":"é @bob.example zoo.example/a-very-lo... #otters","createdAt":"2026-01-02T03:04:05Z",` +
	`"langs":["en-GB","no way"],"tags":["extra"],"reply":{"root":{"uri":"at://did:plc:c/app.bsky.feed.post/r"},"parent":{"uri":"at://did:plc:b/app.bsky.feed.post/p"}},"facets":[` +
	`{"index":{"byteStart":3,"byteEnd":15},"features":[{"$type":"app.bsky.richtext.facet#mention","did":"did:plc:b"}]},` +
	`{"index":{"byteStart":900,"byteEnd":2},"features":[{"$type":"app.bsky.richtext.facet#mention","did":"did:plc:z"}]},` +
	`{"features":[{"$type":"app.bsky.richtext.facet#link","uri":"https://zoo.example/a-very-long-path"},{"$type":"app.bsky.richtext.facet#tag","tag":"otters"}]}],` +
	`"embed":{"$type":"app.bsky.embed.recordWithMedia","record":{"record":{"uri":"at://did:plc:c/app.bsky.feed.post/q"}},` +
	`"media":{"$type":"app.bsky.embed.external","external":{"uri":"https://news.example/x","title":"Card","description":"D"}}}}`

const jetstreamPost = `{"did":"did:plc:a","time_us":1790000000000001,"kind":"commit","commit":{` + blueskyCommit + `}}`

func TestABlueskyPost(t *testing.T) {
	p := onePost(t, jetstreamPost)
	assert.JSONEq(t, `{"id":"at://did:plc:a/app.bsky.feed.post/k","author":{"id":"did:plc:a"},"text":"é @bob.example zoo.example/a-very-lo... #otters",
		"created_at":"2026-01-02T03:04:05Z","url":"https://bsky.app/profile/did:plc:a/post/k","langs":["en-GB"],"hashtags":["otters","extra"],
		"mentions":["did:plc:b","bob.example","did:plc:z"],"links":[{"url":"https://zoo.example/a-very-long-path"},{"url":"https://news.example/x","title":"Card","description":"D"}],
		"reply_to":"at://did:plc:b/app.bsky.feed.post/p","quote_of":"at://did:plc:c/app.bsky.feed.post/q","conversation_id":"at://did:plc:c/app.bsky.feed.post/r"}`, encode(t, p))
	assertMatches(t, p, "from:did:plc:a", "to:did:plc:b", "!to:did:plc:c", "@bob.example", "#otters lang:en",
		"news.example", "url_contains:long-path", "url_title:card",
		"conversation_id:at://did:plc:c/app.bsky.feed.post/r")

	assert.Equal(t, p, onePost(t, strings.Replace(jetstreamPost, "1790000000000001", `"1790000000000001.0"`, 1)))

	v2 := read(t, `{"$type":"message","payload":{"$type":"network.bsky.jetstream.subscribeEvents#commit","seq":7,"did":"did:plc:a","time":"2026-01-02T03:04:05.000006Z",`+blueskyCommit+`}}`)[0]
	assert.Equal(t, p, v2.Post)
	assert.EqualValues(t, 1767323045000006, v2.Micros)
}

func TestJetstreamsOtherEvents(t *testing.T) {
	commit := func(operation, collection, record string) string {
		return `"kind":"commit","commit":{"operation":"` + operation + `","collection":"app.bsky.` + collection +
			`","rkey":"k","record":` + record + `}`
	}
	account := func(status string) string {
		return `"kind":"account","account":{"active":false,"status":"` + status + `"}`
	}
	frame := func(rest string) string { return `{"did":"did:plc:a","time_us":1790000000000001,` + rest + `}` }
	repost := commit("create", "feed.repost", `{"subject":{"uri":"at://did:plc:b/app.bsky.feed.post/p"},"createdAt":"soon"}`)
	for rest, want := range map[string]string{
		repost: "posted at://did:plc:a/app.bsky.feed.repost/k",
		commit("update", "feed.post", `{"text":"x","embed":{"images":7}}`): "edited at://did:plc:a/app.bsky.feed.post/k",
		commit("delete", "feed.post", "null"):                              "deleted at://did:plc:a/app.bsky.feed.post/k",
		commit("delete", "feed.repost", "null"):                            "deleted at://did:plc:a/app.bsky.feed.repost/k",
		commit("create", "graph.follow",
			`{"subject":"did:plc:b"}`): "followed did:plc:a did:plc:b at://did:plc:a/app.bsky.graph.follow/k",
		commit("delete", "graph.follow", "null"):     "unfollowed did:plc:a at://did:plc:a/app.bsky.graph.follow/k",
		commit("create", "feed.like", `{"text":[]}`): "skipped",
		commit("create", "feed.post", `{"text":[]}`): `broken "text" has the wrong type of value`,
		`"kind":"identity","identity":{}`:            "skipped",
		`"kind":"account","account":{"active":true}`: "user-unhidden did:plc:a",
		account("takendown"):                         "user-hidden did:plc:a",
		account("deactivated"):                       "user-hidden did:plc:a",
		account("deleted"):                           "user-erased did:plc:a",
		account("throttled"):                         "skipped did:plc:a",
	} {
		events := read(t, frame(rest))
		assert.Equal(t, []string{want}, summary(events))
		assert.EqualValues(t, 1790000000000001, events[0].Micros)
	}
	p := onePost(t, frame(repost))
	assert.EqualValues(t, 1790000000, p.CreatedAt.Unix())
	assertMatches(t, p, "retweets_of:did:plc:b")
	assert.Equal(t, []post.Media{{Type: "gif", Alt: "splash"}},
		onePost(t, frame(commit("create", "feed.post",
			`{"embed":{"$type":"app.bsky.embed.video","alt":"splash","presentation":"gif"}}`))).Media)
	assert.Equal(t, "ConsumerTooSlow: bye", read(t, `{"$type":"error","error":"ConsumerTooSlow","message":"bye"}`)[0].Notice)
}

const status = `{"id":"11","uri":"https://a.example/users/ada/statuses/11","url":null,"created_at":"2026-01-02T03:04:05.000Z","edited_at":null,"visibility":"unlisted","language":null,` +
	`"spoiler_text":"fish","in_reply_to_id":"10","in_reply_to_account_id":"8","account":{"id":"7","acct":"ada","url":"https://a.example/@ada","note":"<p>I &lt;3<br>otters</p>","followers_count":-1},` +
	`"content":"<p class=\"quote-inline\">RE: <a href=\"https://c.example/1\">x</a></p><p><span><a href=\"https://b.example/@bob\" class=\"u-url mention\">@<span>bob</span></a></span> 1 &lt; 2 &amp;amp;</p>` +
	`<p><a href=\"https://zoo.example/long?a=1&amp;b=2\"><span class=\"invisible\">https://</span><span class=\"ellipsis\">zoo.example/lo</span><span class=\"invisible\">ng?a=1&amp;b=2</span></a><br />` +
	`<a href=\"https://a.example/tags/otters\" class=\"mention hashtag\">#<span>Otters</span></a></p>","tags":[{"name":"otters"}],` +
	`"mentions":[{"id":"8","acct":"bob@b.example","url":"https://b.example/@bob"}],"media_attachments":[{"type":"gifv","url":"https://a.example/m","description":"splash"}],` +
	`"card":{"url":"https://zoo.example/long?a=1&b=2","title":"Card"},"poll":{"options":[{"title":"yes"}]},` +
	`"quote":{"state":"accepted","quoted_status":{"uri":"https://c.example/1","content":"first","account":{"acct":"cy@c.example","url":"https://c.example/@cy"}}}}`

func TestAMastodonStatus(t *testing.T) {
	p := onePost(t, status)
	assert.JSONEq(t, `{"id":"https://a.example/users/ada/statuses/11","author":{"id":"https://a.example/@ada","handle":"ada@a.example","bio":"I <3\notters"},
		"text":"@bob 1 < 2 &amp;\n\nhttps://zoo.example/long?a=1&b=2\n#Otters","created_at":"2026-01-02T03:04:05Z","content_warning":"fish",
		"hashtags":["otters"],"mentions":["bob@b.example"],"links":[{"url":"https://zoo.example/long?a=1&b=2","title":"Card"}],
		"media":[{"type":"gif","url":"https://a.example/m","alt":"splash"}],"poll":{"options":["yes"]},
		"reply_to":{"id":"mastodon::10","author":{"id":"https://b.example/@bob","handle":"bob@b.example"},"text":""},
		"quote_of":{"id":"https://c.example/1","author":{"id":"https://c.example/@cy","handle":"cy@c.example"},"text":"first","hashtags":[],"mentions":[],"links":[]}}`, encode(t, p))
	assertMatches(t, p, "from:ada@a.example", "to:bob@b.example", "@bob@b.example", "#otters", "bio:otters", "!span")

	boost := onePost(t, `{"id":"12","uri":"https://d.example/12","content":"","account":{"acct":"di@d.example"},"reblog":`+status+`}`)
	assert.Equal(t, p, boost.RepostOf.Post)
	assert.Equal(t, p.Text, boost.Text)

	assert.Equal(t, p, onePost(t, strings.Replace(status, "unlisted", "Public ", 1)))
	revoked := read(t, strings.Replace(status, "accepted", "revoked", 1))[0]
	assert.Nil(t, revoked.Post.QuoteOf)
	assert.Empty(t, revoked.Original)
	for _, visibility := range []string{"private", "direct"} {
		assert.Equal(t, []string{"skipped"}, summary(read(t, strings.Replace(status, "unlisted", visibility, 1))))
	}
}

var serverSent = ":)\n\nevent: update\ndata: " + status + "\n\n:thump\nevent: status.update\r\ndata: " +
	strings.Replace(status, `"edited_at":null`, `"edited_at":"2026-01-02T04:00:00Z"`, 1) +
	"\r\n\r\nevent: filters_changed\n\nevent: notification\ndata: {\"account\":{}}\n\nevent: delete\ndata: 11\n"

func TestMastodonsStreams(t *testing.T) {
	const uri = "https://a.example/users/ada/statuses/11"
	events := read(t, serverSent)
	require.Equal(t, []string{"posted " + uri, "edited " + uri, "skipped", "skipped", "deleted mastodon::11"}, summary(events))
	assert.Equal(t, []int{3, 7}, []int{events[0].line, events[1].line})
	assert.Equal(t, status, string(events[0].Original)) //nolint:testifylint // the exact bytes matter
	assert.Equal(t, "mastodon::11", events[0].Alias)
	assert.Greater(t, events[1].Post.Version, 2)

	frame := `{"stream":["public"],"event":"update","payload":"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(status) + `"}`
	assert.Equal(t, events[0].Post, onePost(t, frame))
	assert.Equal(t, network.Mastodon, read(t, `{"error":"no","status":400}`)[0].Format)
}
