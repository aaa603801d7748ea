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

// signedIn returns a user's browser, with a token that reads and writes.
func (s *testServer) signedIn(user string) caller {
	s.t.Helper()
	return caller{server: s, key: s.token(user, `{"scopes":["read","write"]}`)}
}

func TestATokenWritesOnlyAsItsUser(t *testing.T) {
	t.Parallel()
	s := start(t)
	ada := s.signedIn("ada")
	s.says("bob", "public", "")
	s.says("bob", "closed", followersOnly)
	s.says("bob", "hidden", "")
	s.call("PATCH /v1/posts/hidden", `{"hidden":true}`).is(200)
	s.says("foe", "foes", "")
	s.says("foe", "foes-closed", followersOnly)
	s.reposts("bob", "passed-on", "foes")
	s.relate("PUT foe blocks/ada", "")

	t.Run("posts", func(*testing.T) {
		for _, author := range []string{"", `,"author":"ada"`, `,"author":{"id":"ada"}`, `,"author":"bob","author":"ada"`} {
			made := decode[post.Post](ada.call("POST /v1/posts", `{"text":"Hello"`+author+`}`).is(201))
			assert.Equal(t, post.Author{ID: "ada"}, made.Author)
		}
		for _, field := range []string{
			`"author":"bob"`, `"author":"ada","author":"bob"`, `"author":{"id":"ada","verified":true}`, `"author":{"handle":"bob"}`,
			`"Author":"bob"`, `"id":"mine"`, `"created_at":"2999-01-01"`, `"source":"staff"`, `"hidden":false`, `"version":9`,
			`"conversation_id":"closed"`, `"quote_of":{"id":"public","author":"bob","text":"Forged"}`,
		} {
			ada.call("POST /v1/posts", `{"text":"Hello",`+field+`}`).refused(403, "token_forbidden")
		}
		for _, name := range []string{"reply_to", "quote_of", "repost_of"} {
			to := func(id string) reply { return ada.call("POST /v1/posts", fmt.Sprintf(`{"text":"Hi",%q:%q}`, name, id)) }
			to("public").is(201)
			to("foes").refused(403, "blocked")
			for _, id := range []string{"closed", "hidden", "foes-closed"} {
				assert.Equal(t, to("unknown").is(404).body, to(id).body, id)
			}
		}
		ada.call("POST /v1/posts", `{"repost_of":"passed-on"}`).refused(403, "blocked")
		ada.call("POST /v1/posts", `{"text":"`+strings.Repeat("x", 300<<10)+`"}`).refused(413, "too_large")
		ada.call("POST /v1/posts", `[]`).refused(422, "invalid_post")

		send := func(c caller) reply {
			return s.call("POST /v1/posts", `{"text":"Once"}`, "Authorization", c.key, "Idempotency-Key", "k1")
		}
		first := decode[post.Post](send(ada).is(201)).ID
		assert.Equal(t, first, decode[post.Post](send(ada).is(200)).ID)
		assert.NotEqual(t, first, decode[post.Post](send(s.signedIn("bob")).is(201)).ID)
	})

	t.Run("edits and deletes", func(*testing.T) {
		own := "/v1/posts/" + decode[post.Post](ada.call("POST /v1/posts", `{"text":"Draft"}`).is(201)).ID
		assert.Equal(t, "Final", decode[post.Post](ada.call("PATCH "+own, `{"text":"Final"}`).is(200)).Text)
		s.call("PATCH "+own, `{"hidden":true}`).is(200)
		for _, patch := range []string{`{"hidden":false}`, `{"created_at":"2999-01-01"}`, `{"reply_to":"closed"}`,
			`{"author":{"verified":true}}`} {
			ada.call("PATCH "+own, patch).refused(403, "token_forbidden")
		}
		for _, method := range []string{"PATCH", "DELETE"} {
			ada.call(method+" /v1/posts/public", `{"text":"Mine"}`).refused(403, "token_forbidden")
			for _, id := range []string{"closed", "hidden", "unknown"} {
				ada.call(method+" /v1/posts/"+id, `{"text":"Mine"}`).refused(404, "post_not_found")
			}
		}
		s.says("bob", "unknown", "") // the token has left no tombstone
		ada.call("GET /v1/posts/hidden", "").refused(404, "post_not_found")
		ada.call("DELETE "+own, "").is(204)
		ada.call("DELETE "+own, "").is(204)
		s.call("GET "+own, "").is(410)
	})

	t.Run("profile", func(*testing.T) {
		s.call("PUT /v1/users/ada", `{"name":"A","bio":"Old","verified":true,"followers_count":7,"meta":{"a":1}}`).is(200)
		for _, field := range []string{`"verified":false`, `"followers_count":9`, `"hidden":false`, `"Verified":true`} {
			ada.call("PATCH /v1/users/ada", `{`+field+`}`).refused(403, "token_forbidden")
		}
		ada.call("PATCH /v1/users/ada", `{"handle":"@Bob"}`).refused(409, "handle_taken")
		assert.JSONEq(t,
			`{"id":"ada","name":"Ada","verified":true,"followers_count":7,"meta":{"b":2},"hidden":false,"private":true}`,
			ada.call("PUT /v1/users/ada", `{"name":"Ada","meta":{"b":2},"private":true}`).is(200).body)
	})

	t.Run("feeds", func(*testing.T) {
		postTo := func(c caller, feed string) reply {
			return c.call("POST /v1/posts", `{"text":"Hi","feeds":["`+feed+`"]}`)
		}
		s.privateFeed("ours", "ada")
		ada.call("PUT /v1/users/ada/following/feeds/news", "").is(204)
		ada.call("PUT /v1/users/ada/following/feeds/theirs", "").is(204)
		s.privateFeed("theirs")
		s.call("PUT /v1/feeds/theirs", `{"writable":true}`).is(200)
		s.call("PUT /v1/feeds/lobby", `{"writable":true}`).is(200)
		granted := caller{server: s, key: s.token("ada", `{"scopes":["write"],"feeds":["news","theirs"]}`)}
		s.restart()
		assert.Contains(t, s.call("GET /v1/export/users", "").body, `{"type":"writable_feed","feed":"lobby"}`)

		postTo(ada, "ours").is(201)
		postTo(ada, "lobby").is(201)
		postTo(granted, "news").is(201)
		postTo(ada, "news").refused(403, "feed_forbidden")
		postTo(granted, "theirs").refused(403, "feed_forbidden")
		id := decode[post.Post](postTo(granted, "news").is(201)).ID
		ada.call("PATCH /v1/posts/"+id, `{"feeds":["news","lobby"]}`).is(200)
		ada.call("PATCH /v1/posts/"+id, `{"feeds":["other"]}`).refused(403, "feed_forbidden")

		assert.Len(t, decode[page](ada.call("GET /v1/feeds/ours", "").is(200)).Items, 1)
		for _, request := range []string{"GET /v1/feeds/theirs", "GET /v1/feeds/theirs/followers",
			"PUT /v1/users/ada/following/feeds/theirs"} {
			ada.call(request, "").refused(403, "feed_forbidden") // to have followed its name beforehand is no way in
		}
		ada.call("PUT /v1/users/ada/following/feeds/ours", `{"replies":false}`).is(204)
		s.privateFeed("ours")
		assert.Equal(t, []string{"news", "ours"}, s.relations("ada/following"))
	})

	t.Run("no more than its key", func(*testing.T) {
		narrow := s.newCaller(`{"scopes":["timelines"]}`)
		narrow.call("POST /v1/users/ada/tokens", `{"scopes":["read"]}`).is(201)
		narrow.call("POST /v1/users/ada/tokens", `{"scopes":["write"]}`).refused(403, "scope_missing")
		for _, body := range []string{`{"scopes":["admin"]}`, `{"scopes":[]}`, `{"scopes":["read"],"feeds":["news"]}`} {
			s.call("POST /v1/users/ada/tokens", body).refused(422, "invalid_request")
		}
		s.call("DELETE /v1/users/ada", "").is(204)
		ada.call("GET /v1/posts/public", "").refused(410, "user_erased")
	})
}

func TestAUsersTokensAreLimitedAndRevoked(t *testing.T) {
	const limit = 61 // no multiple of what is counted ahead
	onEachDatabase(t, func(t *testing.T, s *testServer) {
		phone, laptop, other := s.signedIn("ada"), s.signedIn("ada"), s.signedIn("bob")
		for i := range limit {
			// A refused write counts too.
			r := []caller{phone, laptop}[i%2].call("PUT /v1/users/ada/mutes/ada", "").is(422)
			require.Contains(t, r.header.Get("RateLimit"), fmt.Sprintf("r=%d;", limit-1-i))
		}
		assert.NotEmpty(t, phone.call("POST /v1/posts", `{"text":"More"}`).refused(429, "rate_limited").header.Get("Retry-After"))
		phone.call("GET /v1/users/ada/timeline", "").is(200)
		other.call("POST /v1/posts", `{"text":"Mine"}`).is(201)
		s.skew.Add(int64(time.Minute))
		phone.call("POST /v1/posts", `{"text":"More"}`).is(201)

		plain := caller{server: s, key: s.token("ada", "")}
		live := s.open("GET /v1/users/ada/timeline/events", nil, "Authorization", phone.key)
		s.call("DELETE /v1/users/ada/tokens", "").is(204)
		assert.Contains(t, s.replyTo(live).body, "token_revoked")
		fresh := s.signedIn("ada")
		s.restart()
		for _, revoked := range []caller{phone, laptop, plain} {
			revoked.call("GET /v1/users/ada/timeline", "").refused(401, "token_revoked")
		}
		fresh.call("GET /v1/users/ada/timeline", "").is(200)
		other.call("GET /v1/users/bob/timeline", "").is(200)
	}, func(s *testServer) { s.config.UserWrites = limit })
}
