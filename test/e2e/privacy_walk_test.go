package e2e_test

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
)

// The walk asks two servers the same things. One has private posts, and the other never had them. To an outsider they
// must answer alike, so not even a count, an order or a refusal tells of one.

// each returns a request for each value, which takes the place of "%".
func each(request string, values ...string) (requests []string) {
	for _, value := range values {
		requests = append(requests, strings.ReplaceAll(request, "%", value))
	}
	return requests
}

// inEachForm returns the ways to read a list, whose path has a query already.
func inEachForm(lists ...string) (requests []string) {
	for _, list := range lists {
		requests = append(requests, each(list+"&%", "limit=200", "limit=1", "rank=top", "format=atom", "format=jsonfeed")...)
	}
	return requests
}

var (
	walkedPosts = append([]string{"open", "of-bob", "answer", "quote", "repost", "of-$me"}, closedPosts...)
	walkedUsers = []string{"ada", "forum:1", "bob", "cy"}
	walkedRules = []string{"otters", "stoat", "from:ada", "is:reply", "is:quote", "is:retweet+-from:cy", "otters+-%23otters"}
)

// walk has the requests for each route that an outsider can call: a path and perhaps a body. "$me" is who asks.
var walk = map[string][]string{
	"GET /v1/posts":                {"/v1/posts?id=shared&id=" + strings.Join(walkedPosts, "&id=")},
	"GET /v1/posts/{id}":           each("/v1/posts/%?", append(walkedPosts, "shared")...),
	"GET /v1/posts/{id}/quotes":    append(inEachForm("/v1/posts/open/quotes?"), each("/v1/posts/%/quotes?", walkedPosts...)...),
	"GET /v1/posts/{id}/reposts":   append(inEachForm("/v1/posts/open/reposts?"), each("/v1/posts/%/reposts?", walkedPosts...)...),
	"GET /v1/posts/{id}/reactions": append(each("/v1/posts/%/reactions?", walkedPosts...), "/v1/posts/open/reactions?kind=bookmark"),
	"GET /v1/posts/{id}/thread": slices.Concat(each("/v1/posts/%/thread?", walkedPosts...),
		each("/v1/posts/open/thread?%", "order=top", "order=newest&limit=1", "depth=0", "depth=1", "limit=1")),
	"GET /v1/trends":        each("/v1/trends?wait=true&kind=%", "hashtags", "links", "posts"),
	"GET /v1/search":        append(inEachForm("/v1/search?q=otters"), each("/v1/search?highlight=true&q=%", walkedRules...)...),
	"GET /v1/search/counts": each("/v1/search/counts?q=%", walkedRules...),

	"GET /v1/feeds/{id}": inEachForm("/v1/feeds/news?", "/v1/feeds/closed-club?", "/v1/feeds/news?secret=$news",
		"/v1/feeds/closed-club?secret=$club"),
	"GET /v1/feeds/{id}/followers": each("/v1/feeds/%/followers?", "news", "closed-club"),

	"GET /v1/users":        {"/v1/users?handle=heron&id=" + strings.Join(walkedUsers, "&id=")},
	"GET /v1/users/{user}": each("/v1/users/%?", walkedUsers...),
	"GET /v1/users/{user}/posts": inEachForm(append(each("/v1/users/%/posts?", walkedUsers...),
		"/v1/users/ada/posts?secret=$ada")...),
	"GET /v1/users/{user}/followers": each("/v1/users/%/followers?", walkedUsers...),
	"GET /v1/users/{user}/following": each("/v1/users/%/following?", walkedUsers...),
	"GET /v1/users/{user}/reactions": append(each("/v1/users/%/reactions?", walkedUsers...),
		"/v1/users/cy/reactions?kind=bookmark"),
	"GET /v1/users/{user}/timeline":                  inEachForm("/v1/users/$me/timeline?"),
	"GET /v1/users/{user}/mentions":                  inEachForm("/v1/users/$me/mentions?"),
	"GET /v1/users/{user}/notifications":             each("/v1/users/$me/notifications?%", "", "type=mention", "limit=1"),
	"GET /v1/users/{user}/notifications/{id}/actors": {"/v1/users/$me/notifications/$group/actors?"},
	"POST /v1/users/{user}/notifications/read":       {`/v1/users/$me/notifications/read? {"cursor":"010000000000000001"}`},
	"GET /v1/users/{user}/suggestions":               {"/v1/users/$me/suggestions?"},
	"GET /v1/users/{user}/export":                    {"/v1/users/$me/export?"},
	"GET /v1/users/{user}/requests":                  {"/v1/users/$me/requests?"},
	"GET /v1/users/{user}/following/requests":        {"/v1/users/$me/following/requests?"},
	"GET /v1/users/{user}/mutes":                     {"/v1/users/$me/mutes?"},
	"GET /v1/users/{user}/blocks":                    {"/v1/users/$me/blocks?"},
	"GET /v1/users/{user}/following/users/{id}":      each("/v1/users/$me/following/users/%?", walkedUsers...),
	"GET /v1/users/{user}/following/feeds/{id}":      each("/v1/users/$me/following/feeds/%?", "news", "closed-club"),
	"PUT /v1/users/{user}":                           {`/v1/users/$me? {"name":"Me"}`},
	"PATCH /v1/users/{user}":                         {`/v1/users/$me? {"bio":"Me"}`},
	"PUT /v1/posts/{id}/reactions/{kind}/{user}":     each("/v1/posts/%/reactions/wow/$me?wait=true", walkedPosts...),
	"DELETE /v1/posts/{id}/reactions/{kind}/{user}":  each("/v1/posts/%/reactions/wow/$me?wait=true", walkedPosts...),
	"PATCH /v1/posts/{id}":                           each(`/v1/posts/%? {"text":"otters"}`, walkedPosts...),
	"DELETE /v1/posts/{id}":                          each("/v1/posts/%?", append([]string{"of-$me"}, closedPosts...)...),
	"GET /xrpc/app.bsky.feed.getFeedSkeleton":        {"/xrpc/app.bsky.feed.getFeedSkeleton?feed=at://did:plc:app/app.bsky.feed.generator/news"},
	"GET /v1/streams/{name}/events":                  each("/v1/streams/theirs/events?follow=false&cursor=start&highlight=%", "true", "false"),
	"GET /2/tweets/search/stream":                    {"/2/tweets/search/stream?expansions=referenced_tweets.id&start_time=$began&end_time=$ended"},
	"GET /2/tweets/search/recent":                    each("/2/tweets/search/recent?expansions=referenced_tweets.id&query=%", walkedRules...),
	"GET /2/tweets/search/all":                       each("/2/tweets/search/all?query=otters&since_id=%", walkedPosts...),
	"GET /2/tweets/counts/recent":                    each("/2/tweets/counts/recent?granularity=day&query=%", walkedRules...),
	"GET /2/tweets/counts/all":                       each("/2/tweets/counts/all?granularity=day&query=%", walkedRules...),
	"POST /v1/posts": slices.Concat(each(`/v1/posts? {"text":"Hi","reply_to":"%"}`, walkedPosts...),
		each(`/v1/posts? {"text":"Hi","quote_of":"%"}`, walkedPosts...), each(`/v1/posts? {"repost_of":"%"}`, closedPosts...)),
}

// The live routes are walked while the secrets are written.
var liveRoutes = []string{"GET /v1/users/{user}/events", "GET /v1/users/{user}/timeline/events"}

// tellsOfNoPost are the other routes that an outsider can call. They give only the caller's own settings, or nothing.
var tellsOfNoPost = regexp.MustCompile(`^(` + strings.Join([]string{
	`GET /(healthz|readyz|openapi\.json|\.well-known/did\.json|xrpc/app\.bsky\.feed\.describeFeedGenerator)`,
	`GET /v1/spotlight/(widget\.js|views/\{user\})`,
	`\w+ /v1/users/\{user\}/(mutes|blocks|requests|followers)/\{id\}`,
	`(PUT|DELETE) /v1/users/\{user\}/following/(users|feeds)/\{id\}`,
	`\w+ /v1/streams(/\{name\}(/rules|/rules/\{id\}|/lists|/lists/\{list\})?)?`,
	`\w+ /v1/(lists|lists/\{list\}|rules/explain)`,
	`\w+ /2/tweets/search/stream/rules(/counts)?`,
	`(POST|DELETE) /v1/feeds/\{id\}(/secret|/items/\{post\})?`,
}, "|") + `)$`)

// ownVariation is what differs between any two servers: cursors, times, and scores that depend on those.
var ownVariation = regexp.MustCompile(`"(cursor|next|newest|read|next_token|next_url|feed_url)": ?"[^"]*"|"score":[-+.e\d]+|` +
	`\d{4}-\d\d-\d\dT[\d:.]+Z|127\.0\.0\.1:\d+|(secret|cursor)=[\w.~%-]+|"(reaction|reply|quote|mention|repost)\.[^"]*"`)

func withoutVariation(text string) string {
	return ownVariation.ReplaceAllStringFunc(text, func(found string) string {
		name, _, _ := strings.Cut(found, ":")
		if strings.HasSuffix(name, `"`) && name != found {
			return name // that there is a next page is worth comparing
		}
		return "…"
	})
}

// credential is one way in which a user, or the public, can ask.
type credential struct {
	name, user string
	header     func(*privacyWorld) string
	// asViewer marks the app's key, which asks on behalf of the user.
	asViewer bool
}

func credentialsOf(user string) []credential {
	return []credential{
		{name: user + "'s token", user: user, header: func(w *privacyWorld) string { return w.tokens[user] }},
		{name: user + "'s plain token", user: user, header: func(w *privacyWorld) string { return w.plainTokens[user] }},
		{name: "the app for " + user, user: user, header: func(*privacyWorld) string { return "Bearer " + adminKey }, asViewer: true},
	}
}

func (w *privacyWorld) ask(c credential, method, request string, takesViewer bool) (status int, answer string) {
	request = strings.ReplaceAll(w.fill.Replace(request), "$me", cmp.Or(c.user, "stranger"))
	if strings.Contains(request, "$group") {
		own := decode[struct{ Items []struct{ ID string } }](
			w.call("GET /v1/users/"+cmp.Or(c.user, "stranger")+"/notifications?type=reaction", "").is(200))
		request = strings.ReplaceAll(request, "$group", own.Items[0].ID)
	}
	path, body, _ := strings.Cut(request, " ")
	if c.asViewer && takesViewer {
		path += "&viewer=" + c.user
	}
	r := w.call(method+" "+path, body, "Authorization", c.header(w), "Idempotency-Key", body)
	return r.status, withoutVariation(r.body)
}

// routesOf returns a server's routes, and for each whether it takes a viewer.
func routesOf(s *testServer) map[string]bool {
	type parameter struct{ Name string }
	spec := decode[struct {
		Paths map[string]map[string]struct{ Parameters []parameter }
	}](s.call("GET /openapi.json", "").is(200))
	routes := map[string]bool{}
	for path, methods := range spec.Paths {
		for method, operation := range methods {
			routes[strings.ToUpper(method)+" "+path] = slices.Contains(operation.Parameters, parameter{"viewer"})
		}
	}
	return routes
}

func TestNoRouteTellsAnOutsiderAnythingPrivate(t *testing.T) {
	t.Parallel()
	// No hour or day ends while the test runs.
	began := time.Now().UTC().Truncate(day).Add(day + 65*time.Minute)
	with, without := newPrivacyWorld(t, true, began), newPrivacyWorld(t, false, began)
	routes := routesOf(with.testServer)
	credentials := []credential{
		{name: "nobody", header: func(*privacyWorld) string { return "" }},
		{name: "a customer", header: func(w *privacyWorld) string { return w.customer }},
	}
	for _, user := range outsiders {
		credentials = append(credentials, credentialsOf(user)...)
	}
	checkText := func(what, user, got string) {
		t.Helper()
		assert.NotContains(t, got, "secret", what)
		if !strings.Contains(what, "closed-") {
			assert.NotContains(t, got, "closed-", what)
		}
		if user == "blocked" {
			assert.NotContains(t, got, "s words", what)
		}
	}

	for name, heard := range with.heard {
		user, _, _ := strings.Cut(name, "/")
		got, want := withoutVariation(strings.Join(heard, "\n")), withoutVariation(strings.Join(without.heard[name], "\n"))
		if user == "fan" {
			assert.Contains(t, got, "secret", name)
		} else {
			assert.Equal(t, want, got, name)
			checkText(user+" live", user, got)
		}
	}

	// What cy has written in public names a post of ada's, so here the two servers may differ. None may show that post.
	for _, request := range []string{"/v1/posts/reply?", "/v1/posts/reply/thread?", "/v1/posts/shared/thread?",
		"/v1/posts/shared/quotes?", "/v1/posts/shared/reposts?", "/v1/search?q=is:retweet"} {
		for _, c := range credentials {
			status, got := with.ask(c, "GET", request, true)
			checkText(request+" as "+c.name, c.user, got)
			assert.Less(t, status, 500, request)
		}
	}

	// walkRoute reports whether the fan gets anything private from a route.
	walkRoute := func(route string) (showsFan bool) {
		method, _, _ := strings.Cut(route, " ")
		served := false
		for _, request := range walk[route] {
			for _, c := range credentials {
				// Without a viewer, or a user of its own, the app's key asks for the app.
				if c.asViewer && !routes[route] && !strings.Contains(request, "/$me") {
					continue
				}
				status, got := with.ask(c, method, request, routes[route])
				wantStatus, want := without.ask(c, method, request, routes[route])
				what := fmt.Sprintf("%s %s as %s", method, request, c.name)
				assert.Equal(t, wantStatus, status, what)
				assert.Less(t, status, 500, what)
				assert.Equal(t, want, got, what)
				if status != 401 { // whose advice may name a secret URL
					checkText(what, c.user, got)
				}
				served = served || status < 300
			}
			if method == "GET" && !showsFan {
				_, got := with.ask(credentialsOf("fan")[0], method, request, false)
				_, plain := without.ask(credentialsOf("fan")[0], method, request, false)
				showsFan = got != plain || strings.Contains(got, "secret-")
			}
		}
		assert.True(t, served, "%s served none of its requests", route)
		return showsFan
	}
	require.Subset(t, slices.Collect(maps.Keys(routes)), slices.Collect(maps.Keys(walk)))
	routesBy := func(method string) []string {
		return slices.DeleteFunc(slices.Sorted(maps.Keys(walk)), func(route string) bool { return !strings.HasPrefix(route, method+" ") })
	}

	// Reads come first. They change nothing, so they go together, though too few to use up a caller's slow searches.
	var reads errgroup.Group
	reads.SetLimit(6)
	var mu sync.Mutex
	var fanSees []string
	for _, route := range routesBy("GET") {
		reads.Go(func() error {
			if walkRoute(route) {
				mu.Lock()
				defer mu.Unlock()
				fanSees = append(fanSees, route)
			}
			return nil
		})
	}
	require.NoError(t, reads.Wait())
	for _, route := range slices.Concat(routesBy("PUT"), routesBy("POST"), routesBy("PATCH"), routesBy("DELETE")) {
		walkRoute(route)
	}
	// The walk would find what it looks for, were it there.
	assert.Subset(t, fanSees, []string{
		"GET /v1/posts", "GET /v1/posts/{id}", "GET /v1/posts/{id}/thread", "GET /v1/posts/{id}/quotes", "GET /v1/posts/{id}/reposts",
		"GET /v1/posts/{id}/reactions", "GET /v1/search", "GET /v1/feeds/{id}", "GET /v1/feeds/{id}/followers", "GET /v1/users",
		"GET /v1/users/{user}", "GET /v1/users/{user}/posts", "GET /v1/users/{user}/followers", "GET /v1/users/{user}/following",
		"GET /v1/users/{user}/reactions", "GET /v1/users/{user}/timeline", "GET /v1/users/{user}/mentions",
		"GET /v1/users/{user}/notifications", "GET /v1/users/{user}/suggestions",
	})

	for route, takesViewer := range routes {
		if walk[route] != nil || slices.Contains(liveRoutes, route) || tellsOfNoPost.MatchString(route) {
			continue
		}
		const missing = "%s is open to %s, and missing from the walk"
		assert.False(t, takesViewer, missing, route, "a viewer")
		request := strings.NewReplacer("{user}", "$me", "{id}", "news").Replace(route)
		method, path, _ := strings.Cut(requestTo(request)+endingQuery(route), " ")
		for _, c := range credentials {
			if !c.asViewer {
				status, _ := with.ask(c, method, path, false)
				assert.Contains(t, []int{401, 403}, status, missing, route, c.name)
			}
		}
	}
}
