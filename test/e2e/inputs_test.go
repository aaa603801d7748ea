package e2e_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/millrace/millrace/post"
)

func tweetLine(id int, rest string) string {
	return fmt.Sprintf(`{"id_str":"%d","created_at":"Tue Jan 14 20:28:42 +0000 2020","user":{"id_str":"7","screen_name":"ada"},"text":"otter %d"%s}`, id, id, rest) + "\r\n"
}

func mastodonStatus(id int, rest string) string {
	return fmt.Sprintf(`{"id":"%d","uri":"https://b.example/s/%d","account":{"acct":"bob@b.example"},"content":"<p>otter</p>","spoiler_text":""%s}`, id, id, rest)
}

func skyFrame(micros int, did, rest string) string {
	return fmt.Sprintf(`{"did":"did:plc:%s","time_us":%d,%s}`, did, 1790000000000000+micros, rest) + "\n"
}

func skyCommit(operation, collection, key, record string) string {
	return fmt.Sprintf(`"kind":"commit","commit":{"operation":%q,"collection":"app.bsky.%s","rkey":%q,"record":%s}`,
		operation, collection, key, record)
}

func skyAccount(status string) string {
	return fmt.Sprintf(`"kind":"account","account":{"active":%t,"status":%q}`, status == "", status)
}

type tally struct{ Accepted, Repeats, Skipped, Rejected int }

func (s *testServer) ingestAs(query, body string) tally {
	s.t.Helper()
	return decode[tally](s.call("POST /v1/ingest?"+query, body).is(200))
}

// streamAll makes the stream "all", which gets every post and every delete.
func (s *testServer) streamAll() {
	s.t.Helper()
	s.call("PUT /v1/streams/all", `{"kind":"firehose","deletes":"all"}`).is(201)
}

func (s *testServer) getPost(id string) reply {
	return s.call("GET /v1/posts/"+url.PathEscape(id)+"?wait=true", "")
}

func TestIngestTakesEveryFormatInOneBody(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.streamAll()
	s.stream("ada", "from:7")
	s.call("PUT /v1/streams/raw", `{"kind":"firehose","format":"original"}`).is(201)
	body := `{"data":[{"id":"2","author_id":"7","text":"kept"},{"id":"3","author_id":"8","text":"regretted"}],"includes":{"users":[]}}` + "\n" +
		tweetLine(1, "") + `{"limit":{"track":5}}` + "\n" + line("n", "native") + `{"id_str":"9","text":` + "\n" +
		`{"delete":{"status":{"id":3}}}` + "\n"
	assert.Equal(t, tally{Accepted: 5, Skipped: 1, Rejected: 1}, s.ingestAs("", body))
	assert.Equal(t, tally{Accepted: 5, Repeats: 5, Skipped: 1, Rejected: 1},
		s.ingestAs("format=auto", strings.Replace(body, "kept", "spelled otherwise", 1)))
	assert.Equal(t, []string{"twitter:2", "twitter:1", "n", "delete twitter:3"}, s.all("all"))
	assert.Equal(t, []string{"twitter:2", "twitter:1"}, s.all("ada"))
	raw := strings.Join(s.rawReplay("raw", "start"), "")
	assert.Contains(t, raw, `"format":"twitter"`)
	assert.Contains(t, raw, `"text":"kept"`)
	assert.NotContains(t, raw, "regretted")

	assert.Equal(t, tally{Rejected: 1}, s.ingestAs("format=mastodon", tweetLine(4, "")))
	assert.Equal(t, tally{Accepted: 1}, s.ingestAs("format=twitter&import=true", tweetLine(4, "")))
	assert.Equal(t, tally{Accepted: 1}, s.ingestAs("", rssOf("a")))
	s.call("POST /v1/ingest?format=csv", "").refused(400, "unknown_format")
}

func TestAPageMayBeLongerThanABatch(t *testing.T) {
	t.Parallel()
	s := start(t)
	var posts []string
	for i := range 5000 {
		posts = append(posts, fmt.Sprintf(`{"id":"%d","text":"x"}`, i))
	}
	assert.Equal(t, tally{Accepted: 5000}, s.ingestAs("", `{"data":[`+strings.Join(posts, ",")+`]}`))
}

func TestARetweetDoesNotKeepADeletedText(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.firehose("all")
	s.ingestAs("", tweetLine(2, `,"retweeted_status":`+strings.TrimSpace(tweetLine(1, ""))))
	assert.Equal(t, "RT @ada: otter 1", decode[post.Post](s.getPost("twitter:2")).Text)
	s.ingestAs("", `{"delete":{"status":{"id":1}}}`)
	assert.NotContains(t, s.getPost("twitter:2").body+strings.Join(s.rawReplay("all", "start"), ""), "otter")
}

func TestADeleteReachesAPostThatWasSeenOnlyInsideAnother(t *testing.T) {
	t.Parallel()
	boost := mastodonStatus(2, `,"reblog":`+mastodonStatus(1, `,"content":"heron"`)) + "\n"
	quote := mastodonStatus(2, `,"quote":{"state":"accepted","quoted_status":`+mastodonStatus(1, `,"content":"heron"`)+"}") + "\n"
	const mastodonDelete, status = `{"event":"delete","payload":"1"}` + "\n", "https://b.example/s/2"
	for name, c := range map[string]struct{ outer, deletion, id string }{
		"boost": {boost, mastodonDelete, status},
		"quote": {quote, mastodonDelete, status},
		"retweet without its original": {`{"data":{"id":"2","text":"RT @ada: heron","author_id":"7","referenced_tweets":[{"type":"retweeted","id":"1"}]}}` + "\n",
			`{"delete":{"status":{"id":1}}}` + "\n", "twitter:2"},
	} {
		for order, bodies := range map[string][]string{"after": {c.outer, c.deletion}, "before": {c.deletion, c.outer}} {
			t.Run(name+", deleted "+order, func(t *testing.T) {
				t.Parallel()
				s := start(t)
				s.firehose("native")
				s.call("PUT /v1/streams/original", `{"kind":"firehose","format":"original"}`).is(201)
				s.ingestAs("", bodies[0])
				if order == "after" {
					assert.Contains(t, s.getPost(c.id).body, "heron")
				}
				assert.Zero(t, s.ingestAs("", bodies[1]).Rejected)
				assert.NotContains(t, s.getPost(c.id).body, "heron")
				for _, stream := range []string{"native", "original"} {
					replay := strings.Join(s.rawReplay(stream, "start"), "")
					assert.Contains(t, replay, c.id)
					assert.NotContains(t, replay, "heron")
				}
			})
		}
	}
}

func TestMastodonsDeletesFindTheirPosts(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *testServer) {
		s.streamAll()
		deleteOf := func(id int) string { return fmt.Sprintf(`{"event":"delete","payload":"%d"}`, id) + "\n" }
		s.ingestAs("", mastodonStatus(1, "")+"\n"+mastodonStatus(2, "")+"\n"+deleteOf(2)+deleteOf(4))
		s.restart()
		s.ingestAs("source=elsewhere", deleteOf(1))
		s.ingestAs("", mastodonStatus(3, `,"in_reply_to_id":"1"`)+"\n"+mastodonStatus(4, ""))
		assert.Equal(t, "https://b.example/s/1", decode[post.Post](s.getPost("https://b.example/s/3")).ReplyTo.ID)

		edit := mastodonStatus(3, `,"content":"beaver","edited_at":"2026-01-02T03:04:05Z"`)
		assert.Equal(t, tally{Accepted: 4, Repeats: 2}, s.ingestAs("", edit+"\n"+edit+"\n"+deleteOf(1)+deleteOf(1)))
		assert.Equal(t, "beaver", decode[post.Post](s.getPost("https://b.example/s/3")).Text)
		assert.Equal(t, []string{"delete https://b.example/s/2", "https://b.example/s/3", "delete https://b.example/s/4",
			"edit https://b.example/s/3", "delete https://b.example/s/1"}, s.all("all"))
	})
}

func TestAccountsAndFollowsOfANetwork(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *testServer) {
		const id = "at://did:plc:a/app.bsky.feed.post/k"
		follow := skyFrame(2, "b", skyCommit("create", "graph.follow", "f", `{"subject":"did:plc:a"}`))
		home := func() string { return s.call("GET /v1/users/did:plc:b/timeline?wait=true", "").is(200).body }
		assert.Equal(t, tally{Accepted: 1, Skipped: 1},
			s.ingestAs("", skyFrame(1, "a", skyCommit("create", "feed.post", "k", `{"text":"otter"}`))+follow))
		assert.NotContains(t, home(), id)
		s.ingestAs("follows=true", follow)
		assert.Contains(t, home(), id)

		s.ingestAs("", skyFrame(3, "a", skyAccount("takendown")))
		s.getPost(id).refused(404, "post_hidden")
		s.restart()
		s.ingestAs("", skyFrame(4, "a", skyAccount(""))+skyFrame(5, "a", skyAccount("deactivated"))+skyFrame(6, "a", skyAccount("")))
		s.getPost(id).is(200)
		s.ingestAs("follows=true", skyFrame(7, "b", skyCommit("delete", "graph.follow", "f", "null")))
		assert.NotContains(t, home(), id)

		// The network cannot undo a moderator's hiding.
		s.call("PATCH /v1/users/did:plc:a", `{"hidden":true}`).is(200)
		assert.Equal(t, tally{Accepted: 2, Repeats: 2},
			s.ingestAs("", skyFrame(8, "a", skyAccount("deactivated"))+skyFrame(9, "a", skyAccount(""))))
		s.getPost(id).refused(404, "post_hidden")

		s.ingestAs("", skyFrame(10, "a", skyAccount("deleted")))
		s.getPost(id).refused(410, "post_deleted")
		s.call("GET /v1/users/did:plc:a", "").refused(410, "user_erased")
	})
}

func TestASourcesPostsAreStoredForAsLongAsItSays(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *testServer) {
		s.call("PUT /v1/streams/all", `{"kind":"firehose","deletes":"all","feed":"news"}`).is(201)
		s.call("PUT /v1/users/bob/following/users/ada", "").is(204)
		live := s.follow("all", "")
		for _, store := range []string{"none", "2d", "forever"} {
			up := newUpstream(t, sends(line("post-"+store, "otter-"+store),
				fmt.Sprintf(`{"id":"post-%s","author":"ada","text":"otter-%s!","version":2}`+"\n", store, store)))
			s.putSource(store, "http", up.URL, `,"store":"`+store+`"`)
			assert.Equal(t, []string{"post-" + store, "edit post-" + store}, names(live.take(2)))
		}
		shown := func(want ...string) bool {
			for _, path := range []string{"users/bob/timeline", "users/ada/posts", "feeds/news"} {
				body := s.call("GET /v1/"+path+"?wait=true", "").is(200).body
				if strings.Count(body, `"id":"post-`) != len(want) || !strings.Contains(body, want[0]) {
					return false
				}
			}
			return true
		}
		s.eventually(func() bool { return shown("post-2d", "post-forever") })
		s.getPost("post-none").refused(404, "post_not_found")

		// By now both are old enough for the archive, where one could never be removed.
		s.skew.Add(int64(47 * time.Hour))
		s.restart()
		assert.True(t, shown("post-2d", "post-forever"))
		s.skew.Add(int64(2 * time.Hour))
		s.eventually(func() bool { return shown("post-forever") })
		s.getPost("post-2d").refused(404, "post_not_found")
		s.getPost("post-forever").is(200)
		assert.Len(t, s.all("all"), 6, "streams keep them until the log's retention ends, and hear of no delete")
		assert.NotContains(t, s.logs.String(), "level=ERROR")
	}, allowLoopback, func(s *testServer) {
		s.config.ArchiveAfter = time.Minute
		s.config.Retention = 1000 * time.Hour
	})
}
