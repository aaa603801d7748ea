package e2e_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/millrace/millrace/post"
)

func TestAnImportKeepsAPostThatWouldExpire(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *testServer) {
		const created = `,"created_at":"2024-01-01T00:00:00Z"}` + "\n"
		const kept = `{"id":"kept","author":"ada","text":"otter"` + created
		const edited = `{"id":"edited","author":"ada","text":"otter"` + created
		const other = `{"id":"other","author":"ada","text":"otter"` + created
		s.call("PUT /v1/streams/all", `{"kind":"firehose","feed":"all"}`).is(201)
		up := newUpstream(t, sends(kept+edited+other+tweetBy(7, 1, "")))
		s.putSource("wire", "http", up.URL, `,"store":"1h"`)
		s.awaitSource("wire", func(s *sourceState) bool { return s.Status.Accepted == 4 })
		s.call("DELETE /v1/sources/wire", "").is(204)
		s.page("/v1/feeds/all?wait=true")

		history := kept + tweetBy(7, 1, "") + `{"id":"edited","author":"ada","text":"heron","version":2` + created
		assert.Equal(t, tally{Accepted: 3}, s.ingestAs("import=true", history))
		assert.Equal(t, 1, s.ingestAs("import=true", strings.Replace(other, "otter", "mink", 1)).Rejected)
		s.restart()
		assert.Equal(t, tally{Accepted: 3, Repeats: 3}, s.ingestAs("import=true", history))

		s.skew.Add(int64(2 * time.Hour))
		s.eventually(func() bool { return s.getPost("other").status == 404 })
		assert.ElementsMatch(t, []string{"kept", "edited", "twitter:1"}, s.page("/v1/feeds/all?wait=true").ids())
		assert.Equal(t, "heron", decode[post.Post](s.getPost("edited").is(200)).Text)
	}, allowLoopback)
}

func TestACopyKeepsWhatStreamsPutInFeeds(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *testServer) {
		for _, name := range []string{"emptied", "whole"} {
			s.call("PUT /v1/streams/"+name, `{"kind":"firehose","feed":"`+name+`"}`).is(201)
		}
		s.says("ada", "early", "")
		s.page("/v1/feeds/emptied?wait=true")
		s.call("DELETE /v1/feeds/emptied", "").is(204)
		for _, id := range []string{"late", "removed", "hidden"} {
			s.says("ada", id, "")
		}
		s.page("/v1/feeds/emptied?wait=true")
		s.call("DELETE /v1/feeds/whole/items/removed", "").is(204)
		s.call("PATCH /v1/posts/hidden", `{"hidden":true}`).is(200)

		fresh := copyOf(t, s)
		assert.ElementsMatch(t, []string{"late", "removed"}, fresh.feed("emptied", "bob"))
		fresh.call("PATCH /v1/posts/hidden", `{"hidden":false}`).is(200)
		assert.ElementsMatch(t, []string{"early", "late", "hidden"}, fresh.feed("whole", "bob"))
	})
}

func TestACopyObeysNetworksAsTheOriginalDoes(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *testServer) {
		const located = `,"coordinates":{"coordinates":[-105.25,40.5]}`
		status := fmt.Sprintf(`{"event":"update","payload":%s}`, mastodonStatus(1, `,"content":"heron"`)) + "\n"
		s.ingestAs("source=toots", status)
		s.ingestAs("", tweetBy(7, 1, "")+userNotices(7, "protect", "suspend")+tweetBy(8, 2, "")+userNotices(8, "suspend")+
			`{"scrub_geo":{"user_id_str":"9","up_to_status_id_str":"20"}}`+"\n"+
			`{"id":"30","action":"delete","reason":"scrub_geo"}`+"\n"+
			skyFrame(1, "shy", skyCommit("update", "actor.profile", "self", `{"labels":{"values":[{"val":"!no-unauthenticated"}]}}`))+
			skyFrame(4, "back", skyAccount("deleted"))+skyFrame(5, "back", skyAccount("")))
		s.call("PUT /v1/users/twitter:8", `{"hidden":true}`).is(200)

		fresh := copyOf(t, s)
		fresh.ingestAs("", userNotices(7, "unsuspend")+userNotices(8, "unsuspend"))
		fresh.getPost("twitter:1").is(404)
		fresh.ingestAs("", userNotices(7, "unprotect"))
		fresh.getPost("twitter:1").is(200)
		fresh.getPost("twitter:2").is(404)

		fresh.ingestAs("", tweetBy(9, 10, located)+tweetBy(9, 30, located)+tweetBy(9, 40, located)+
			skyPost(2, "shy", "1", "otter")+skyPost(3, "back", "old", "mink")+skyPost(6, "back", "new", "otter"))
		for id, hasGeo := range map[string]bool{"twitter:10": false, "twitter:30": false, "twitter:40": true} {
			assert.Equal(t, hasGeo, decode[post.Post](fresh.getPost(id).is(200)).Geo != nil, id)
		}
		assert.Contains(t, fresh.getPost("at://did:plc:shy/app.bsky.feed.post/1").body, post.LabelNoUnauthenticated)
		fresh.getPost("at://did:plc:back/app.bsky.feed.post/old").is(404)
		fresh.getPost("at://did:plc:back/app.bsky.feed.post/new").is(200)

		fresh.getPost("https://b.example/s/1").is(200)
		fresh.ingestAs("source=toots", `{"event":"delete","payload":"1"}`)
		fresh.getPost("https://b.example/s/1").is(410)
	})
}
