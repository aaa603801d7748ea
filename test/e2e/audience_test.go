package e2e_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/post"
)

const followersOnly = `,"visibility":"followers"`

func (s *testServer) privateFeed(name string, members ...string) {
	s.t.Helper()
	s.call("PUT /v1/feeds/"+name, `{"private":true}`).is(200)
	for _, member := range members {
		s.relate("PUT "+member+" following/feeds/"+name, "")
	}
}

// readers returns those of some viewers who may read a post by its id. The public is "".
func (s *testServer) readers(id string, viewers ...string) (allowed []string) {
	s.t.Helper()
	for _, viewer := range viewers {
		if r := s.call("GET /v1/posts/"+id+"?wait=true&viewer="+viewer, ""); r.status == 200 {
			allowed = append(allowed, viewer)
		} else {
			r.refused(404, "post_not_found")
		}
	}
	return allowed
}

func (s *testServer) feed(name, viewer string) []string {
	s.t.Helper()
	return idsOf(s.pageThrough("/v1/feeds/"+name+"?wait=true&viewer="+viewer, 200))
}

func (s *testServer) mentions(user string) []string {
	s.t.Helper()
	return idsOf(s.pageThrough("/v1/users/"+user+"/mentions?wait=true", 2))
}

func (s *testServer) importPosts(body string) ingested {
	s.t.Helper()
	return decode[ingested](s.call("POST /v1/ingest?import=true", body).is(200))
}

func rejectedLines(result ingested) (lines []int) {
	for _, e := range result.Errors {
		lines = append(lines, e.Line)
	}
	return lines
}

func TestAFollowersOnlyPostNamesOnlyPrivateFeeds(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *testServer) {
		everyone := []string{"", "bob", "member", "fan", "stranger"}
		s.follows("fan", "bob")
		s.relate("PUT stranger following/feeds/tag", "")
		s.privateFeed("group", "member")
		assert.JSONEq(t, `{"id":"group","private":true}`, s.call("PUT /v1/feeds/group", `{}`).is(200).body)
		s.call("PUT /v1/feeds/group", `{"privat":false}`).is(422)
		s.restart()
		assert.Contains(t, s.call("GET /v1/feeds/group", "").is(200).body, `"private":true`)
		assert.Contains(t, s.call("GET /v1/feeds/tag", "").is(200).body, `"private":false`)

		const dated = `,"created_at":"2020-01-01"`
		refusedFields := []string{followersOnly + `,"feeds":["tag"]`, followersOnly + `,"feeds":["group","tag"]`, `,"feeds":["tag","group"]`}
		for _, fields := range refusedFields {
			assert.Contains(t, s.call("POST /v1/posts", by("bob", "no", fields)).refused(422, "feed_not_private").body, "PUT /v1/feeds")
			assert.Equal(t, 1, s.ingest(by("bob", "no", fields)).Rejected)
			assert.Equal(t, 1, s.importPosts(by("bob", "no", fields+dated)).Rejected)
		}
		s.firehose("all")
		s.says("bob", "single", `,"feeds":["group"]`)
		s.ingest(by("bob", "bulk", `,"feeds":["group"],"visibility":"public"`))
		s.importPosts(by("bob", "imported", `,"feeds":["group"]`+dated))
		for _, id := range []string{"single", "bulk", "imported"} {
			assert.Equal(t, []string{"bob", "member"}, s.readers(id, everyone...), id)
		}
		assert.Equal(t, []string{"bulk", "single", "imported"}, s.home("member"))
		assert.Empty(t, s.home("fan"))
		assert.Empty(t, s.feed("group", ""))
		assert.Empty(t, s.all("all"))

		s.call("PUT /v1/streams/s", `{"feed":"group"}`).is(201)
		s.addRules("s", "otter")
		s.post("filed", "otter")
		assert.Equal(t, everyone, s.readers("filed", everyone...), "a stream's filing changes no audience")

		s.call("PUT /v1/feeds/group", `{"private":false}`).is(200)
		s.relate("PUT stranger following/feeds/group", "")
		assert.Equal(t, []string{"bob"}, s.readers("single", everyone...), "an open feed grants nothing")
		assert.Equal(t, []string{"filed"}, s.home("stranger"))
	})
}

func TestNoEditChangesAnAudience(t *testing.T) {
	t.Parallel()
	s := start(t)
	everyone := []string{"", "bob", "member", "other", "fan"}
	s.follows("fan", "bob")
	s.privateFeed("group", "member")
	s.privateFeed("second", "other")
	s.says("bob", "g", `,"feeds":["group"]`)
	s.says("bob", "f", followersOnly)
	s.says("bob", "public", "")
	for _, feeds := range []string{`[]`, `null`, `["tag"]`, `["second"]`, `["group","second"]`} {
		s.call("PATCH /v1/posts/g", `{"feeds":`+feeds+`}`).refused(422, "fixed_field")
		assert.Equal(t, 1, s.ingest(by("bob", "g", followersOnly+`,"version":2,"feeds":`+feeds)).Rejected, feeds)
	}
	s.call("PATCH /v1/posts/g", `{"visibility":"public"}`).refused(422, "fixed_field")
	s.call("PATCH /v1/posts/f", `{"feeds":["group"]}`).refused(422, "fixed_field")
	s.call("PATCH /v1/posts/public", `{"feeds":["group"]}`).refused(422, "fixed_field")
	s.call("PATCH /v1/posts/public", `{"feeds":["tag"]}`).is(200)
	s.call("PATCH /v1/posts/g", `{"text":"Edited","feeds":["group","group"]}`).is(200)
	assert.Zero(t, s.ingest(by("bob", "g", `,"version":3,"feeds":["group"]`)).Rejected)

	// These edits come before the store has their posts.
	assert.Equal(t, []int{2, 3, 4}, rejectedLines(s.ingest(by("bob", "early", `,"feeds":["group"]`)+
		by("bob", "early", `,"version":2,"feeds":["second"]`)+by("bob", "early", `,"version":3`+followersOnly)+
		by("bob", "early", `,"version":4`)+by("bob", "early", `,"version":5,"feeds":["group"]`))))
	s.ingest(by("bob", "apart", `,"feeds":["group"]`))
	assert.Equal(t, 1, s.ingest(by("bob", "apart", `,"version":2`+followersOnly)).Rejected)

	for _, id := range []string{"g", "early", "apart"} {
		assert.Equal(t, []string{"bob", "member"}, s.readers(id, everyone...), id)
	}
	assert.Equal(t, []string{"bob", "fan"}, s.readers("f", everyone...))
	s.privateFeed("tag")
	s.call("PATCH /v1/posts/public", `{"text":"Still public"}`).is(200)
	assert.Equal(t, everyone, s.readers("public", everyone...))
}

func TestAPostByItsIDObeysItsViewer(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.says("bob", "p", "")
	s.says("bob", "private", followersOnly)
	s.says("cy", "quote", `,"quote_of":`+by("bob", "p", ""))
	s.call("POST /v1/posts", `{"id":"copy","author":"cy","text":"Text of p.","repost_of":"p"}`).is(201)
	s.follows("fan", "bob")
	s.follows("blocked", "bob")
	s.relate("PUT bob blocks/blocked", "")
	s.relate("PUT blocker blocks/bob", "")
	s.relate("PUT muter mutes/bob", "")
	everyone := []string{"", "bob", "fan", "blocked", "blocker", "muter"}
	assert.Equal(t, []string{"", "bob", "fan", "muter"}, s.readers("p", everyone...))
	assert.Equal(t, []string{"bob", "fan"}, s.readers("private", everyone...))
	assert.Equal(t, s.call("GET /v1/posts/unknown", "").body, s.call("GET /v1/posts/private?viewer=muter", "").body)
	s.call("GET /v1/posts/private", "").is(200)
	for _, id := range []string{"quote", "copy"} {
		assert.Contains(t, s.call("GET /v1/posts/"+id+"?viewer=fan", "").is(200).body, "Text of p.")
		assert.NotContains(t, s.call("GET /v1/posts/"+id+"?viewer=blocked", "").is(200).body, "Text of p.")
	}
}

func TestNoFollowIsMadeDuringABlock(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *testServer) {
		s.says("bob", "private", followersOnly)
		s.says("eve", "hers", followersOnly)
		s.call("PUT /v1/users/bob/identities/forum/12", "").is(200)
		s.follows("old", "bob")
		s.relate("PUT bob blocks/eve", "")
		s.relate("PUT bob blocks/old", "")
		for _, follow := range []string{"eve/following/users/bob", "bob/following/users/eve", "eve/following/users/forum:12"} {
			s.call("PUT /v1/users/"+follow, "").refused(403, "blocked")
		}
		result := decode[ingested](s.call("POST /v1/follows", "eve bob\nfan bob\nbob eve\n").is(200))
		assert.Equal(t, []int{1, 3}, rejectedLines(result))
		assert.Contains(t, result.Errors[0].Reason, "blocks")
		s.relate("DELETE bob blocks/eve", "")
		s.relate("DELETE bob blocks/old", "")
		assert.Equal(t, []string{"fan", "old"}, s.readers("private", "eve", "fan", "old"))
		assert.Empty(t, s.readers("hers", "bob"))

		// Of a follow and a block at once, the reply to the follow says which came first.
		for i := range 10 {
			user := fmt.Sprint("racer", i)
			var block sync.WaitGroup
			block.Go(func() { s.relate("PUT bob blocks/"+user, "") })
			status := s.call("PUT /v1/users/"+user+"/following/users/bob", "").status
			block.Wait()
			s.relate("DELETE bob blocks/"+user, "")
			assert.Equal(t, status == 204, len(s.readers("private", user)) == 1, status)
		}
	})
}

func TestANetworksFollowIsNotTakenDuringABlock(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.says("did:plc:bob", "private", followersOnly)
	s.relate("PUT did:plc:bob blocks/did:plc:eve", "")
	for _, follower := range []string{"did:plc:eve", "did:plc:fan"} {
		result := decode[ingested](s.call("POST /v1/ingest?follows=true", `{"did":"`+follower+`","time_us":1,"kind":"commit",`+
			`"commit":{"operation":"create","collection":"app.bsky.graph.follow","rkey":"a","record":{"subject":"did:plc:bob"}}}`))
		assert.Equal(t, follower == "did:plc:eve", result.Rejected == 1)
	}
	s.relate("DELETE did:plc:bob blocks/did:plc:eve", "")
	assert.Equal(t, []string{"did:plc:fan"}, s.readers("private", "did:plc:eve", "did:plc:fan"))
}

func TestAMentionBelongsToWhoeverHeldTheHandle(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *testServer) {
		mention := func(id string) { s.says("bob", id, `,"mentions":["Otter"]`) }
		mention("before")
		s.call("PUT /v1/users/u1", `{"handle":"otter"}`).is(200)
		for _, handle := range []string{"otter", "OTTER", "@Otter"} {
			s.call("PUT /v1/users/u2", `{"handle":"`+handle+`"}`).refused(409, "handle_taken")
		}
		mention("first")
		s.says("bob", "edited", "")
		s.call("PATCH /v1/users/u1", `{"handle":"heron"}`).is(200)
		mention("between")
		s.call("PUT /v1/users/u2", `{"handle":"Otter"}`).is(200)
		mention("second")
		s.call("PATCH /v1/posts/edited", `{"mentions":["otter"]}`).is(200)
		s.call("PATCH /v1/posts/first", `{"text":"Edited"}`).is(200)
		s.says("bob", "new", `,"mentions":["heron"]`)
		s.call("PUT /v1/users/u2", `{}`).is(200)
		s.call("PATCH /v1/users/u1", `{"handle":"otter"}`).is(200)
		s.call("PATCH /v1/posts/edited", `{"text":"Again"}`).is(200)
		mention("back")
		for range 2 {
			assert.Equal(t, []string{"back", "new", "first", "before"}, s.mentions("u1"))
			assert.Equal(t, []string{"second", "edited"}, s.mentions("u2"))
			s.restart()
		}

		s.call("DELETE /v1/users/u1", "").is(204)
		var takers sync.WaitGroup
		statuses := make([]int, 6)
		for i := range statuses {
			takers.Go(func() { statuses[i] = s.call(fmt.Sprint("PUT /v1/users/t", i), `{"handle":"otter"}`).status })
		}
		takers.Wait()
		assert.ElementsMatch(t, []int{200, 409, 409, 409, 409, 409}, statuses)
		mention("last")
		for i, status := range statuses {
			profile := decode[post.Author](s.call(fmt.Sprint("GET /v1/users/t", i), ""))
			assert.Equal(t, status == 200, profile.Handle == "otter")
			assert.Equal(t, map[int][]string{200: {"last"}}[status], s.mentions(profile.ID))
		}
	})
}

func TestMentionsHaveALimit(t *testing.T) {
	t.Parallel()
	s := start(t)
	var text strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&text, "@u%d ", i)
	}
	s.post("full", text.String())
	assert.Equal(t, []string{"full"}, s.mentions("u999"))
	assert.Contains(t, s.call("POST /v1/posts", line("over", text.String()+"@one")).refused(413, "too_large").body, "1,000")
	s.call("PATCH /v1/posts/full", `{"text":"`+text.String()+`@one"}`).refused(413, "too_large")
	assert.Equal(t, 1, s.ingest(line("over", text.String()+"@one")).Rejected)
}

func TestWhatAnAppHasWithdrawnIsNotImported(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.says("bob", "private", followersOnly)
	result := decode[struct{ Accepted, Skipped int }](s.call("POST /v1/follows",
		"follower,followed,status\nfan,bob,accepted\neve,bob,pending\nmal,bob,rejected\n").is(200))
	assert.Equal(t, [2]int{2, 1}, [2]int{result.Accepted, result.Skipped})
	assert.Equal(t, []string{"fan"}, s.readers("private", "fan", "eve", "mal"))

	const dated = `,"created_at":"2020-01-01"`
	require.Zero(t, s.importPosts(by("ada", "kept", dated+`,"deleted_at":null`)+
		by("ada", "zero", dated+`,"deleted_at":"0001-01-01T00:00:00Z"`)+
		by("ada", "gone", dated+`,"deleted_at":"2020-02-02 10:00:00"`)+
		`{"id":"blank","author":"ada","text":null,"Deleted_At":1580637600}`+"\n"+
		by("ada", "quote", dated+`,"quote_of":{"id":"inner","author":"cy","text":"Regret","deleted_at":"2020-02-02"}`)).Rejected)
	assert.Equal(t, []string{"quote", "zero", "kept"}, s.home("ada"))
	s.call("GET /v1/posts/gone", "").refused(410, "post_deleted")
	assert.NotContains(t, s.call("GET /v1/posts/quote", "").is(200).body, "Regret")
	s.call("POST /v1/posts", by("ada", "single", `,"deleted_at":"2020-02-02"`)).refused(422, "invalid_post")
	s.call("PATCH /v1/posts/kept", `{"deleted_at":"2020-02-02"}`).refused(422, "invalid_post")
}
