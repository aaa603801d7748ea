package e2e_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/millrace/millrace/post"
)

func TestALinkedIdentitysPostsAreItsOwners(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *testServer) {
		posts := func(user string) []string { return s.page("/v1/users/" + user + "/posts?wait=true").ids() }
		byline := func() post.Author { return s.page(homeOf("direct")).Items[0].Post.Author }
		s.says("twitter:12", "old", "")
		s.says("ada", "own", "")
		s.follows("fan", "ada")
		s.follows("both", "ada", "twitter:12")
		s.follows("direct", "twitter:12")
		s.follows("muter", "twitter:12")
		s.relate("PUT muter mutes/ada", "")
		s.follows("foe", "twitter:12")
		s.relate("PUT ada blocks/foe", "")
		homes := func(want map[string][]string) {
			t.Helper()
			for user, ids := range want {
				assert.Equal(t, ids, s.home(user), user)
			}
		}
		homes(map[string][]string{"ada": {"own"}, "fan": {"own"}, "direct": {"old"}, "muter": {"old"}, "foe": {"old"}})

		s.call("PUT /v1/users/ada/identities/twitter/12", "").is(200)
		s.call("PUT /v1/users/ada/identities/x/12", "").is(200)
		s.call("PUT /v1/users/bob/identities/x/12", "").refused(409, "identity_taken")
		s.call("PUT /v1/users/twitter:12/identities/x/13", "").refused(409, "identity_taken")
		s.call("DELETE /v1/users/bob/identities/x/12", "").refused(404, "identity_not_found")
		homes(map[string][]string{"ada": {"own", "old"}, "fan": {"own", "old"}, "both": {"own", "old"}, "muter": nil, "foe": nil})
		s.says("twitter:12", "new", "")
		s.follows("late", "ada")
		s.home("late")
		s.says("twitter:12", "newer", "")
		all := []string{"newer", "new", "own", "old"}
		homes(map[string][]string{"ada": all, "fan": all, "both": all, "late": all, "direct": {"newer", "new", "old"}})
		assert.Equal(t, all, posts("ada"))
		assert.Equal(t, "ada", byline().ID)
		s.call("PUT /v1/users/ada", `{"name":"Ada"}`).is(200)
		assert.Equal(t, post.Author{ID: "ada", Name: "Ada"}, byline())
		assert.Equal(t, "Ada", decode[post.Post](s.call("GET /v1/posts/old", "")).Author.Name)

		s.call("PATCH /v1/users/ada", `{"hidden":true}`).is(200)
		assert.Empty(t, s.home("direct"))
		s.call("PATCH /v1/users/ada", `{"hidden":false}`).is(200)
		s.restart()
		assert.Equal(t, all, s.home("fan"))
		assert.JSONEq(t, `{"identities":[{"author":"twitter:12","user":"ada","provider":"x","identity":"12"}]}`,
			s.call("GET /v1/users/ada/identities", "").body)

		s.call("DELETE /v1/users/ada/identities/x/12", "").is(204)
		s.says("twitter:12", "free", "")
		homes(map[string][]string{"ada": {"own"}, "fan": {"own"}, "foe": {"free", "newer", "new", "old"}})
		assert.Equal(t, post.Author{ID: "twitter:12"}, byline())

		earlier := decode[relayed](s.relay("Bearer "+adminKey, "sendcommentas.json", "url", "https://blog.example/1", "comment", "Earlier",
			"provider", "x", "identity", "12", "name", "N", "deliver", "false").is(200)).ID
		s.call("PUT /v1/users/bob/identities/x/12", "").is(200)
		assert.Contains(t, s.call("GET /v1/comments?user=bob", "").body, earlier)
		assert.Contains(t, posts("bob"), "comment:"+earlier)
		s.call("DELETE /v1/users/bob", "").is(204)
		assert.Empty(t, s.home("direct"))
		assert.NotContains(t, s.call("GET /v1/comments", "").body, earlier)
	}, allowLoopback)
}
