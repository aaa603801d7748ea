package e2e_test

import (
	"fmt"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// What a release's data folder holds. Each fill returns the paths that show its part. What no answer shows is put to use
// by the carryOn function after it, which must go on passing on the folders that are pinned.

// secrets are what a release gave out once, and a later one must honour.
type secrets struct {
	CustomerID, Token, RevokedToken, FeedSecret string
}

const resolvedDID = "did:plc:ewvi7nxzyoun6zhxrhs64oiz"

func skyPath(key string) string { return "/v1/posts/" + url.PathEscape(skyPostID(key)) }

// fillWithNetworks has sources that store for a day, for a month and not at all, with their likes and notices.
func fillWithNetworks(s *testServer) {
	s.call("PUT /v1/streams/voles", `{"feed":"f"}`).is(201)
	s.addRules("voles", "vole")
	s.call("PUT /v1/feeds/f", `{`+ottersOnBluesky+`}`).is(200)
	appView := newUpstream(s.t, answers(200, fmt.Sprintf(`{"did":%q}`, resolvedDID))).URL
	take := func(store string, frames ...string) {
		address := newUpstream(s.t, sends(frames...)).socketURL()
		settings := fmt.Sprintf(`,"likes":true,"follows":true,"store":%q,"appview":%q`, store, appView)
		s.putSource("sky-"+store, "bluesky", address, settings)
		s.awaitSource("sky-"+store, func(s *sourceState) bool { return s.Status.Accepted == len(frames) })
		s.putSource("sky-"+store, "bluesky", address, settings+`,"paused":true`)
	}
	take("1d", skyPost(1, "a", "brief", "stoat"), skyFrame(2, "b", skyLike("k1", "brief")), skyFrame(3, "b", skyLike("k2", "never")))
	take("none", skyPost(4, "a", "stub", "vole"))
	take("30d", skyPost(5, "a", "kept", "stoat"), skyFrame(6, "b", skyLike("k3", "kept")), skyFrame(7, "c", skyLike("k1", "kept")),
		skyFrame(8, "d", skyLike("k1", "kept")), skyFrame(9, "d", skyCommit("delete", "feed.like", "k1", "null")),
		skyFrame(10, "b", skyCommit("create", "graph.follow", "f1", `{"subject":"did:plc:a"}`)))
	require.Equal(s.t, []string{"stub"}, s.skeleton(10))
	s.stream("handles", "from:alice.bsky.social")
	s.ingest(tweetLine(20, `,"coordinates":{"type":"Point","coordinates":[2,48]}`) +
		`{"scrub_geo":{"user_id_str":"7","up_to_status_id_str":"20"}}` + "\n" + `{"user_suspend":{"id":8}}`)
}

func awaitNetworks(s *testServer) []string {
	s.eventually(func() bool {
		exports := s.call("GET /v1/export/posts", "").is(200).body + s.call("GET /v1/export/reactions", "").is(200).body
		return !strings.Contains(exports, "post/brief") && !strings.Contains(exports, "post/never")
	})
	return []string{
		skyPath("kept"), skyPath("kept") + "/reactions", "/v1/posts/twitter:20", "/v1/feeds/f",
		"/xrpc/app.bsky.feed.getFeedSkeleton?feed=" + ottersURI,
	}
}

func carryOnWithNetworks(s *testServer, later *atomic.Int64) {
	s.says(resolvedDID, "resolved", "")
	assert.Equal(s.t, []string{"resolved"}, s.all("handles"))
	s.call("POST /v1/ingest?likes=true&follows=true", skyFrame(11, "b", skyCommit("delete", "feed.like", "k3", "null"))+
		skyFrame(12, "b", skyCommit("delete", "graph.follow", "f1", "null"))).is(200)
	assert.Equal(s.t, []string{"did:plc:c like"}, s.reactionsTo(skyPostID("kept")))
	assert.Empty(s.t, s.relations("did:plc:a/followers"))

	later.Add(int64(31 * day))
	s.eventually(func() bool { return s.call("GET "+skyPath("kept"), "").status == 404 && len(s.skeleton(10)) == 0 })
}

// fillWatching has lists, memos, limits and usage, one backfill that has finished, and one that has not.
func fillWatching(s *testServer, kept *secrets) []string {
	s.call("PUT /v1/lists/birds", itemsBody("grebe", "great tit", "coot")).is(201)
	s.call("PATCH /v1/lists/birds", `{"items":["wren*"],"remove":["coot"]}`).is(200)
	s.call("PUT /v1/streams/birds", `{"dedupe":"7d","deletes":"matched","limits":{"rules":9,"matches_per_day":99}}`).is(201)
	s.call("PUT /v1/streams/birds/lists/staff", itemsBody("warden")).is(201)
	s.addRules("birds", "words:birds", "list:staff", `regex:"egrets?"`, "gone")
	s.ingest(line("bird1", "A grebe") + line("copy", "a GREBE!") + line("bird2", "Wrens") + line("bird3", "gone"))
	s.call("DELETE /v1/streams/birds/rules/gone", "").is(204)

	s.call("PUT /v1/streams/past", `{"feed":"past"}`).is(201)
	s.backfill("past", "1h", "grebe")

	body, _ := lines("mink", 1200, "mink")
	s.ingest(body)
	customer := s.newCaller(`{"scopes":["streams"],"streams":["paid","left"],"daily_bytes":5000}`)
	kept.CustomerID = customer.id
	s.call("PUT /v1/streams/left", `{"limits":{"rules":5}}`).is(201)
	customer.call("DELETE /v1/streams/left", "").is(204)
	s.stream("paid")
	customer.call("POST /v1/streams/paid/rules", backfillBody("1h", "mink")).is(200)
	s.eventually(func() bool { return s.backfillOf("paid").Paused == "budget_exceeded" })
	return []string{
		"/v1/lists", "/v1/lists/birds", "/v1/streams/birds/lists/staff", "/v1/streams/birds/rules", "/v1/feeds/past?wait=true",
		"/v1/streams/birds/events?follow=false&cursor=start&highlight=true", "/v1/streams/past/events?follow=false&cursor=start",
	}
}

func carryOnWatching(s *testServer, kept secrets) {
	_, end := s.replay("birds", "start")
	s.ingest(line("copy2", "A grebe.") + line("bird4", "A coot") + line("bird5", "A great tit") + by("warden", "bird6", ""))
	s.call("DELETE /v1/posts/bird2", "").is(204)
	s.call("DELETE /v1/posts/bird4", "").is(204)
	events, _ := s.replay("birds", end)
	assert.Equal(s.t, []string{"bird5", "bird6", "delete bird2"}, names(events))

	s.call("PATCH /v1/keys/"+kept.CustomerID, `{"daily_bytes":10000000}`).is(200)
	s.awaitBackfill("paid")
	_, minks := lines("mink", 1200, "mink")
	assert.Equal(s.t, minks, s.all("paid"))

	again := s.newCaller(`{"scopes":["streams"],"streams":["left"]}`)
	assert.Contains(s.t, again.call("PUT /v1/streams/left", "").is(201).body, `"limits":{"rules":5,`)
}

// fillSocially has reactions, threads, notifications, private accounts and feeds, handles, rankings and tokens.
func fillSocially(s *testServer, kept *secrets) []string {
	s.call("POST /v1/import/users", `{"type":"handle","handle":"holly","user":"ivy","until":"2020-01-01T00:00:00Z"}`).is(200)
	s.call("PUT /v1/users/ivy", `{"handle":"hedera","pinned":["root"]}`).is(200)
	s.says("ivy", "root", `,"feeds":["garden"],"labels":["sensitive"],"meta":{"boost":5}`)
	s.says("jo", "branch", replyingTo("root")+`,"feeds":["garden"]`)
	s.says("kit", "leaf", replyingTo("branch")+`,"mentions":["hedera"]`)
	s.says("kit", "quote", quotingPost("root")+`,"feeds":["garden"]`)
	s.says("kit", "weed", `,"feeds":["garden","compost"]`)
	s.reposts("jo", "repost", "root")
	s.call("DELETE /v1/posts/branch", "").is(204)
	s.call("PATCH /v1/posts/leaf", `{"hidden":true}`).is(200)
	s.call("PATCH /v1/posts/leaf", `{"hidden":false}`).is(200)
	s.call("DELETE /v1/feeds/garden/items/weed", "").is(204)
	s.call("DELETE /v1/feeds/compost", "").is(204)
	s.call("PUT /v1/feeds/garden", `{"pinned":["quote"],"writable":true}`).is(200)
	s.call("PUT /v1/feeds/shed", `{"private":true}`).is(200)
	s.relate("PUT jo following/feeds/shed", "")
	s.says("ivy", "members", `,"feeds":["shed"]`)
	kept.FeedSecret = decode[struct{ Secret string }](s.call("POST /v1/feeds/garden/secret", "").is(201)).Secret

	for _, user := range []string{"jo", "kit", "lee", "max"} {
		s.react(user, "like", "root")
	}
	s.unreact("lee", "like", "root")
	s.react("jo", "bookmark", "root")
	s.reactInBulk(reactionLine("jo", "like", "coming"))
	for _, change := range []string{"kit true", "kit false", "max true"} {
		user, hidden, _ := strings.Cut(change, " ")
		s.call("PATCH /v1/users/"+user, `{"hidden":`+hidden+`}`).is(200)
	}
	s.call("POST /v1/users/ivy/notifications/read", fmt.Sprintf(`{"cursor":%q}`, s.notificationsOf("ivy").Newest)).is(200)
	s.follows("jo", "ivy")

	s.setPrivate("lee", true)
	s.setPrivate("lee", false)
	s.setPrivate("nan", true)
	s.says("nan", "diary", "")
	s.asksToFollow("jo", "nan")
	s.call("PUT /v1/rankings/picks", `{"score":"reactions + meta.boost","damp_authors":true}`).is(201)

	kept.RevokedToken = s.token("jo", `{"scopes":["read"]}`)
	s.call("DELETE /v1/users/jo/tokens", "").is(204)
	kept.Token = s.token("jo", `{"scopes":["read","write"]}`)
	return []string{
		"/v1/posts/root/thread?viewer=jo&wait=true", "/v1/posts/root/reactions?wait=true", "/v1/posts/root/quotes",
		"/v1/posts/root/reposts", "/v1/users/jo/reactions?kind=bookmark&viewer=jo", "/v1/users/ivy/notifications?wait=true",
		"/v1/users/ivy?viewer=jo", "/v1/users/ivy/mentions", "/v1/users/nan/requests", "/v1/users/jo/timeline?wait=true", "/v1/feeds",
		"/v1/feeds/garden?rank=picks", "/v1/feeds/compost", "/v1/feeds/shed?viewer=jo", "/v1/rankings", "/v1/hidden",
		"/v1/export/reactions", "/v1/export/users",
	}
}

func carryOnSocially(s *testServer, kept secrets) {
	s.call("GET /v1/users/jo/timeline", "", "Authorization", kept.RevokedToken).refused(401, "token_revoked")
	s.call("DELETE "+reactionURL("jo", "like", "root"), "", "Authorization", kept.Token).is(204)
	assert.Equal(s.t, []string{"kit like"}, s.reactionsTo("root"))
	s.call("PATCH /v1/users/max", `{"hidden":false}`).is(200)
	assert.Equal(s.t, []string{"max like", "kit like"}, s.reactionsTo("root"))
	s.says("kit", "coming", "")
	assert.Equal(s.t, []string{"jo like"}, s.reactionsTo("coming"))
	assert.Equal(s.t, 1, s.notificationsOf("ivy").Unread)
	assert.Contains(s.t, s.call("GET /v1/feeds/garden?format=rss&secret="+kept.FeedSecret, "", "Authorization", "").is(200).body, "root")

	s.call("GET /v1/posts/diary?viewer=jo", "").is(404)
	s.relate("PUT nan requests/jo", "")
	s.call("GET /v1/posts/diary?viewer=jo", "").is(200)
	s.call("DELETE /v1/posts/diary", "").is(204)
	assert.NotContains(s.t, s.call("GET /v1/streams/all/events?follow=false&cursor=start", "").is(200).body, "diary")
}

// fillModeration has the spotlight's settings, reviews and invitations, and what signing in and reports leave.
func fillModeration(s *testServer) []string {
	spot := &town{testServer: s}
	spot.spot("PUT /countries/FR", `{"extra_km":25}`).is(200)
	spot.spot("PUT /settings", `{"balance":{"category":"f","hold_seconds":3600}}`).is(200)
	spot.join("fay", 0, `"category":"f"`)
	spot.spot("POST /invitations", `{"user":"fay"}`).is(201)
	spot.spot("PUT /members/fay/photos/second", `{"url":"https://app.example/fay.jpg"}`).is(200)
	spot.spot("PATCH /members/fay/photos/second", `{"status":"rejected"}`).is(200)
	spot.spot("PUT /members/fay/photos/third", `{"url":"https://app.example/third.jpg"}`).is(200)

	s.call("PUT /v1/providers/google", `{"client_id":"ID","client_secret":"SECRET"}`).is(200)
	s.call("POST /v1/users/ivy/sign-in", "{}").is(201)
	reported := s.comment(s.commenter("kit"), newMentioned(s.t).url+"/b", "Lovely").ID
	require.Contains(s.t, s.arrives(reported), "delivered")
	s.relay(s.commenter("jo"), "reportcomment.json", "comment_id", reported).is(200)
	s.call("PATCH /v1/relay/accounts/lee", `{"disabled":true}`).is(200)
	return []string{
		"/v1/spotlight/countries/FR", "/v1/spotlight/settings", "/v1/spotlight/members/fay", "/v1/spotlight/moderation",
		"/v1/relay/accounts",
	}
}

// fillTheRest has the other kinds of stream, edits, sources, webhooks and the relay.
func fillTheRest(s *testServer, host string) []string {
	s.call("PUT /v1/streams/all", `{"kind":"firehose","format":"original","deletes":"all"}`).is(201)
	s.call("PUT /v1/streams/tenth", `{"kind":"sample","percent":10}`).is(201)
	s.call("PUT /v1/streams/quiet", "").is(201)
	body, _ := lines("q", 50, "A heron for @u1")
	s.ingest(body + tweetLine(77, ""))
	s.call("PATCH /v1/posts/q1", `{"text":"An edit."}`).is(200)
	s.call("PATCH /v1/posts/q2", `{"hidden":true}`).is(200)
	s.relate("PUT ada mutes/u7", "")
	s.call("PUT /v1/users/u6/identities/x/12", "").is(200)
	s.call("DELETE /v1/users/u9", "").is(204)
	s.putSource("news", "feed", host+"/feed.xml", `,"paused":true`)
	s.call("PUT /v1/webhooks/w", fmt.Sprintf(`{"url":%q,"stream":"quiet"}`, host+"/hook")).is(201)
	s.hookSite("blog", "https://blog.example", newReceiver(s.t))
	s.call("POST /v1/relay/examples", "text,spam\nBuy cheap pills,1\nA fine otter,0\n").is(200)
	require.Contains(s.t, s.arrives(s.comment(s.commenter("u5"), newMentioned(s.t).url+"/a", "Hello").ID), "delivered")
	s.eventually(func() bool { return !strings.Contains(archived(s), "oldu9") })
	return []string{
		"/v1/streams", "/v1/streams/all/events?follow=false&cursor=start", "/v1/streams/tenth/events?follow=false&cursor=start",
		"/v1/streams/all/events?follow=false&cursor=start&partition=2/3", "/v1/export/rules", "/v1/keys", "/v1/posts/q1", "/v1/posts/oldu3",
		"/v1/users/u1", "/v1/users/u1/mentions", "/v1/users/u6/identities", "/v1/users/ada/mutes", "/v1/users/u3/blocks",
		"/v1/sources", "/v1/webhooks", "/v1/sites", "/v1/comments", "/v1/relay/examples", "/v1/spotlight/members/eve/entries",
	}
}
