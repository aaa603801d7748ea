package e2e_test

import (
	"bufio"
	"encoding/base64"
	"encoding/json"
	"io"
	"maps"
	"net"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/auth"
)

// access gives the scopes that open each route. It is written out here, so that a new route has to be thought about.
// "token" is a user token without scopes. One with scopes has "user:own", "user:viewer" or "user:write".
var access = map[string]string{
	"GET /healthz": "anyone", "GET /readyz": "anyone", "GET /openapi.json": "anyone", "GET /v1/spotlight/widget.js": "anyone",
	"GET /metrics": "metrics", "GET /v1/stats": "metrics", "GET /debug/pprof/{profile}": "admin",
	"POST /v1/keys": "admin", "GET /v1/keys": "admin", "DELETE /v1/keys/{id}": "admin",
	"POST /v1/posts": "ingest user:write", "POST /v1/ingest": "ingest", "GET /v1/posts/{id}": "ingest timelines user:viewer",
	"PATCH /v1/posts/{id}": "ingest user:write", "DELETE /v1/posts/{id}": "ingest user:write",
	"GET /v1/sources": "admin", "POST /v1/sources": "admin", "PUT /v1/sources/{name}": "admin",
	"GET /v1/sources/{name}": "admin", "DELETE /v1/sources/{name}": "admin",
	"GET /v1/streams": "streams", "POST /v1/rules/explain": "streams",
	"PUT /v1/streams/{name}": "streams", "GET /v1/streams/{name}": "streams", "DELETE /v1/streams/{name}": "streams",
	"GET /v1/streams/{name}/events": "streams", "POST /v1/streams/{name}/rules": "streams", "GET /v1/streams/{name}/rules": "streams",
	"GET /v1/streams/{name}/rules/{id}": "streams", "DELETE /v1/streams/{name}/rules/{id}": "streams",
	"GET /v1/webhooks": "admin", "PUT /v1/webhooks/{name}": "admin", "GET /v1/webhooks/{name}": "admin",
	"DELETE /v1/webhooks/{name}":  "admin",
	"GET /2/tweets/search/stream": "streams", "GET /2/tweets/search/stream/rules": "streams",
	"POST /2/tweets/search/stream/rules": "streams", "GET /2/tweets/search/stream/rules/counts": "streams",

	"GET /v1/spotlight/views/{user}": "spotlight token user:own", "GET /v1/spotlight/settings": "spotlight", "PUT /v1/spotlight/settings": "spotlight",
	"POST /v1/spotlight/places": "spotlight", "GET /v1/spotlight/districts": "spotlight", "GET /v1/spotlight/moderation": "spotlight",
	"GET /v1/spotlight/countries/{code}": "spotlight", "PUT /v1/spotlight/countries/{code}": "spotlight",
	"POST /v1/spotlight/members": "spotlight", "GET /v1/spotlight/members/{user}/entries": "spotlight",
	"GET /v1/spotlight/members/{user}": "spotlight", "PUT /v1/spotlight/members/{user}": "spotlight",
	"PATCH /v1/spotlight/members/{user}": "spotlight", "DELETE /v1/spotlight/members/{user}": "spotlight",
	"PUT /v1/spotlight/members/{user}/photos/{id}":   "spotlight",
	"PATCH /v1/spotlight/members/{user}/photos/{id}": "spotlight", "DELETE /v1/spotlight/members/{user}/photos/{id}": "spotlight",
	"POST /v1/spotlight/members/{user}/photos/{id}/undo": "spotlight",
	"POST /v1/spotlight/entries":                         "spotlight", "GET /v1/spotlight/entries/{id}": "spotlight",
	"DELETE /v1/spotlight/entries/{id}": "spotlight",
	"POST /v1/spotlight/invitations":    "spotlight", "DELETE /v1/spotlight/invitations/{id}": "spotlight",

	"GET /v1/users/{user}/timeline": "timelines token user:own", "GET /v1/users/{user}/timeline/events": "timelines token user:own",
	"GET /v1/users/{user}/posts": "timelines token user:viewer", "GET /v1/users/{user}/mentions": "timelines token user:own",
	"POST /v1/users/{user}/posts/secret": "timelines", "DELETE /v1/users/{user}/posts/secret": "timelines",
	"GET /v1/feeds": "timelines", "GET /v1/feeds/{id}": "timelines user:viewer", "GET /v1/feeds/{id}/followers": "timelines user:viewer",
	"PUT /v1/feeds/{id}": "timelines", "DELETE /v1/feeds/{id}": "timelines", "DELETE /v1/feeds/{id}/items/{post}": "timelines",
	"POST /v1/feeds/{id}/secret": "timelines", "DELETE /v1/feeds/{id}/secret": "timelines",
	"GET /v1/users/{user}": "timelines user:viewer", "PUT /v1/users/{user}": "timelines user:write", "PATCH /v1/users/{user}": "timelines user:write",
	"DELETE /v1/users/{user}":      "timelines",
	"POST /v1/users/{user}/tokens": "timelines spotlight", "POST /v1/follows": "timelines",
	"GET /v1/users/{user}/following": "timelines user:viewer", "GET /v1/users/{user}/followers": "timelines user:viewer",
	"GET /v1/users/{user}/mutes": "timelines user:own", "GET /v1/users/{user}/blocks": "timelines user:own",
	"GET /v1/users/{user}/following/users/{id}": "timelines user:own", "PUT /v1/users/{user}/following/users/{id}": "timelines user:write",
	"DELETE /v1/users/{user}/following/users/{id}": "timelines user:write",
	"GET /v1/users/{user}/following/feeds/{id}":    "timelines user:own", "PUT /v1/users/{user}/following/feeds/{id}": "timelines user:write",
	"DELETE /v1/users/{user}/following/feeds/{id}": "timelines user:write",
	"GET /v1/users/{user}/mutes/{id}":              "timelines user:own", "PUT /v1/users/{user}/mutes/{id}": "timelines user:write",
	"DELETE /v1/users/{user}/mutes/{id}": "timelines user:write",
	"GET /v1/users/{user}/blocks/{id}":   "timelines user:own", "PUT /v1/users/{user}/blocks/{id}": "timelines user:write",
	"DELETE /v1/users/{user}/blocks/{id}": "timelines user:write",
}

func everyRoute() map[string]string {
	all := maps.Clone(access)
	for _, more := range []map[string]string{
		accountAccess, backupAccess, blueskyAccess, insightAccess, listAccess, notificationAccess, reactionAccess, relayAccess, searchAccess, threadAccess,
	} {
		maps.Copy(all, more)
	}
	return all
}

// requestTo fills in a route's path. Whatever it names is called "theirs", but for a user whose tokens are to be revoked
// or who is to be erased, since the tokens of "theirs" are in use.
func requestTo(route string) string {
	if route == "DELETE /v1/users/{user}/tokens" || route == "DELETE /v1/users/{user}" {
		return strings.Replace(route, "{user}", "another", 1)
	}
	return regexp.MustCompile(`\{\w+\}`).ReplaceAllString(strings.Replace(route, "{format}", "json", 1), "theirs")
}

// endingQuery keeps a route whose reply would go on for ever from starting one.
func endingQuery(route string) string {
	switch {
	case strings.HasSuffix(route, "/timeline/events"):
		return "?after=no-cursor"
	case strings.HasSuffix(route, "{user}/events"):
		return "?cursor=no-cursor"
	case strings.HasSuffix(route, "/events"):
		return "?follow=false"
	case strings.HasSuffix(route, "getFeedSkeleton"):
		return "?feed=" + ottersURI
	case strings.HasPrefix(route, "GET /2/"):
		return "?start_time=never"
	}
	return "?"
}

// aboutThem names the user "theirs" for a route that a token opens, and whose path has no user.
func aboutThem(route string) string {
	if route == "GET /v1/search" {
		return "&viewer=theirs"
	}
	return ""
}

func TestEveryRouteIsDocumentedAndGuarded(t *testing.T) {
	t.Parallel()
	s := start(t)
	access := everyRoute()
	s.call("PUT /v1/feeds/otters", "{"+ottersOnBluesky+"}").is(200)
	document := s.call("GET /openapi.json", "").is(200)
	spec := decode[struct {
		Paths      map[string]map[string]json.RawMessage
		Components struct{ Schemas map[string]json.RawMessage }
	}](document)
	var routes []string
	for path, methods := range spec.Paths {
		for method := range methods {
			routes = append(routes, strings.ToUpper(method)+" "+path)
		}
	}
	require.ElementsMatch(t, slices.Collect(maps.Keys(access)), routes)
	for _, ref := range regexp.MustCompile(`"#/components/schemas/(\w+)"`).FindAllStringSubmatch(document.body, -1) {
		require.Contains(t, spec.Components.Schemas, ref[1])
	}

	keys := map[auth.Scope]string{}
	for _, scope := range auth.Scopes() {
		_, keys[scope] = s.newKey(`{"scopes":["` + string(scope) + `"]}`)
	}
	_, tied := s.newKey(`{"scopes":["streams"],"streams":["mine"]}`)
	token, othersToken := s.token("theirs", ""), s.token("other", "")
	for route, allowed := range access {
		request := requestTo(route)
		as := func(key string) reply {
			return s.replyTo(s.open(request+endingQuery(route), nil, "Authorization", key))
		}
		if allowed == "anyone" {
			as("").is(200)
			continue
		}
		assert.NotEmpty(t, as("").refused(401, "key_missing").header.Get("WWW-Authenticate"))
		as("Bearer wrong").refused(401, "key_invalid")
		for scope, key := range keys {
			if scope == auth.Admin || strings.Contains(allowed, string(scope)) {
				assert.NotContains(t, []int{401, 403, 500}, as(key).status, "%s as %s", route, scope)
			} else {
				as(key).refused(403, "scope_missing")
			}
		}
		s.replyTo(s.open(request+endingQuery(route)+aboutThem(route), nil, "Authorization", othersToken)).
			refused(403, "token_forbidden")
		if strings.Contains(allowed, "token") {
			assert.NotContains(t, []int{401, 403, 500}, as(token).status, route)
		} else {
			as(token).refused(403, "token_forbidden")
		}
		if strings.Contains(route, "/streams/{name}") {
			as(tied).refused(403, "stream_forbidden")
		}
	}
	s.call("GET /v2/nothing", "").refused(404, "route_not_found")
	assert.Equal(t, "POST", s.call("GET /v1/ingest", "").refused(405, "method_not_allowed").header.Get("Allow"))
}

// Beside the table: the routes that are no GET and still open to a read-only key, and those that a grant of a feed opens.
var (
	safeRoutes    = []string{"POST /v1/rules/explain", "POST /v1/insight/try"}
	feedKeyRoutes = []string{
		"GET /v1/feeds/{id}", "DELETE /v1/feeds/{id}", "DELETE /v1/feeds/{id}/items/{post}",
		"POST /v1/feeds/{id}/secret", "DELETE /v1/feeds/{id}/secret",
	}
)

func TestAKeysSettingsHoldOnEveryRoute(t *testing.T) {
	t.Parallel()
	s := start(t)
	disabled := s.newCaller(`{"scopes":["admin"]}`)
	readOnly := s.newCaller(`{"scopes":["admin"]}`)
	spent := s.newCaller(`{"scopes":["admin"],"daily_limit":1}`)
	tokenOf := func(maker caller) caller {
		made := maker.call("POST /v1/users/theirs/tokens", `{"comments":true}`).is(201)
		return caller{server: s, key: "Bearer " + decode[struct{ Token string }](made).Token}
	}
	disabledToken, readOnlyToken, spentToken := tokenOf(disabled), tokenOf(readOnly), tokenOf(spent)
	disabled.regrant(`{"disabled":true}`)
	readOnly.regrant(`{"read_only":true}`)
	owner := s.newCaller(`{"scopes":["streams"],"streams":["mine"],"feeds":["theirs"]}`)
	neighbour := s.newCaller(`{"scopes":["streams"],"streams":["mine"],"feeds":["mine"]}`)

	for route, allowed := range everyRoute() {
		if allowed == "anyone" {
			continue
		}
		request := requestTo(route) + endingQuery(route)
		isRelay := strings.Contains(route, " /api/")
		served := func(c caller) {
			assert.NotContains(t, []int{401, 403, 429, 500}, c.call(request, "").status, route)
		}

		disabledToken.call(request, "").is(403)
		if isRelay {
			disabled.call(request, "").refused(403, "account_disabled")
		} else {
			disabled.call(request, "").refused(403, "key_disabled")
		}

		if strings.HasPrefix(route, "GET ") || slices.Contains(safeRoutes, route) {
			served(readOnly)
		} else {
			readOnly.call(request, "").refused(403, "key_read_only")
			readOnlyToken.call(request, "").is(403)
		}

		if strings.HasPrefix(route, "DELETE ") {
			served(spent)
		} else {
			spent.call(request, "").refused(429, "rate_limited")
		}
		if strings.Contains(allowed, "token") && !isRelay {
			spentToken.call(request, "").refused(429, "rate_limited")
		}

		switch {
		case slices.Contains(feedKeyRoutes, route):
			served(owner)
			neighbour.call(request, "").refused(403, "feed_forbidden")
		case !strings.Contains(allowed, "streams"):
			owner.call(request, "").refused(403, "scope_missing")
		case strings.Contains(route, "{name}"):
			owner.call(request, "").refused(403, "stream_forbidden")
		}
	}
}

func TestAKeyLastsUntilItIsRevoked(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.firehose("s")
	id, key := s.newKey(`{"name":"reader","scopes":["streams"]}`)
	secret := strings.TrimPrefix(key, "Bearer ")
	s.restart()
	live := s.follow("s", "", "Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte("anyone:"+secret)))
	listed := s.call("GET /v1/keys", "").is(200).body
	assert.Contains(t, listed, id)
	assert.NotContains(t, listed+s.logs.String(), secret)
	assert.False(t, folderHolds(s.config.DataDir, secret))

	s.call("DELETE /v1/keys/"+id, "").is(204)
	events, _ := live.rest()
	assert.Equal(t, []string{"error key_invalid"}, names(events))
	s.restart()
	s.call("GET /v1/streams", "", "Authorization", key).refused(401, "key_invalid")
	s.call("DELETE /v1/keys/admin", "").refused(404, "key_not_found")

	s.call("POST /v1/keys", `{"scopes":["root"]}`).refused(422, "invalid_key")
	s.call("POST /v1/keys", `{"scopes":["admin"],"streams":["s"]}`).refused(422, "invalid_key")
	s.call("POST /v1/keys", `{"scopes":["streams"],"streams":[]}`).refused(422, "invalid_request")
	s.call("POST /v1/keys", `{"scopes":[]}`).refused(422, "invalid_request")
}

// rawRequest sends a request's head alone, and returns the reply's first line.
func rawRequest(t *testing.T, s *testServer, head string) string {
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", strings.TrimPrefix(s.url, "http://"))
	require.NoError(t, err)
	defer conn.Close()
	_, err = io.WriteString(conn, head+"Host: test\r\nAuthorization: Bearer "+adminKey+"\r\n\r\n")
	require.NoError(t, err)
	status, err := bufio.NewReader(conn).ReadString('\n')
	require.NoError(t, err)
	return status
}

func TestEveryRouteRefusesWhatOpensAnother(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.stream("theirs", "secret")
	s.stream("mine", "otter")
	bare := func(header string) string { return strings.TrimPrefix(header, "Bearer ") }
	tokenOf := func(key, body string) string {
		return "Bearer " + decode[struct{ Token string }](s.call("POST /v1/users/theirs/tokens", body, "Authorization", key).is(201)).Token
	}
	secretOf := func(list string) string {
		_, secret, _ := strings.Cut(decode[struct{ URLs map[string]string }](s.call("POST "+list+"/secret", "").is(201)).URLs["rss"], "secret=")
		return secret
	}
	_, tied := s.newKey(`{"scopes":["streams"],"streams":["mine"]}`)
	revokedID, revoked := s.newKey(`{"scopes":["admin"]}`)
	orphan := tokenOf(revoked, "")
	expired := s.token("theirs", `{"ttl_seconds":1}`)
	s.call("DELETE /v1/keys/"+revokedID, "").is(204)
	s.skew.Add(int64(time.Minute))
	narrow := map[string]string{}
	for _, scope := range []string{"timelines", "spotlight"} {
		_, key := s.newKey(`{"scopes":["` + scope + `"]}`)
		narrow[scope] = tokenOf(key, "")
	}
	others := s.token("other", "")
	commenter := s.token("other", `{"comments":true}`)
	inURL := []string{"key=" + adminKey, "token=" + adminKey, "secret=" + adminKey, "token=" + bare(others),
		"secret=" + secretOf("/v1/feeds/other"), "secret=" + secretOf("/v1/users/other/posts")}

	for route, allowed := range everyRoute() {
		if allowed == "anyone" {
			continue
		}
		request := requestTo(route) + endingQuery(route) + aboutThem(route)
		as := func(key string) reply { return s.call(request, "", "Authorization", key) }
		as(revoked).refused(401, "key_invalid")
		as(orphan).refused(401, "key_invalid")
		as(expired).refused(401, "token_expired")
		for _, query := range inURL {
			assert.Contains(t, []int{401, 403}, s.call(request+"&"+query, "", "Authorization", "").status, "%s with %.12s", route, query)
		}
		if path, isGet := strings.CutPrefix(request, "GET "); isGet && !strings.HasPrefix(path, "/api/") {
			s.call("HEAD "+path, "", "Authorization", "").is(401)
		}
		for scope, token := range narrow {
			if !strings.Contains(allowed, scope) {
				as(token).is(403)
			}
		}
		if !strings.Contains(allowed, "comments") {
			as(commenter).refused(403, "token_forbidden")
		}
		switch r := as(tied); {
		case !strings.Contains(allowed, "streams"):
			r.refused(403, "scope_missing")
		case strings.Contains(route, "{name}"):
			r.refused(403, "stream_forbidden")
		default:
			assert.NotRegexp(t, "theirs|secret", r.body, route)
		}
	}
}
