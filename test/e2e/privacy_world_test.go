package e2e_test

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// The world of the walk in privacy_walk_test.go. ada has a private account, and bob writes for his followers; both block
// "blocked", who followed them. "pending" has asked to follow ada. All three outsiders follow cy, who is in a private
// feed. "fan" may see everything.
//
// A private post's id starts with "closed-", and all else that is private has "secret" in it.

var (
	outsiders = []string{"stranger", "blocked", "pending"}
	askers    = append([]string{"fan"}, outsiders...)
)

// closedPosts are one of each sort.
var closedPosts = []string{
	"closed-early", "closed-early-repost", "closed-ada", "closed-ada-reply", "closed-ada-repost", "closed-forum:1",
	"closed-bob", "closed-bob-repost", "closed-cy",
}

type privacyWorld struct {
	*testServer
	// hasSecrets is false in the world that differs only in that nothing private was ever written.
	hasSecrets bool
	// tokens have both scopes, and plainTokens none.
	tokens, plainTokens map[string]string
	customer            string
	// fill completes the requests of the walk.
	fill *strings.Replacer
	// heard has all that each user's live connections were sent while secrets were being written.
	heard map[string][]string
}

func newPrivacyWorld(t *testing.T, hasSecrets bool, began time.Time) *privacyWorld {
	w := &privacyWorld{hasSecrets: hasSecrets, tokens: map[string]string{}, plainTokens: map[string]string{}}
	w.testServer = start(t, wholeSearches, func(s *testServer) {
		s.skew.Store(int64(time.Until(began)))
		s.config.UserWrites = 10_000
	})
	w.stream("theirs", "otters")
	_, w.customer = w.newKey(`{"scopes":["streams"],"streams":["theirs"],"feeds":["news","closed-club"]}`)
	for _, user := range askers {
		w.tokens[user] = w.token(user, `{"scopes":["read","write"],"ttl_seconds":86400}`)
		w.plainTokens[user] = w.token(user, `{"ttl_seconds":86400}`)
	}
	w.addRelations()
	w.addPublicPosts()
	w.addSecrets("ada", "closed-early", "")
	w.addSharesOfAda()
	w.setPrivate("ada", true)
	w.asksToFollow("pending", "ada")
	w.whileListening(func() {
		w.addSecrets("ada", "closed-ada", "")
		w.addSecrets("forum:1", "closed-forum:1", "")
		w.addSecrets("bob", "closed-bob", followersOnly)
		w.addSecrets("cy", "closed-cy", `,"feeds":["closed-club"]`)
	})
	if hasSecrets {
		pins, _ := json.Marshal(map[string][]string{"pinned": closedPosts})
		for _, request := range []string{"PATCH /v1/users/ada", "PATCH /v1/users/cy", "PUT /v1/feeds/news"} {
			w.call(request, string(pins)).is(200)
		}
		w.call("PUT /v1/posts/open/reactions/bookmark/cy?wait=true", "").is(204)
	}
	w.page(homeOf("fan"))
	w.skew.Add(int64(2 * time.Minute))

	secretOf := func(list string) string {
		urls := decode[struct{ URLs map[string]string }](w.call("POST "+list+"/secret", "").is(201)).URLs
		_, secret, _ := strings.Cut(urls["rss"], "secret=")
		return secret
	}
	w.fill = strings.NewReplacer(
		"$news", secretOf("/v1/feeds/news"), "$club", secretOf("/v1/feeds/closed-club"), "$ada", secretOf("/v1/users/ada/posts"),
		"$began", began.Add(-time.Minute).Format(time.RFC3339), "$ended", w.config.Now().Add(-time.Minute).UTC().Format(time.RFC3339))
	return w
}

func (w *privacyWorld) addRelations() {
	w.call("PUT /v1/users/ada", `{"handle":"heron"}`).is(200)
	w.call("PUT /v1/users/ada/identities/forum/1", "").is(200)
	w.call("PUT /v1/feeds/news", `{"bluesky":{"name":"news","publisher":"did:plc:app"}}`).is(200)
	w.privateFeed("closed-club", "fan", "cy", "secret-member")
	w.follows("ada", "secret-friend")
	w.follows("secret-follower", "ada")
	for _, user := range []string{"fan", "blocked"} {
		w.follows(user, "ada", "bob")
	}
	w.follows("stranger", "forum:1")
	for _, user := range askers {
		w.follows(user, "cy")
		w.relate("PUT "+user+" following/feeds/news", "")
	}
	w.relate("PUT ada blocks/blocked", "")
	w.relate("PUT bob blocks/blocked", "")
	w.follows("cy", "bob", "ada")
}

func (w *privacyWorld) writes(author, id, text, more string) {
	w.t.Helper()
	w.call("POST /v1/posts", fmt.Sprintf(`{"id":%q,"author":%q,"text":%q%s}`, id, author, text, more)).is(201)
}

func (w *privacyWorld) addPublicPosts() {
	w.writes("cy", "open", "#otters https://example.com/a", `,"feeds":["news"]`)
	w.writes("bob", "of-bob", "#otters https://example.com/a in bob's words, @blocked", `,"feeds":["news"],"quote_of":"open"`)
	w.writes("bob", "answer", "otters in bob's words", `,"reply_to":"open"`)
	w.writes("cy", "at://did:plc:cy/app.bsky.feed.post/1", "otters", `,"feeds":["news"]`)
	for _, user := range askers {
		w.writes(user, "of-"+user, "otters", "")
		w.call("PUT /v1/posts/of-"+user+"/reactions/like/cy?wait=true", "").is(204)
	}
	w.call("PUT /v1/posts/open/reactions/like/ada?wait=true", "").is(204)
}

// addSecrets has an author do all that could show in a list, a count, a trend or a notification.
func (w *privacyWorld) addSecrets(author, id, audience string) {
	if !w.hasSecrets {
		return
	}
	const text = "#secret #otters stoat https://example.com/a https://example.com/secret @stranger @blocked @pending @fan"
	inNews := audience
	if audience == "" {
		inNews = `,"feeds":["news"]`
	}
	w.writes(author, id, text, inNews)
	w.writes(author, "at://did:plc:x/app.bsky.feed.post/"+id, text, inNews)
	w.writes(author, id+"-reply", text, audience+`,"reply_to":"open"`)
	w.writes(author, id+"-below", text, audience+`,"reply_to":"answer"`)
	w.writes(author, id+"-quote", text, audience+`,"quote_of":"open"`)
	// Each reposts a post once, and ada comes three times.
	original := map[string]string{"closed-early": "open", "closed-ada": "of-bob", "closed-forum:1": "answer"}[id]
	w.writes(author, id+"-repost", "", audience+fmt.Sprintf(`,"repost_of":%q`, cmp.Or(original, "open")))
	for _, user := range []string{"fan", "stranger", "pending"} {
		w.writes(author, id+"-to-"+user, text, audience+`,"reply_to":"of-`+user+`"`)
	}
	w.call("PATCH /v1/posts/"+id, `{"title":"A secret edit"}`).is(200)
	for _, user := range []string{"fan", "cy"} {
		w.call("PUT /v1/posts/"+id+"/reactions/like/"+user+"?wait=true", "").is(204)
	}
}

// addSharesOfAda has cy pass on a post of ada's while that is public. Its id stays public, in what cy wrote.
func (w *privacyWorld) addSharesOfAda() {
	original := `"shared"`
	if w.hasSecrets {
		w.writes("ada", "shared", "A secret stoat", "")
		original = `{"id":"shared","author":"ada","text":"A secret stoat"}`
	}
	w.writes("cy", "quote", "otters", `,"quote_of":`+original)
	w.writes("cy", "reply", "otters", `,"reply_to":`+original)
	w.writes("cy", "repost", "", `,"repost_of":`+original)
}

// whileListening keeps what each user hears during some work.
func (w *privacyWorld) whileListening(work func()) {
	w.page(homeOf("fan"))
	connections := map[string]*bufio.Scanner{}
	for user, token := range w.tokens {
		for _, path := range []string{"/timeline/events?", "/events?wait=true&post=open&post=" + strings.Join(closedPosts, "&post=")} {
			response := w.open("GET /v1/users/"+user+path, nil, "Authorization", token)
			require.Equal(w.t, 200, response.StatusCode)
			defer response.Body.Close()
			connections[user+path] = bufio.NewScanner(response.Body)
		}
	}
	work()
	w.heard = map[string][]string{}
	// What is sent together with the first may come after it, but not after the second.
	for _, last := range []string{"almost-last", "very-last"} {
		w.writes("cy", last, "otters", "")
		for name, lines := range connections {
			for line := ""; !strings.Contains(line, last); {
				require.True(w.t, lines.Scan(), name)
				if line = lines.Text(); strings.HasPrefix(line, "data:") && !strings.Contains(line, `"checkpoint"`) {
					w.heard[name] = append(w.heard[name], line)
				}
			}
		}
	}
}
