package e2e_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/post"
)

// tweetBy makes a tweet of v1.1, written at the start of 2007.
func tweetBy(user, id int, rest string) string {
	return fmt.Sprintf(`{"id_str":"%d","created_at":"Mon Jan 01 00:00:00 +0000 2007","text":"otter",`+
		`"user":{"id_str":"%d","screen_name":"u%[2]d"}%s}`, id, user, rest) + "\n"
}

func userNotices(user int, names ...string) (body string) {
	for _, name := range names {
		body += fmt.Sprintf(`{"user_%s":{"id":%d}}`, name, user) + "\n"
	}
	return body
}

func TestEachReasonToHideAnAccountIsLiftedByItself(t *testing.T) {
	onEachDatabase(t, func(_ *testing.T, s *testServer) {
		s.ingestAs("", tweetBy(7, 1, "")+userNotices(7, "protect", "suspend", "unsuspend", "undelete"))
		s.getPost("twitter:1").refused(404, "post_hidden")
		s.restart()
		for _, name := range []string{"delete", "unprotect", "suspend", "undelete"} {
			s.ingestAs("", userNotices(7, name))
			s.getPost("twitter:1").refused(404, "post_hidden")
		}
		s.ingestAs("", userNotices(7, "unsuspend"))
		s.getPost("twitter:1").is(200)
		s.ingestAs("", userNotices(7, "protect", "unprotect", "suspend"))
		s.getPost("twitter:1").refused(404, "post_hidden")

		// A moderator's hiding stays, whether it came before the network's or after.
		s.ingestAs("", tweetBy(8, 2, "")+tweetBy(9, 3, "")+`{"drop":{"status":{"id":3}}}`)
		s.call("PUT /v1/users/twitter:8", `{"hidden":true}`).is(200)
		s.call("PUT /v1/users/twitter:7", `{"hidden":true}`).is(200)
		s.call("PATCH /v1/posts/twitter:3", `{"hidden":true}`).is(200)
		s.ingestAs("", userNotices(8, "protect", "unprotect")+userNotices(7, "unsuspend")+`{"undrop":{"status":{"id":3}}}`)
		for _, id := range []string{"twitter:1", "twitter:2", "twitter:3"} {
			s.getPost(id).refused(404, "post_hidden")
		}
	})
}

func TestWithheldPostsAreHiddenWhereReadersMayBe(t *testing.T) {
	t.Parallel()
	body := tweetBy(7, 1, "") + tweetBy(7, 2, `,"withheld_in_countries":["TR"]`) + tweetBy(8, 3, "") + tweetBy(7, 4, "") +
		tweetBy(7, 5, `,"withheld_copyright":true`) +
		`{"status_withheld":{"id":1,"user_id":7,"withheld_in_countries":["DE"]}}` + "\n" +
		`{"user_withheld":{"id":8,"withheld_in_countries":["IN"]}}` + "\n" + userNotices(8, "unsuspend") +
		`{"undrop":{"status":{"id":1}}}` + "\n"
	for countries, want := range map[string][]string{"": {"twitter:4"}, "us de": {"twitter:2", "twitter:3", "twitter:4"}} {
		s := start(t, func(s *testServer) { s.config.ReaderCountries = strings.Fields(countries) })
		s.firehose("all")
		assert.Zero(t, s.ingestAs("", body).Rejected)
		var shown []string
		events, _ := s.replay("all", "start")
		for _, e := range events {
			if e.Post != nil {
				shown = append(shown, e.Post.ID)
			}
		}
		assert.Equal(t, want, shown)
		s.getPost("twitter:1").refused(404, "post_hidden")
	}
}

func TestAScrubbedLocationIsServedNowhere(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *testServer) {
		at := func(name string) string {
			return `,"coordinates":{"coordinates":[-105.25,40.5]},"place":{"name":"` + name + `"}`
		}
		s.firehose("native")
		s.call("PUT /v1/streams/original", `{"kind":"firehose","format":"original"}`).is(201)
		s.ingestAs("", tweetBy(7, 10, at("Scrubbed"))+tweetBy(7, 30, at("Later"))+tweetBy(8, 5, at("Scrubbed"))+
			tweetBy(8, 40, `,"quoted_status":`+strings.TrimSpace(tweetBy(7, 10, at("Scrubbed")))))
		served := func() (all []string) {
			for _, stream := range []string{"native", "original"} {
				all = append(all, strings.Join(s.rawReplay(stream, "start"), ""))
			}
			return append(all,
				s.call("GET /v1/export/posts", "").is(200).body,
				s.getPost("twitter:10").is(200).body+s.getPost("twitter:30").body+s.getPost("twitter:40").body,
				s.call("GET /v1/users/twitter:7/posts?wait=true", "").is(200).body+
					s.call("GET /v1/users/twitter:8/posts", "").is(200).body)
		}
		for _, body := range served() {
			require.Contains(t, body, "Scrubbed")
		}
		scrubs := `{"scrub_geo":{"user_id_str":"7","up_to_status_id_str":"20"}}` + "\n" +
			`{"id":"5","action":"delete","reason":"scrub_geo"}` + "\n" +
			`{"scrub_geo":{"user_id_str":"7","up_to_status_id_str":"3"}}` + "\n"
		s.ingestAs("", scrubs+tweetBy(7, 11, at("Scrubbed")))
		for range 2 {
			for _, body := range served() {
				assert.NotContains(t, body, "Scrubbed")
				assert.Contains(t, body, "Later")
			}
			assert.Nil(t, decode[post.Post](s.getPost("twitter:10")).Geo)
			s.restart()
		}
		assert.Equal(t, tally{Accepted: 3, Repeats: 3}, s.ingestAs("", scrubs))
	})
}

func TestComplianceBatchesOfUsersAndOfPosts(t *testing.T) {
	t.Parallel()
	result := func(id int, createdAt, reason string) string {
		return fmt.Sprintf(`{"id":"%d","action":"delete","created_at":%q,"reason":%q}`, id, createdAt, reason) + "\n"
	}
	const snowflakeUser, snowflakePost = 1170025343920402432, 1170147183095664640
	s := start(t)
	// Each of the numbers 7, 8 and 9 is both a user and a post.
	tweets := tweetBy(7, 107, "") + tweetBy(8, 108, "") + tweetBy(9, 109, "") + tweetBy(1, 7, "") + tweetBy(1, 8, "") +
		tweetBy(1, 9, "") + tweetBy(snowflakeUser, 110, "") + tweetBy(1, snowflakePost, "")
	results := result(7, "2013-06-04T17:25:51.000Z", "protected") + result(8, "2007-01-01T00:00:00.000Z", "protected") +
		result(9, "2006-06-01T00:00:00.000Z", "deleted") + result(snowflakeUser, "2019-09-06T17:25:54.667Z", "suspended") +
		result(snowflakePost, "2019-09-07T01:30:03.390Z", "deactivated")
	assert.Zero(t, s.ingestAs("", tweets+results).Rejected)
	for id, status := range map[int]int{7: 200, 107: 404, 8: 410, 108: 200, 9: 200, 109: 410, 110: 404, snowflakePost: 410} {
		s.getPost(fmt.Sprint("twitter:", id)).is(status)
	}
	s.ingestAs("", userNotices(7, "unprotect"))
	s.getPost("twitter:107").is(200)

	unclear := result(12, "2006-03-21T20:50:14.000Z", "suspended")
	assert.Contains(t, s.call("POST /v1/ingest", unclear).body, "x_posts or x_users")
	s.ingestAs("format=x_users", unclear)
	s.ingestAs("", tweetBy(12, 112, "")+tweetBy(1, 12, ""))
	s.getPost("twitter:112").is(404)
	s.getPost("twitter:12").is(200)
}

func TestAnUpdateThatOnlyRevokesAQuoteIsApplied(t *testing.T) {
	t.Parallel()
	s := start(t)
	update := func(state string) string {
		quote := fmt.Sprintf(`,"edited_at":"2026-01-02T03:04:05Z","quote":{"state":%q,"quoted_status":%s}`,
			state, mastodonStatus(1, `,"content":"heron"`))
		return `{"event":"status.update","payload":` + mastodonStatus(2, quote) + "}\n"
	}
	s.ingestAs("", update("accepted"))
	assert.Contains(t, s.getPost("https://b.example/s/2").body, "heron")
	assert.Equal(t, tally{Accepted: 3, Repeats: 2}, s.ingestAs("", update("revoked")+update("accepted")+update("revoked")))
	assert.NotContains(t, s.getPost("https://b.example/s/2").is(200).body, "heron")
}

func skyPost(micros int, did, key, text string) string {
	return skyFrame(micros, did, skyCommit("create", "feed.post", key, fmt.Sprintf(`{"text":%q}`, text)))
}

func TestWhatAsksForASignInIsKeptFromFeedReaders(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *testServer) {
		profile := func(micros int, labels string) string {
			return skyFrame(micros, "a", skyCommit("update", "actor.profile", "self", `{"labels":{"values":[`+labels+`]}}`))
		}
		withoutKey := func(user string) (all string) {
			path := "/v1/users/" + url.PathEscape(user) + "/posts"
			s.call("GET "+path+"?wait=true", "").is(200)
			secret := decode[struct{ Secret string }](s.call("POST "+path+"/secret", "").is(201)).Secret
			for _, format := range []string{"native", "atom", "rss", "jsonfeed"} {
				all += s.call("GET "+path+"?format="+format+"&secret="+secret, "", "Authorization", "").is(200).body
			}
			return all
		}
		newAppView(t, nil).serve(s)
		const shy = `{"id":"shy","author":"bob","text":"heron","labels":["!no-unauthenticated"]}`
		s.ingestAs("", shy+"\n"+`{"id":"q","author":"bob","text":"look","quote_of":`+shy+"}\n"+skyPost(1, "a", "1", "otter"))
		assert.Contains(t, withoutKey("bob"), "look")
		assert.NotContains(t, withoutKey("bob"), "heron")
		assert.Contains(t, s.call("GET /v1/users/bob/posts?format=atom", "").body, "heron")

		assert.Contains(t, withoutKey("did:plc:a"), "otter")
		s.ingestAs("", profile(2, `{"val":"!no-unauthenticated"},{"val":"bot"}`)+skyPost(3, "a", "2", "beaver")+
			skyFrame(4, "a", skyCommit("create", "feed.post", "3", `{"text":"mink"}`))+
			skyPost(5, "b", "1", "stoat")+
			skyFrame(6, "a", skyCommit("create", "feed.repost", "4", `{"subject":{"uri":"at://did:plc:b/app.bsky.feed.post/1"}}`)))
		s.restart()
		assert.NotRegexp(t, "otter|beaver|mink|stoat", withoutKey("did:plc:a"))
		later := decode[post.Post](s.getPost("at://did:plc:a/app.bsky.feed.post/2"))
		assert.Equal(t, []string{post.LabelNoUnauthenticated}, later.Labels)
		assert.True(t, later.Author.Bot)

		s.ingestAs("", profile(7, ""))
		assert.Contains(t, withoutKey("did:plc:a"), "otter")
	}, allowLoopback)
}

// texts returns those of the posts in a stream's replay.
func (s *testServer) texts(stream string) (texts []string) {
	events, _ := s.replay(stream, "start")
	for _, e := range events {
		if e.Post != nil {
			texts = append(texts, e.Post.Text)
		}
	}
	return texts
}

func TestARecordMadeAgainUnderItsKeyIsANewPost(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *testServer) {
		const uri = "at://did:plc:a/app.bsky.feed.post/k"
		s.firehose("all")
		deletion := func(micros int) string { return skyFrame(micros, "a", skyCommit("delete", "feed.post", "k", "null")) }
		history := skyPost(1, "a", "k", "first") + deletion(2) + skyPost(3, "a", "k", "second") +
			skyFrame(4, "b", skyCommit("create", "feed.post", "r", `{"text":"reply","reply":{"parent":{"uri":"`+uri+`"}}}`))
		s.ingestAs("", history)
		s.restart()
		assert.Equal(t, tally{Accepted: 4, Repeats: 4}, s.ingestAs("", history))
		assert.Equal(t, []string{"second", "reply"}, s.texts("all"))
		s.getPost(uri).is(410)
		again := decode[post.Post](s.getPost("at://did:plc:b/app.bsky.feed.post/r")).ReplyTo.ID
		assert.Equal(t, "second", decode[post.Post](s.getPost(again).is(200)).Text)

		s.ingestAs("", deletion(5)+skyPost(6, "a", "k", "third")+history)
		assert.Equal(t, []string{"reply", "third"}, s.texts("all"))

		s.call("DELETE /v1/posts/"+url.PathEscape("at://did:plc:b/app.bsky.feed.post/r"), "").is(204)
		s.ingestAs("", skyFrame(7, "b", skyCommit("delete", "feed.post", "r", "null"))+skyPost(8, "b", "r", "moderated"))
		assert.Equal(t, []string{"third"}, s.texts("all"))
	})
}

func TestAnAccountReturnsWithoutItsOldWords(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *testServer) {
		s.firehose("all")
		up := newUpstream(t, sends(skyPost(1, "a", "unstored", "old and unstored")))
		s.putSource("sky", "bluesky", up.socketURL(), `,"store":"none"`)
		s.awaitSource("sky", func(s *sourceState) bool { return s.Status.Accepted == 1 })
		s.ingestAs("", skyPost(1, "a", "stored", "old and stored"))
		s.getPost("at://did:plc:a/app.bsky.feed.post/stored").is(200)
		history := skyPost(2, "a", "old", "old") + skyFrame(3, "a", skyAccount("")) + skyFrame(4, "a", skyAccount("deleted")) +
			skyFrame(5, "a", skyAccount("")) + skyPost(6, "a", "new", "new") + skyPost(2, "a", "late", "old and late")
		for range 2 {
			assert.Zero(t, s.ingestAs("", history).Rejected)
			assert.Equal(t, []string{"new"}, s.texts("all"))
			s.getPost("at://did:plc:a/app.bsky.feed.post/stored").is(410)
			assert.NotEqual(t, 200, s.getPost("at://did:plc:a/app.bsky.feed.post/old").status)
			assert.Equal(t, []string{"at://did:plc:a/app.bsky.feed.post/new"},
				s.page("/v1/users/did:plc:a/posts?wait=true").ids())
			s.restart()
		}
		s.ingestAs("", skyFrame(7, "a", skyAccount("deleted"))+history)
		assert.Empty(t, s.texts("all"))

		s.call("DELETE /v1/users/did:plc:b", "").is(204)
		s.ingestAs("", skyFrame(8, "b", skyAccount("deleted"))+skyFrame(9, "b", skyAccount(""))+skyPost(10, "b", "k", "banned"))
		assert.Empty(t, s.texts("all"))
	}, allowLoopback)
}

func TestAResyncIsStoredAndNotStreamed(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.firehose("all")
	now := time.Date(2026, 9, 1, 12, 0, 0, 0, time.UTC)
	frame := func(kind string, at time.Time, rest string) string {
		return fmt.Sprintf(`{"$type":"message","payload":{"$type":"network.bsky.jetstream.subscribeEvents#%s",`+
			`"seq":1,"did":"did:plc:a","time":%q,%s}}`, kind, at.Format(time.RFC3339), rest) + "\n"
	}
	create := func(at time.Time, rev, text string, age time.Duration) string {
		return frame("commit", at, fmt.Sprintf(`"rev":%q,"operation":"create","collection":"app.bsky.feed.post",`+
			`"rkey":%q,"record":{"text":%[2]q,"createdAt":%q}`, rev, text, at.Add(-age).Format(time.RFC3339)))
	}
	s.ingestAs("", frame("sync", now, `"sync":{"rev":"3m2222222222a"}`)+
		create(now, "3m2222222222a", "old", 400*day)+create(now, "3m2222222222a", "fresh", time.Second)+
		create(now.Add(time.Minute), "3m3222222222a", "backdated", 400*day))
	assert.Equal(t, []string{"fresh", "backdated"}, s.texts("all"))
	s.getPost("at://did:plc:a/app.bsky.feed.post/old").is(200)
}

func TestTheLaterOfTwoEditsInOneSecondIsKept(t *testing.T) {
	t.Parallel()
	s := start(t)
	update := func(millis int, text, quote string) string {
		rest := fmt.Sprintf(`,"content":%q,"edited_at":"2026-01-02T03:04:05.%03dZ","quote":{"state":%q,"quoted_status":%s}`,
			text, millis, quote, mastodonStatus(1, `,"content":"heron"`))
		return `{"event":"status.update","payload":` + mastodonStatus(2, rest) + "}\n"
	}
	skyEdit := func(micros int, text string) string {
		return skyFrame(micros, "a", skyCommit("update", "feed.post", "k", `{"text":"`+text+`"}`))
	}
	edits := update(100, "first", "accepted") + update(200, "second", "accepted") + update(200, "second", "revoked") +
		skyEdit(1000, "first") + skyEdit(5000, "second")
	for _, repeats := range []int{0, 5} {
		assert.Equal(t, tally{Accepted: 5, Repeats: repeats}, s.ingestAs("", edits))
		s.page("/v1/feeds/none?wait=true")
		status := decode[post.Post](s.getPost("https://b.example/s/2"))
		assert.Equal(t, "second", status.Text)
		assert.Nil(t, status.QuoteOf)
		assert.Equal(t, "second", decode[post.Post](s.getPost("at://did:plc:a/app.bsky.feed.post/k")).Text)
	}
}
