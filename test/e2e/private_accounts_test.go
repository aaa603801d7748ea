package e2e_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/post"
)

func (s *testServer) setPrivate(user string, private bool) {
	s.t.Helper()
	r := s.call("PATCH /v1/users/"+user, fmt.Sprintf(`{"private":%t}`, private)).is(200)
	require.Equal(s.t, private, decode[struct{ Private bool }](r).Private)
}

// asksToFollow follows a private account.
func (s *testServer) asksToFollow(user, other string) {
	s.t.Helper()
	r := s.call("PUT /v1/users/"+user+"/following/users/"+other, "").is(202)
	require.JSONEq(s.t, `{"state":"pending"}`, r.body)
}

// relations returns the ids in a list such as "ada/followers", read in small pages.
func (s *testServer) relations(list string, query ...string) (ids []string) {
	s.t.Helper()
	for cursor := ""; ; {
		p := decode[struct {
			Items []struct {
				ID      string
				Profile *post.Author
			}
			Next string
		}](s.call("GET /v1/users/"+list+"?wait=true&limit=3&cursor="+cursor+"&"+strings.Join(query, "&"), "").is(200))
		for _, it := range p.Items {
			ids = append(ids, it.ID)
		}
		if cursor = p.Next; cursor == "" {
			return ids
		}
	}
}

func (s *testServer) foundBy(q, viewer string) []string {
	s.t.Helper()
	return s.page("/v1/search?wait=true&q=" + q + "&viewer=" + viewer).ids()
}

func TestAPrivateAccountIsForItsFollowers(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *testServer) {
		everyone := []string{"", "ada", "fan", "member", "eve", "lurker"}
		s.call("PUT /v1/streams/all", `{"kind":"firehose","deletes":"all"}`).is(201)
		s.privateFeed("group", "member")
		s.follows("fan", "ada")
		s.follows("eve", "bob")
		s.follows("lurker", "forum:1")
		s.relate("PUT eve following/feeds/news", "")
		s.call("PUT /v1/users/ada/identities/forum/1", "").is(200)
		s.says("ada", "early", `,"feeds":["news"],"mentions":["eve"]`)
		s.says("forum:1", "linked", "")
		s.says("bob", "quote", `,"quote_of":{"id":"early","author":"ada","text":"Otters."}`)
		s.reposts("bob", "repost", "early")
		feedURL := decode[struct{ URLs map[string]string }](s.call("POST /v1/feeds/news/secret", "").is(201)).URLs["rss"]
		_, feedPath, _ := strings.Cut(feedURL, "/v1/")
		rss := func() string { return s.call("GET /v1/"+feedPath, "", "Authorization", "").is(200).body }
		total := func() int {
			return decode[struct{ Total int }](s.call("GET /v1/search/counts?wait=true&q=from:ada", "").is(200)).Total
		}
		require.Contains(t, rss(), "Text of early")
		require.Equal(t, 1, total())

		s.setPrivate("ada", true)
		s.setPrivate("ada", true)
		s.call("PUT /v1/users/ada", `{"private":null}`).is(200)
		s.call("PUT /v1/users/ada/identities/forum/2", "").is(200)
		s.says("ada", "meanwhile", "")
		s.says("forum:2", "linked-later", "")
		s.says("ada", "grouped", `,"feeds":["group"]`)
		check := func(s *testServer) {
			for _, id := range []string{"early", "linked", "meanwhile", "linked-later"} {
				assert.Equal(t, []string{"ada", "fan"}, s.readers(id, everyone...), id)
			}
			assert.Equal(t, []string{"ada", "member"}, s.readers("grouped", everyone...))
			assert.ElementsMatch(t, []string{"linked-later", "meanwhile", "linked", "early"}, s.home("fan"))
			assert.Equal(t, []string{"quote"}, s.home("eve"), "neither an open feed nor a repost grants anything")
			assert.Empty(t, s.home("lurker"), "nor does an old follow of an identity")
			assert.Empty(t, s.mentions("eve"))
			assert.Empty(t, s.page("/v1/users/ada/posts?viewer=eve").Items)
			assert.Equal(t, []string{"grouped"}, s.page("/v1/users/ada/posts?viewer=member").ids())
			assert.Empty(t, s.foundBy("from:ada", ""))
			assert.Empty(t, s.foundBy("from:ada", "eve"))
			assert.ElementsMatch(t, []string{"meanwhile", "early"}, s.foundBy("from:ada", "fan"))
			assert.NotContains(t, s.call("GET /v1/posts/quote?viewer=eve", "").is(200).body, "Otters")
		}
		check(s)
		assert.NotContains(t, rss(), "Text of early")
		assert.Zero(t, total())
		assert.Equal(t, []string{"quote", "repost", "hide_user ada", "hide_user forum:1", "hide_user forum:2"}, s.all("all"))
		exported := s.call("GET /v1/export/posts", "").is(200).body
		assert.Equal(t, 2, strings.Count(exported, "\n"))
		assert.NotContains(t, exported, "Otters")
		if len(s.config.Databases) == 0 {
			check(copyOf(t, s))
			s.restart()
			check(s)
		}

		// A stream must not be told to show a user whom the other reason still withholds.
		_, cursor := s.replay("all", "")
		s.call("PATCH /v1/users/ada", `{"hidden":true}`).is(200)
		s.call("PATCH /v1/users/ada", `{"hidden":false}`).is(200)
		events, _ := s.replay("all", cursor)
		assert.Equal(t, []string{"hide_user ada", "hide_user forum:1", "hide_user forum:2"}, names(events))

		s.call("DELETE /v1/users/ada/identities/forum/2", "").is(204)
		assert.Equal(t, everyone, s.readers("linked-later", everyone...))
		s.setPrivate("ada", false)
		for _, id := range []string{"early", "linked", "meanwhile"} {
			assert.Equal(t, everyone, s.readers(id, everyone...), id)
		}
		assert.Equal(t, 2, total())
		assert.Subset(t, s.all("all"), []string{"early", "linked", "unhide_user ada", "unhide_user forum:1"})
		assert.NotContains(t, s.all("all"), "meanwhile", "what was written while private is never matched")
	})
}

func TestAFollowOfAPrivateAccountIsARequest(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *testServer) {
		s.follows("old", "ada")
		s.setPrivate("ada", true)
		s.call("PUT /v1/users/ada/identities/forum/1", "").is(200)
		s.says("ada", "p", "")
		s.says("ada", "reply", `,"reply_to":"p"`)
		s.relate("PUT old following/users/ada", `{"reposts":false}`)
		s.call("PUT /v1/users/yes/following/users/ada", `{"replies":false}`).is(202)
		for _, user := range []string{"no", "no", "shy", "foe"} {
			s.asksToFollow(user, "ada")
		}
		s.asksToFollow("sly", "forum:1")
		require.Equal(t, 2, decode[ingested](s.call("POST /v1/follows",
			"follower,followed,status\nlate,ada,pending\nold,ada,pending\n").is(200)).Accepted)
		askers := []string{"late", "sly", "foe", "shy", "no", "yes"}
		assert.Equal(t, askers, s.relations("ada/requests"))
		assert.Equal(t, []string{"ada"}, s.relations("sly/following/requests"))
		assert.Equal(t, []string{"old"}, s.relations("ada/followers"))
		assert.Empty(t, s.readers("p", askers...))
		s.call("GET /v1/users/yes/following/users/ada", "").refused(404, "relation_not_found")
		if len(s.config.Databases) == 0 {
			fresh := copyOf(t, s)
			assert.ElementsMatch(t, askers, fresh.relations("ada/requests"))
			assert.Equal(t, []string{"old"}, fresh.readers("p", append(askers, "old")...))
		}

		for range 2 {
			s.relate("PUT ada requests/yes", "")
			s.relate("DELETE ada requests/no", "")
			s.relate("DELETE ada followers/old", "")
		}
		s.relate("DELETE shy following/users/ada", "")
		s.relate("PUT ada blocks/foe", "")
		s.call("PUT /v1/users/foe/following/users/ada", "").refused(403, "blocked")
		s.relate("DELETE ada blocks/foe", "")
		for _, user := range []string{"no", "shy", "foe", "nobody"} {
			s.call("PUT /v1/users/ada/requests/"+user, "").refused(404, "request_not_found")
		}
		assert.Equal(t, []string{"late", "sly"}, s.relations("ada/requests"))
		assert.Equal(t, []string{"yes"}, s.readers("p", append(askers, "old")...))
		assert.Equal(t, []string{"p"}, s.home("yes"), "the request's options hold")
		assert.Empty(t, s.home("old"))
		assert.Empty(t, s.relations("ada/followers", "viewer=late"))
		assert.Equal(t, []string{"yes"}, s.relations("ada/followers", "viewer=yes"))

		s.call("DELETE /v1/users/sly", "").is(204)
		s.setPrivate("ada", false)
		assert.Empty(t, s.relations("ada/requests"))
		assert.Equal(t, []string{"late", "yes"}, s.relations("ada/followers"))
	})
}

func TestAWebhooksRetryObeysAnAccountThatHasGonePrivate(t *testing.T) {
	s, r := hooked(t)
	s.putHook(r.url, "").is(201)
	s.says("bob", "first", "")
	held := r.expect("first")
	s.ingest(by("ada", "early", "") + by("bob", "public", ""))
	s.page(homeOf("bob"))
	held.answer(204)
	failing := r.expect("early", "public")
	s.setPrivate("ada", true)
	failing.answer(500)
	s.hookWhen(func(h hookState) bool { return h.Failures > 0 })
	s.skew.Add(int64(time.Hour))
	r.expect("public").answer(204)
}

func TestJoinedAccountsArePrivateIfEitherWas(t *testing.T) {
	t.Parallel()
	s := start(t, allowLoopback)
	provider := s.openID()
	for i, keptIsPrivate := range []bool{true, false} {
		home := s.visitor()
		second := fmt.Sprint("work", i)
		kept := home.signIn(provider, fmt.Sprint("home", i)).find(signedInAs)
		absorbed := s.visitor().signIn(provider, second).find(signedInAs)
		s.says("sso:"+second, second, "")
		s.says(absorbed, "own-"+second, "")
		s.follows("fan", absorbed)
		admitted, waiting := []string{"fan"}, []string(nil)
		if keptIsPrivate {
			admitted, waiting = nil, admitted
			s.setPrivate(kept, true)
		} else {
			s.setPrivate(absorbed, true)
		}
		require.Equal(t, kept, home.submit(home.signIn(provider, second), "/join").find(signedInAs))

		assert.Equal(t, waiting, s.relations(kept+"/requests"))
		for _, id := range []string{second, "own-" + second} {
			assert.Equal(t, admitted, s.readers(id, "", "fan"), id)
		}
		s.setPrivate(kept, false)
		assert.Equal(t, []string{"", "fan"}, s.readers("own-"+second, "", "fan"))
	}
}

func TestAPrivateAccountsCommentsGoToNoBlog(t *testing.T) {
	t.Parallel()
	s := start(t, allowLoopback)
	site := newReceiver(t)
	s.hookSite("blog", "https://blog.example", site)
	mentioned := newMentioned(t)
	s.setPrivate("ada", true)
	ada := s.commenter("ada")
	for i, page := range []string{"https://blog.example/1", mentioned.url + "/1"} {
		id := s.comment(ada, page, fmt.Sprint("For my followers ", i)).ID
		waiting := s.commentWhen(id, func(c storedComment) bool { return c.Reason != "" || c.State != "queued" })
		assert.Equal(t, "queued: its author's account is private", waiting.State+": "+waiting.Reason)
	}
	assert.Empty(t, mentioned.mentions)
	id := s.comment(s.commenter("bob"), "https://blog.example/1", "For everyone").ID
	site.expect("comment " + id).answer(204)
}

func TestABackupKeepsPrivacyReactionsAndReadMarkers(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.follows("fan", "ada")
	s.setPrivate("ada", true)
	s.says("ada", "p", "")
	s.react("fan", "like", "p")
	s.react("fan", "bookmark", "p")
	require.Zero(t, s.markRead(s.notificationsOf("ada").Newest))
	s.asksToFollow("asker", "ada")
	s.says("fan", "answer", `,"reply_to":"p"`)

	fresh := restored(t, s.backup())
	fresh.notified("ada", "reply answer by fan", "follow_request by asker", "reaction like p by fan, read", "follow by fan, read")
	assert.Equal(t, []string{"ada", "fan"}, fresh.readers("p", "", "ada", "fan", "asker"))
	assert.Equal(t, []string{"asker"}, fresh.relations("ada/requests"))
	assert.Equal(t, []string{"fan like"}, fresh.reactionsTo("p", "viewer=ada"))
	assert.Equal(t, []string{"p bookmark"}, fresh.reactionsBy("fan", "viewer=fan", "kind=bookmark"))
	assert.Contains(t, fresh.call("GET /v1/posts?id=p&viewer=fan", "").is(200).body,
		`"counts":{"replies":1,"reposts":0,"quotes":0,"reactions":{"like":1}}`)
}
