package e2e_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// signIn returns a session's cookie, and the headers that the console would send with it.
func (s *testServer) signIn(key string) (*http.Cookie, []string) {
	s.t.Helper()
	got := s.call("POST /console/session", fmt.Sprintf(`{"key":%q}`, strings.TrimPrefix(key, "Bearer ")), "Authorization", "").is(200)
	cookie, err := http.ParseSetCookie(got.header.Get("Set-Cookie"))
	require.NoError(s.t, err)
	return cookie, []string{"Authorization", "", "Cookie", cookie.Name + "=" + cookie.Value, "Millrace-Proof",
		decode[struct{ Proof string }](got).Proof}
}

func TestAConsoleRequestNeedsItsCookieItsProofAndItsOrigin(t *testing.T) {
	t.Parallel()
	s := start(t)
	_, reader := s.newKey(`{"scopes":["streams"]}`)
	s.call("POST /console/session", fmt.Sprintf(`{"key":%q}`, strings.TrimPrefix(reader, "Bearer "))).refused(403, "scope_missing")
	s.call("POST /console/session", `{"key":""}`).refused(401, "key_invalid")
	s.call("POST /console/session", `{"key":"`+strings.Repeat("k", 5000)+`"}`).refused(400, "invalid_request")
	s.call("POST /console/session", `{"key":"`+adminKey+`"}`, "Sec-Fetch-Site", "cross-site").refused(403, "cross_origin")

	cookie, session := s.signIn(adminKey)
	assert.True(t, cookie.HttpOnly && cookie.SameSite == http.SameSiteStrictMode && !cookie.Secure)
	with := func(name, value string) []string { return append(session[:len(session):len(session)], name, value) }
	const change = "PUT /console/api/v1/streams/s"
	s.call(change, "", with("Cookie", "")...).refused(401, "signed_out")
	s.call(change, "", with("Millrace-Proof", "")...).refused(403, "proof_missing")
	s.call("GET /console/session", "", with("Millrace-Proof", "")...).refused(403, "proof_missing")
	s.call(change, "", with("Sec-Fetch-Site", "same-site")...).refused(403, "cross_origin")
	s.call(change, "", with("Origin", "https://elsewhere.example")...).refused(403, "cross_origin")
	s.call("PUT /v1/streams/s", "", session...).refused(401, "key_missing")
	s.call(change, "", session...).is(201)
	assert.NotContains(t, s.logs.String(), cookie.Value)
}

func TestAConsoleSessionEnds(t *testing.T) {
	t.Parallel()
	s := start(t, func(s *testServer) { s.config.PublicURL = "https://feeds.example/millrace" })
	id, key := s.newKey(`{"scopes":["admin"]}`)
	for cause, end := range map[string]func(session []string){
		"signing out": func(session []string) { s.call("DELETE /console/session", "", session...).is(204) },
		"age":         func([]string) { s.skew.Add(int64(12 * time.Hour)) },
	} {
		cookie, session := s.signIn(key)
		assert.True(t, cookie.Secure)
		s.call("GET /console/api/v1/keys", "", session...).is(200)
		end(session)
		assert.Equal(t, 401, s.call("GET /console/api/v1/keys", "", session...).status, cause)
	}
	_, session := s.signIn(key)
	s.call("DELETE /v1/keys/"+id, "").is(204)
	s.call("GET /console/api/v1/keys", "", session...).refused(401, "signed_out")
}

func TestTheConsolesFilesAreServedUnderAStrictPolicy(t *testing.T) {
	t.Parallel()
	s := start(t)
	for _, path := range []string{"/", "/console", "/console/"} {
		got := s.call("GET "+path, "", "Authorization", "", "Accept", "text/html").is(200)
		assert.Contains(t, got.body, "<title>Millrace</title>")
		assert.Contains(t, got.header.Get("Content-Security-Policy"), "default-src 'none'; script-src 'self';")
		assert.NotContains(t, got.header.Get("Content-Security-Policy"), "unsafe")
	}
	script := s.call("GET /console/main.js", "").is(200)
	assert.Equal(t, "text/javascript; charset=utf-8", script.header.Get("Content-Type"))
	s.call("GET /console/main.js", "", "If-None-Match", script.header.Get("ETag")).is(304)
	s.call("GET /console/lib", "").refused(404, "route_not_found")
	s.call("GET /", "").refused(404, "route_not_found")
}
