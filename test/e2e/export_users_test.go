package e2e_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// copyOf exports a server and imports all of it, twice, into a new one.
func copyOf(t *testing.T, s *testServer, options ...func(*testServer)) *testServer {
	t.Helper()
	fresh := start(t, options...)
	for _, route := range [][2]string{{"users", "import/users"}, {"follows", "follows"}, {"posts", "ingest?import=true"}} {
		exported := s.call("GET /v1/export/"+route[0], "").is(200).body
		for range 2 {
			result := decode[ingested](fresh.call("POST /v1/"+route[1], exported).is(200))
			require.Empty(t, result.Errors, route[0])
			require.Equal(t, strings.Count(exported, "\n"), result.Accepted, route[0])
		}
	}
	fresh.page("/v1/feeds/none?wait=true")
	return fresh
}

func TestACopyHasTheRankings(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.call("PUT /v1/rankings/liked", `{"score":"counts.reactions.like","damp_authors":true}`).is(201)
	s.call("PUT /v1/rankings/new", `{"score":"-age"}`).is(201)
	s.call("PUT /v1/rankings/new", `{"score":"-age / hour"}`).is(200)
	fresh := copyOf(t, s)
	assert.Equal(t, s.call("GET /v1/rankings", "").body, fresh.call("GET /v1/rankings", "").body)
	assert.Contains(t, fresh.call("GET /v1/rankings/new", "").is(200).body, "-age / hour")
	bad := `{"type":"ranking","ranking":"top","score":"age"}` + "\n" + `{"type":"ranking","ranking":"x","score":"age +"}`
	assert.Equal(t, 2, decode[ingested](fresh.call("POST /v1/import/users", bad).is(200)).Rejected)
}

func TestACopyShowsEachReaderWhatTheOriginalDoes(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *testServer) {
		s.privateFeed("group", "member", "eve")
		s.privateFeed("opened", "member")
		s.follows("eve", "bob")
		s.relate("PUT member following/users/bob", `{"replies":false}`)
		s.follows("muter", "bob")
		s.call("PUT /v1/users/bob", `{"name":"Bob","handle":"otter","bio":""}`).is(200)
		s.call("PUT /v1/users/bob/identities/forum/12", "").is(200)
		s.says("forum:12", "linked", "")
		s.says("cy", "to-bob", `,"mentions":["otter"],"created_at":"2999-01-01"`)
		s.call("PATCH /v1/users/bob", `{"handle":"heron"}`).is(200)
		s.call("PUT /v1/users/member", `{"handle":"otter"}`).is(200)
		s.says("cy", "to-member", `,"mentions":["otter"],"created_at":"2001-01-01"`)
		s.ingest(`{"id_str":"1","created_at":"Wed Oct 10 20:19:24 +0000 2018","text":"@eve","user":{"id_str":"2","screen_name":"x"},` +
			`"entities":{"user_mentions":[{"screen_name":"eve","id_str":"3"}]}}`)
		s.says("bob", "followers", followersOnly)
		s.says("bob", "emptied", `,"feeds":["group"]`)
		s.call("DELETE /v1/feeds/group", "").is(204)
		s.says("bob", "grouped", `,"feeds":["group"]`)
		s.says("bob", "removed", `,"feeds":["group"]`)
		s.call("DELETE /v1/feeds/group/items/removed", "").is(204)
		s.says("bob", "was-private", `,"feeds":["opened"]`)
		s.call("PUT /v1/feeds/opened", `{"private":false}`).is(200)
		s.says("bob", "was-public", `,"feeds":["closed","tag"]`)
		s.privateFeed("closed")
		s.says("bob", "hidden", "")
		s.says("bob", "deleted", "")
		s.call("POST /v1/posts", `{"id":"comment","author":"cy","text":"My own words","repost_of":"deleted"}`).is(201)
		s.says("shy", "of-shy", "")
		s.says("gone", "of-gone", "")
		s.call("PATCH /v1/posts/hidden", `{"hidden":true}`).is(200)
		s.call("DELETE /v1/posts/deleted", "").is(204)
		s.call("PATCH /v1/users/shy", `{"hidden":true}`).is(200)
		s.call("DELETE /v1/users/gone", "").is(204)
		s.relate("PUT bob blocks/eve", "")
		s.relate("PUT muter mutes/bob", "")

		var options []func(*testServer)
		if len(s.config.Databases) > 0 {
			spread, _ := onDatabases(t, 2)
			options = append(options, spread)
		}
		fresh := copyOf(t, s, options...)
		compare := func() {
			for _, user := range []string{"bob", "member", "eve", "muter", "stranger"} {
				assert.ElementsMatch(t, s.home(user), fresh.home(user), user)
				assert.ElementsMatch(t, s.mentions(user), fresh.mentions(user), user)
				for _, feed := range []string{"group", "opened", "closed", "tag"} {
					assert.ElementsMatch(t, s.feed(feed, user), fresh.feed(feed, user), user+" in "+feed)
				}
				paths := []string{"/v1/users/" + user}
				const ids = "linked followers emptied grouped removed was-private was-public hidden deleted comment of-shy of-gone"
				for id := range strings.FieldsSeq(ids) {
					paths = append(paths, "/v1/posts/"+id+"?viewer="+user)
				}
				for _, path := range paths {
					assert.Equal(t, s.call("GET "+path, "").body, fresh.call("GET "+path, "").body, path)
				}
			}
		}
		compare()
		assert.Equal(t, []string{"member"}, fresh.readers("grouped", "member", "eve", "stranger"))
		assert.Equal(t, []string{"to-bob"}, fresh.mentions("bob"))
		fresh.call("POST /v1/posts", by("gone", "again", "")).refused(410, "user_erased")
		fresh.call("POST /v1/posts", by("bob", "deleted", "")).refused(410, "post_deleted")
		assert.Subset(t, strings.Split(fresh.call("GET /v1/export/users", "").body, "\n"),
			strings.Split(s.call("GET /v1/export/users", "").body, "\n"))

		for _, server := range []*testServer{s, fresh} {
			server.relate("DELETE bob blocks/eve", "")
			server.call("PATCH /v1/posts/hidden", `{"hidden":false}`).is(200)
			server.call("PATCH /v1/users/shy", `{"hidden":false}`).is(200)
		}
		compare()
		assert.Equal(t, []string{"eve"}, fresh.readers("followers", "eve"), "the follow that the block had suspended")
		fresh.call("GET /v1/posts/of-shy", "").is(200)
	})
}

func TestThePostsAtEachLimitImportAgain(t *testing.T) {
	t.Parallel()
	s := start(t)
	var tags strings.Builder
	for i := range 30_000 {
		fmt.Fprintf(&tags, "#t%d ", i)
	}
	const frame = `{"id":"long","author":"ada","text":"","meta":{"a":"%s"}}`
	long := fmt.Sprintf(frame, strings.Repeat("x", 4<<20-len(frame)))
	s.call("POST /v1/posts", long).is(201)
	s.call("POST /v1/posts", fmt.Sprintf(`{"id":"values","author":"ada","text":%q,"meta":{"a":[%s0]}}`,
		tags.String(), strings.Repeat("0,", 199_000))).is(201)
	s.call("POST /v1/posts", strings.Replace(long, "long", "hide", 1)).is(201)
	s.call("PATCH /v1/posts/hide", `{"hidden":true}`).is(200)
	s.reposts("bob", "early", "late")
	s.says("ada", "late", followersOnly)

	fresh := copyOf(t, s)
	for _, what := range []string{"posts", "users"} {
		path := "GET /v1/export/" + what
		assert.True(t, s.call(path, "").body == fresh.call(path, "").body, what)
	}
	assert.Equal(t, 1, fresh.importPosts(strings.Replace(long, "long", "much longer", 1)).Rejected, "other lines keep their limit")
}

func TestAnImportOfUsersRejectsWhatItCannotObey(t *testing.T) {
	t.Parallel()
	s := start(t)
	result := decode[ingested](s.call("POST /v1/import/users", "\ufeff"+strings.Join([]string{
		`{"type":"profile","user":"u1","profile":{"handle":"otter"}}`,
		`{"type":"profile","user":"u2","profile":{"handle":"Otter"}}`,
		`{"type":"block","user":"u1"}`,
		`{"type":"block","user":"u1","target":"u3","until":"never"}`,
		`{"type":"ban","user":"u1"}`,
		`{"type":"withheld","content":{"id":"p","author":"u1","text":"x","created_at":"2020-01-01"}}`,
		`{"type":"profile","user":"u4","profile":{"hiden":true}}`,
		`broken`,
		`{"Type":"block","User":"u1","Target":"u2"}`,
	}, "\r\n")).is(200))
	assert.Equal(t, []int{2, 3, 4, 5, 6, 7, 8}, rejectedLines(result))
	assert.Equal(t, 2, result.Accepted)
	s.call("GET /v1/users/u1/blocks/u2", "").is(200)
	s.call("GET /v1/posts/p", "").is(404)
}

func TestAPostThatIsNotStoredCanBeImported(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *testServer) {
		s.firehose("all")
		live := s.follow("all", "")
		sent := func(id string) string { return by("ada", id, `,"created_at":"2020-01-01"`) }
		for name, store := range map[string]string{"unstored": "none", "expired": "1h"} {
			source := newUpstream(t, func(w http.ResponseWriter, r *http.Request) {
				_, _ = fmt.Fprint(w, sent(name), sent(name+"-single"))
				_ = http.NewResponseController(w).Flush()
				<-r.Context().Done()
			})
			s.putSource(name, "http", source.URL, `,"store":"`+store+`"`)
			live.take(2)
			s.call("DELETE /v1/sources/"+name, "").is(204)
		}
		s.call("GET /v1/posts/expired-single?wait=true", "").is(200)
		s.skew.Add(int64(day))
		s.eventually(func() bool { return len(s.home("ada")) == 0 })

		history := sent("unstored") + sent("expired") + sent("expired")
		assert.Equal(t, 1, s.importPosts(history).Repeats)
		assert.Equal(t, 3, s.importPosts(history).Repeats)
		for _, id := range []string{"unstored-single", "expired-single"} {
			s.call("POST /v1/posts", sent(id)).is(201)
		}
		assert.Equal(t, []string{"expired-single", "unstored-single", "expired", "unstored"}, s.home("ada"))
		assert.Len(t, s.all("all"), 4, "none is delivered twice")
	}, keepingTheLog, allowLoopback)
}
