package e2e_test

import (
	"html"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const signedInAs = `<code>(.+?)</code>`

// submit sends a page's first form whose action ends in path, with all its fields.
func (v *visitor) submit(page reply, path string) reply {
	v.t.Helper()
	form := regexp.MustCompile(`(?s)action="([^"]*` + path + `)"(.*?)</form>`).FindStringSubmatch(page.body)
	require.NotNil(v.t, form, page.body)
	fields := url.Values{}
	for _, field := range regexp.MustCompile(`name="(\w+)" value="([^"]*)"`).FindAllStringSubmatch(form[2], -1) {
		fields.Set(field[1], html.UnescapeString(field[2]))
	}
	return v.send("POST "+form[1], fields.Encode())
}

func TestSendingTheKeyFormAgainRevokesNothing(t *testing.T) {
	t.Parallel()
	s := start(t, allowLoopback)
	s.call("PUT /v1/relay/settings", `{"developer_terms":"Be kind."}`).is(200)
	v := s.visitor()
	page := v.signIn(s.openID(), "1")
	blog := newMentioned(t)
	earlier := ""
	for _, text := range []string{"With the first key", "With its replacement"} {
		key := "Bearer " + v.submit(page, "/key").find(`id="key">(\w+)<`)
		page = v.submit(page, "/key").is(200)
		assert.Contains(t, page.body, "It still works")
		assert.NotContains(t, page.body, `id="key"`)
		s.comment(key, blog.url, text)
		if earlier != "" {
			s.relay(earlier, "commentstatus.json").failed(401, "key_invalid")
		}
		earlier = key
	}
}

func TestUnlinkingLeavesAWayToSignIn(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *testServer) {
		provider := s.openID()
		v := s.visitor()
		user := v.signIn(provider, "1").find(signedInAs)
		s.call("PUT /v1/providers/x", `{"client_id":"i","auth_url":"`+s.url+`","token_url":"`+s.url+`","user_url":"`+s.url+`"}`).is(200)
		s.call("PUT /v1/users/"+user+"/identities/x/7", "").is(200)
		s.call("DELETE /v1/providers/x", "").is(204)
		assert.Contains(t, v.send("POST /account/unlink", "author=sso:1").is(409).body, "only way to sign in")
		for range 2 {
			assert.NotContains(t, v.send("POST /account/unlink", "author=twitter:7").is(200).body, "twitter:7")
		}
		assert.Equal(t, user, s.visitor().signIn(provider, "1").find(signedInAs))
	}, allowLoopback)
}

func TestAnOldAccountPageActsOnNoOtherAccount(t *testing.T) {
	t.Parallel()
	s := start(t, allowLoopback)
	provider := s.openID()
	s.call("PUT /v1/relay/settings", `{"developer_terms":"Be kind."}`).is(200)
	v := s.visitor()
	signInPage := v.send("GET /account", "")
	first := v.signIn(provider, "1")
	v.submit(signInPage, "/start/sso").is(409)
	v.submit(first, "/sign-out").is(200)
	v.submit(first, "/start/sso").is(403)
	v.signIn(provider, "2").is(200)
	for _, form := range []string{"/key", "/start/sso", "/unlink", "/sign-out"} {
		assert.Contains(t, v.submit(first, form).is(409).body, "another account", form)
	}
}

func TestTwoSignInsMadeApartCanBeJoined(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *testServer) {
		provider := s.openID()
		s.call("PUT /v1/relay/settings", `{"developer_terms":"Be kind."}`).is(200)
		home := s.visitor()
		work := s.visitor()
		kept := home.signIn(provider, "1").find(signedInAs)
		workPage := work.signIn(provider, "2")
		absorbed := workPage.find(signedInAs)
		key := "Bearer " + work.submit(workPage, "/key").find(`id="key">(\w+)<`)
		s.says("sso:1", "at-home", "")
		s.says("sso:2", "at-work", "")
		s.says(absorbed, "own", "")
		s.says("bob", "news", "")
		s.follows(absorbed, "bob")
		s.follows("fan", absorbed)
		s.follows("foe", kept)
		s.relate("PUT "+absorbed+" blocks/foe", "")
		assert.Equal(t, []string{"own", "at-work"}, s.home("fan"))
		assert.Equal(t, []string{"at-home"}, s.home("foe"))

		s.call("PATCH /v1/relay/accounts/"+absorbed, `{"disabled":true}`).is(200)
		home.submit(home.signIn(provider, "2"), "/join").is(403)
		s.call("PATCH /v1/relay/accounts/"+absorbed, `{"disabled":false}`).is(200)
		offer := home.signIn(provider, "2").is(409)
		assert.Equal(t, []string{"at-home"}, s.home(kept), "an offer changes nothing")
		joined := home.submit(offer, "/join")
		assert.Equal(t, kept, joined.find(signedInAs))
		assert.Contains(t, joined.body, "Replace my key")
		home.submit(offer, "/join").is(410)
		home.send("POST /account/unlink", "author="+absorbed).is(409)

		assert.Equal(t, []string{"news", "own", "at-work", "at-home"}, s.home(kept))
		assert.Equal(t, []string{"own", "at-work", "at-home"}, s.home("fan"))
		assert.Empty(t, s.home("foe"))
		assert.Contains(t, work.send("GET /account", "").body, "Sign in with")
		assert.Equal(t, kept, work.signIn(provider, "2").find(signedInAs))
		id := s.comment(key, newMentioned(t).url, "The key still works").ID
		assert.Contains(t, s.call("GET /v1/comments?user="+kept, "").body, id)

		// An app's own user stays, whichever side it is on, and two of them cannot be joined.
		s.call("PUT /v1/users/ada/identities/sso/3", "").is(200)
		s.call("PUT /v1/users/cy/identities/sso/4", "").is(200)
		assert.Equal(t, "ada", home.submit(home.signIn(provider, "3"), "/join").find(signedInAs))
		assert.NotContains(t, home.signIn(provider, "4").is(409).body, "/join")
		s.restart()
		owned := s.call("GET /v1/users/ada/identities", "").body
		assert.Equal(t, 5, strings.Count(owned, `"user":"ada"`), owned)
	}, allowLoopback)
}
