package e2e_test

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
)

func TestTheConsoleMendsSettingsAndModeratesInBulk(t *testing.T) {
	t.Parallel()
	o := start(t, allowLoopback).openConsoleSignedIn()
	o.checksAFeedNow()
	o.mendsAWebhook()
	o.curatesAFeed()
	o.explainsAnEmptyHome()
	o.registersASite()
	o.moderatesInBulk()
}

func (o operator) checksAFeedNow() {
	feed := newUpstream(o.t, answers(200, rssOf("a")), answers(200, rssOf("b", "a")))
	o.putSource("news", "feed", feed.URL, `,"token":"sesame"`)
	o.turnTo("Sources and webhooks")
	o.sees("#sources td", "next check")
	o.press("#sources", "Check now")
	o.await(`all('#sources .number div')[0].firstChild.data === '2'`)

	o.press("#sources", "Edit")
	o.fill("dialog [name=interval_seconds]", "3600")
	o.press("dialog", "More settings")
	o.fill("dialog [name=title]", markup)
	o.inspect("source-settings")
	o.confirm("Save")
	o.sees("#sources td", markup)
	o.eventually(func() bool { return len(feed.asked()) >= 3 })
	assert.Equal(o.t, "Bearer sesame", feed.asked()[2].Header.Get("Authorization"))
	assert.Contains(o.t, o.call("GET /v1/sources/news", "").body, `"interval_seconds":3600`)

	o.putSource("sky", "bluesky", feed.socketURL(), `,"paused":true`)
	o.press("#sources [data-key=sky]", "Edit")
	o.press("dialog", "Take likes too")
	o.confirm("Save")
	o.sees("#sources [data-key=sky] .chip", "likes")
	o.sees("#sources [data-key=sky] .badge", "Paused")
}

func (o operator) mendsAWebhook() {
	received := make(chan string, 1)
	mistyped := newUpstream(o.t, answers(404, ""))
	meant := newUpstream(o.t, func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		select {
		case received <- string(body):
		default:
		}
	})
	o.stream("wild", "otter")
	o.call("PUT /v1/webhooks/chat", fmt.Sprintf(`{"url":%q,"stream":"wild","format":"slack"}`, mistyped.URL)).is(201)
	o.post("waiting", "an otter that waits")
	o.sees("#webhooks .error", "404")
	o.press("#webhooks", "Retry")
	o.await(`!all('[aria-busy]').length`)
	o.press("#webhooks", "Edit")
	o.fill("dialog [name=url]", meant.URL)
	o.inspect("webhook-settings")
	o.confirm("Save")
	o.eventually(func() bool { return len(received) > 0 })
	body := <-received
	assert.Contains(o.t, body, "an otter that waits")
	assert.NotContains(o.t, body, `"events"`, "it is still a message for Slack")

	o.press("#webhooks", "Edit")
	o.fill("dialog [name=interval_seconds]", "3600")
	o.confirm("Save")
	o.sees("#webhooks .chips", "slackdigest every 1 h")
}

func (o operator) curatesAFeed() {
	for _, id := range []string{"dull", "best"} {
		o.call("POST /v1/posts", fmt.Sprintf(`{"id":%q,"author":"ada","text":%q,"feeds":[%q]}`, id, id+markup, markup)).is(201)
	}
	o.turnTo("Feeds")
	o.fill("[name=feed]", markup)
	o.do(chromedp.KeyEvent(kb.Enter))
	o.sees("h1", markup)
	o.press("#posts", "Pin")
	o.sees("#pins .text", "best"+markup)
	o.press("#posts .post + .post", "Take out")
	o.confirm("Take out")
	assert.Equal(o.t, []string{"best"}, o.page("/v1/feeds/"+url.PathEscape(markup)+"?wait=true").ids())

	o.press("#settings", "Edit")
	o.press("dialog", "Serve it to Bluesky")
	o.fill("dialog [name=publisher]", "did:plc:ada")
	o.fill("dialog [name=name]", "otters")
	o.choose("dialog [name=rank]", "top")
	o.inspect("feed-settings")
	o.confirm("Save")
	o.sees("#settings", "at://did:plc:ada/app.bsky.feed.generator/otters")
	o.inspect("feed")
	o.turnTo("Feeds")
	o.sees("#feeds tr", markup+"public1 pinon Bluesky")
	o.inspect("feeds")
}

func (o operator) explainsAnEmptyHome() {
	o.follows("cy", "ada")
	o.relate("PUT cy mutes/ada", "")
	assert.Empty(o.t, o.home("cy"))
	o.run(`location.hash = '#/timelines?user=cy'`)
	o.sees("#timeline", "or are muted")
	o.sees("main h3", "Mutes")
}

func (o operator) registersASite() {
	o.turnTo("Sites")
	o.press("main", "New site")
	o.fill("dialog [name=name]", "weir")
	o.fill("dialog [name=url]", o.site+"/blog")
	o.fill("dialog [name=username]", markup)
	o.fill("dialog [name=password]", "sesame")
	o.confirm("Register the site")
	o.sees("#sites td", markup)
	o.inspect("sites")

	// The password is kept for the same host, and for no other.
	o.press("#sites", "Edit")
	o.fill("dialog [name=url]", o.url+"/blog")
	o.press("dialog", "Save")
	o.sees("dialog [role=alert]", "“Application password”")
	o.fill("dialog [name=url]", o.site+"/journal")
	o.confirm("Save")
	o.sees("#sites .url", "/journal")

	const hooked = `{"kind":"webhook","url":"%s/other","endpoint":"%[1]s/%s?token=%s"}`
	o.call("PUT /v1/sites/hooked", fmt.Sprintf(hooked, o.site, "in", "sesame")).is(201)
	o.call("PUT /v1/sites/hooked", fmt.Sprintf(hooked, o.site, "REDACTED", "REDACTED")).is(200)
	o.call("PUT /v1/sites/hooked", fmt.Sprintf(hooked, o.site, "moved", "REDACTED")).refused(422, "invalid_site")
}

func (o operator) moderatesInBulk() {
	blog := newMentioned(o.t)
	bob := o.commenter("bob")
	for i, text := range []string{"Cheap PILLS ", "pills again ", "Three good sources "} {
		o.comment(bob, blog.url, text+withLinks(3, i))
	}
	o.moderate(o.comment(o.commenter("eve"), blog.url, "Judged "+withLinks(3, 4)).ID, true)
	o.comment(o.commenter("cy"), blog.url, withLinks(3, 5))
	type page struct {
		Comments []struct{ Text string }
		Next     string
	}
	first := decode[page](o.call("GET /v1/comments?text=pills&limit=1", "").is(200))
	second := decode[page](o.call("GET /v1/comments?text=pills&limit=1&cursor="+first.Next, "").is(200))
	assert.Len(o.t, second.Comments, 1)
	assert.NotEqual(o.t, first.Comments, second.Comments)
	assert.Empty(o.t, second.Next)

	o.turnTo("Comments")
	o.await(`all('#comments .post').length === 4`)
	o.fill("[name=user]", "bob")
	o.await(`all('#comments .post').length === 3`)
	o.fill("[name=text]", "pills")
	o.press(".bulk", "Select all 2")
	o.sees(".bulk", "2 selected")
	o.inspect("comments-bulk")
	o.press(".bulk", "Mark as spam")
	o.sees("#comments", "No comment fits")
	o.sees(".tabs", "Held2Spam3")
	o.press("#verdicts", "Undo")
	o.sees(".tabs", "Held4Spam1")

	o.await(`all('.tick').length === 2 && (all('.tick')[0].click(), true)`)
	o.press(".bulk", "Delete them")
	o.sees("dialog h2", "Delete 1 comment?")
	o.confirm("Delete")
	o.sees(".tabs", "Held3Spam1")
}
