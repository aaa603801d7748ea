package e2e_test

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/oauth2-proxy/mockoidc"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// openID adds the provider "sso", which is mockoidc.
func (s *testServer) openID() *mockoidc.MockOIDC {
	provider, err := mockoidc.Run()
	require.NoError(s.t, err)
	s.t.Cleanup(func() { _ = provider.Shutdown() })
	put := s.call("PUT /v1/providers/sso",
		fmt.Sprintf(`{"title":"Company SSO","issuer":%q,"client_id":%q,"client_secret":%q}`, provider.Issuer(),
			provider.ClientID, provider.ClientSecret)).is(200)
	assert.NotContains(s.t, put.body+s.call("GET /v1/providers", "").body, provider.ClientSecret)
	return provider
}

// visitor keeps cookies and follows redirects, as a browser would.
type visitor struct {
	*testServer
	http.Client
}

func (s *testServer) visitor() *visitor {
	jar, _ := cookiejar.New(nil)
	return &visitor{s, http.Client{Jar: jar, Transport: &connections}}
}

func (v *visitor) send(request, form string, headers ...string) reply {
	v.t.Helper()
	method, path, _ := strings.Cut(request, " ")
	r, err := http.NewRequestWithContext(v.t.Context(), method, v.url+strings.TrimPrefix(path, v.url), strings.NewReader(form))
	require.NoError(v.t, err)
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	response, err := v.Do(r)
	require.NoError(v.t, err)
	defer response.Body.Close()
	return v.replyTo(response)
}

func (v *visitor) signIn(provider *mockoidc.MockOIDC, subject string) reply {
	v.t.Helper()
	provider.QueueUser(&mockoidc.MockUser{Subject: subject, PreferredUsername: "<b>" + subject})
	return v.send("POST /account/start/sso", "")
}

func (r reply) find(pattern string) string {
	r.t.Helper()
	found := regexp.MustCompile(pattern).FindStringSubmatch(r.is(200).body)
	require.NotNil(r.t, found, r.body)
	return found[1]
}

func TestSigningInLinksIdentitiesAndGetsAKey(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *testServer) {
		const signedIn = `<code>(.+?)</code>`
		provider := s.openID()
		first := s.visitor()
		second := s.visitor()
		app := s.visitor()
		s.says("sso:1", "earlier", "")
		user := first.signIn(provider, "1").find(signedIn)
		assert.Equal(t, []string{"earlier"}, s.home(user))
		assert.Contains(t, first.send("POST /account/unlink", "author=sso:1").is(409).body, "only way to sign in")
		assert.Contains(t, first.signIn(provider, "2").body, "<b>&lt;b&gt;2</b> on Company SSO")
		assert.Equal(t, user, second.signIn(provider, "2").find(signedIn))

		link := decode[struct{ URL string }](s.call("POST /v1/users/ada/sign-in", "").is(201)).URL
		assert.Equal(t, "ada", app.send("GET "+link, "").find(signedIn))
		s.visitor().send("GET "+link, "").is(410)
		assert.Contains(t, app.signIn(provider, "1").is(409).body, "belongs to another user")
		first.send("POST /account/unlink", "author=sso:1", "Sec-Fetch-Site", "cross-site").is(403)
		second.send("POST /account/unlink", "author=sso:1").is(200)
		assert.Contains(t, first.send("GET /account", "").body, "Sign in with", "a session ends with its identity's link")
		app.signIn(provider, "1").is(200)
		assert.Equal(t, []string{"earlier"}, s.home("ada"))

		app.send("POST /account/key", "accept=x").is(403)
		s.call("PUT /v1/relay/settings", `{"developer_terms":"Be kind."}`).is(200)
		accept := "accept=" + app.send("GET /account", "").find(`name="accept" value="(\w+)"`)
		app.send("POST /account/key", "").is(409)
		s.visitor().send("POST /account/key", accept).is(403)
		newKey := func() string {
			return "Bearer " + app.submit(app.send("GET /account", ""), "/key").find(`id="key">(\w+)<`)
		}
		old := newKey()
		mine := s.comment(old, newMentioned(t).url, "Mine").ID
		assert.Equal(t, "ada", s.storedComment(mine).Author)
		assert.Contains(t, s.relay(newKey(), "commentstatus.json", "comment_id", mine).is(200).header.Get("RateLimit"),
			"r=498", "a new key brings no new count")
		s.relay(old, "commentstatus.json").failed(401, "key_invalid")
		s.call("PATCH /v1/relay/accounts/ada", `{"disabled":true}`).is(200)
		app.send("POST /account/key", accept).is(403)
		app.send("POST /account/unlink", "author=sso:1").is(403)

		s.call("PATCH /v1/users/sso:3", `{"hidden":true}`).is(200)
		assert.Contains(t, first.signIn(provider, "3").body, "has been disabled")
		first.send("POST /account/key", accept).is(403)
		_, reader := s.newKey(`{"scopes":["timelines"]}`)
		first.send("GET "+decode[struct{ URL string }](s.call("POST /v1/users/bob/sign-in", "", "Authorization", reader)).URL, "").is(200)
		first.send("POST /account/key", accept).is(403)

		assert.Contains(t, second.send("POST /account/sign-out", "").body, "Sign in with Company SSO")
		s.skew.Add(int64(13 * time.Hour))
		assert.Contains(t, first.send("GET /account", "").body, "Sign in with")
	}, allowLoopback)
}

func TestASignInEndsOnlyInTheBrowserThatBeganIt(t *testing.T) {
	t.Parallel()
	s := start(t, allowLoopback)
	provider := s.openID()
	starter := s.visitor()
	other := s.visitor()
	starter.CheckRedirect = func(next *http.Request, _ []*http.Request) error {
		if strings.Contains(next.URL.Path, "/callback/") {
			return http.ErrUseLastResponse
		}
		return nil
	}
	callback := starter.signIn(provider, "1").header.Get("Location")
	other.send("GET "+callback, "").is(403)
	starter.send("GET "+callback, "").is(200)
	starter.send("GET "+callback, "").is(403)

	provider.QueueError(&mockoidc.ServerError{Code: 500, Error: "broken"})
	assert.Contains(t, other.send("POST /account/start/sso", "").is(502).body, "Company SSO did not answer")
	other.send("POST /account/start/nobody", "").is(404)
}

func TestThePresetOfXSignsInByPlainOAuth(t *testing.T) {
	t.Parallel()
	var challenge string
	x := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch proof := sha256.Sum256([]byte(r.FormValue("code_verifier"))); {
		case r.URL.Path == "/authorize" && r.FormValue("scope") == "users.read tweet.read":
			challenge = r.FormValue("code_challenge")
			http.Redirect(w, r, r.FormValue("redirect_uri")+"?code=c&state="+url.QueryEscape(r.FormValue("state")), http.StatusFound)
		case r.URL.Path == "/token" && base64.RawURLEncoding.EncodeToString(proof[:]) == challenge:
			_, _ = io.WriteString(w, `{"access_token":"t","token_type":"bearer"}`)
		case r.URL.Path == "/me" && r.Header.Get("Authorization") == "Bearer t":
			_, _ = io.WriteString(w, `{"data":{"id":1234567890123456789,"name":"Zoë"}}`)
		default:
			w.WriteHeader(http.StatusBadRequest)
		}
	}))
	t.Cleanup(x.Close)
	s := start(t, allowLoopback)
	s.call("PUT /v1/providers/x", strings.ReplaceAll(`{"client_id":"i","auth_url":"X/authorize","token_url":"X/token","user_url":"X/me"}`, "X", x.URL)).is(200)
	assert.Equal(t, "twitter:1234567890123456789", s.visitor().send("POST /account/start/x", "").find(`name="author" value="(.+?)"`))
	assert.Contains(t, s.call("PUT /v1/providers/google", `{"client_id":"i"}`).is(200).body,
		`"redirect_url":"`+s.url+"/account/callback/google")
	s.call("PUT /v1/providers/mine", `{"client_id":"i"}`).refused(422, "invalid_provider")
}

func TestTheAccountPagesWorkInABrowser(t *testing.T) {
	t.Parallel()
	s := start(t, allowLoopback)
	blog := newMentioned(t)
	provider := s.openID()
	s.call("PUT /v1/relay/settings", `{"developer_terms":"Send only what people wrote.\n\n<b>No spam.</b>"}`).is(200)
	b := s.browse()
	see := func(name, selector string) {
		b.do(chromedp.WaitVisible(chromedp.CSS(selector)))
		b.holds(`getComputedStyle(document.querySelector('main')).maxWidth !== 'none' && !document.querySelector('pre b, blockquote i')`)
		if folder := os.Getenv("MILLRACE_TEST_SHOTS"); folder != "" {
			image, err := chromedp.Run(b.tab, chromedp.CaptureScreenshot())
			require.NoError(t, err)
			require.NoError(t, os.WriteFile(filepath.Join(folder, name+".png"), image, 0o600))
		}
	}
	b.do(chromedp.Navigate(s.url + "/account"))
	see("sign-in", "button")
	b.run(`document.querySelector('button').click()`)
	see("account", "[name=accept]")
	b.run(`document.querySelector('[name=accept]').click(); document.querySelector('.wide button').click()`)
	see("key", "#key")
	key := "Bearer " + ask[string](b, `document.querySelector('#key').textContent`)
	b.do(chromedp.Reload())
	see("key-reloaded", "[role=alert]")

	s.visitor().signIn(provider, "other").is(200)
	provider.QueueUser(&mockoidc.MockUser{Subject: "other"})
	b.run(`document.querySelector('[action*=start] button').click()`)
	see("join", "[name=ticket]")
	b.run(`document.querySelector('[name=ticket]').click()`)
	see("joined", "[name=author][value='sso:other']")
	s.comment(key, blog.url, "So <i>true</i>.\nThank you!")
	b.do(chromedp.Navigate(blog.next(t).source))
	see("comment", ".h-entry")
}
