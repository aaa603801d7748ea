package e2e_test

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/server"
)

// fuzzedRoutes cannot make the server send a request of its own, and end by themselves.
var fuzzedRoutes = regexp.MustCompile(`^GET /(v1|2|api|account|comments)|^\w+ /v1/(posts|ingest|follows|users|feeds|keys|rules|insight|spotlight|relay/examples|rankings|reactions|import)|/rules|/lists`)

// FuzzRequests covers what the routes parse themselves: paths, queries, cursors, headers and small bodies.
// A server's coverage is never twice the same, so run it with -fuzzminimizetime 1x.
func FuzzRequests(f *testing.F) {
	routes := slices.DeleteFunc(append(slices.Collect(maps.Keys(everyRoute())),
		slices.Collect(maps.Keys(pageAccess))...), func(route string) bool {
		return !fuzzedRoutes.MatchString(route) || strings.HasSuffix(route, "/backup")
	})
	slices.Sort(routes)
	for _, seed := range [][4]string{
		{"POST /v1/posts", "", "", `{"id":"a","author":"a","text":"#b @c","feeds":["a"],"quote_of":{"id":"q","author":"b","text":"x"},"geo":{"lat":1,"lon":2}}`},
		{"PATCH /v1/posts/{id}", "", `W/"1", *`, `{"text":"y","hidden":false,"meta":{"a":null}}`},
		{"POST /v1/ingest", "import=true&source=s&format=auto", "", `{"author":"a","text":"x","created_at":"2020-01-02","repost_of":"a"}`},
		{"PUT /v1/users/{user}", "", "", `{"handle":"A","followers_count":1,"hidden":false}`},
		{"GET /v1/users/{user}/posts", "limit=2&format=atom&viewer=b&cursor=017e2b1d50b1f00000&after=020000000000000001&wait=true", "", ""},
		{"GET /v1/streams/{name}/events", "follow=false&cursor=start&partition=1/2", "gzip;q=0.5", ""},
		{"GET /v1/streams/{name}/rules", "limit=1&cursor=YQ", "", ""},
		{"POST /v1/streams/{name}/rules", "dry_run=false", "", `{"add":[{"id":"a","value":"x OR #b"}],"delete":["b"]}`},
		{"GET /2/tweets/search/stream", "start_time=2020-01-01T00:00:00Z&end_time=2021-01-01T00:00:00Z&tweet.fields=geo&expansions=author_id", "", ""},
		{"GET /2/tweets/search/stream/rules", "ids=1,2&max_results=1&pagination_token=YQ", "", ""},
		{"POST /v1/insight/try", "", "", `{"value":"x","limit":3}`},
		{"GET /v1/insight/countries/{code}/districts", "min_population=1&extra_km=2.5", "", ""},
		{"POST /v1/keys", "", "", `{"scopes":["partner"],"providers":["x"],"blogs":["https://blog.example/"],"daily_limit":1}`},
		{"POST /v1/spotlight/places", "", "", somePlaces},
		{"PUT /v1/spotlight/members/{user}", "", "", member("fr", 0, "")},
		{"POST /v1/spotlight/entries", "", "", `{"user":"fr","payment":"p","photo":"1"}`},
		{"PUT /v1/spotlight/settings", "", "",
			`{"slots":2,"min_interval_seconds":1,"balance":{"category":"f","min_share":0.5,"hold_seconds":1}}`},
		{"GET /v1/spotlight/districts", "country=FR&lat=1&lon=2&format=geojson", "", ""},
		{"GET /v1/spotlight/views/{user}", "since=1", "", ""},
		{"GET /v1/search", "q=x+OR+ab*&since=2020-01-01&highlight=true&rank=top&limit=1", "", ""},
		{"GET /v1/search/counts", "q=x&interval=minute&until=2031-01-01T00:00:00Z", "", ""},
		{"GET /2/tweets/search/all", "query=x&since_id=1&max_results=10&next_token=YQ", "", ""},
		{"GET /v1/posts/{id}/thread", "order=top&depth=2&limit=1&viewer=a", "", ""},
		{"GET /v1/trends", "kind=links&lang=en", "", ""},
		{"GET /v1/users/{user}/notifications", "type=reply,mention&limit=1", "", ""},
		{"POST /v1/users/{user}/notifications/read", "", "", `{"cursor":"017e2b1d50b1f00000"}`},
		{"PUT /v1/posts/{id}/reactions/{kind}/{user}", "wait=true", "", `{"exclusive":true}`},
		{"PUT /v1/rankings/{name}", "", "", `{"score":"meta.a + age","damp_authors":true}`},
		{"PATCH /v1/lists/{list}", "", "", `{"items":["a b*"],"remove":["c"]}`},
		{"PUT /v1/feeds/{id}", "", "", `{"pinned":["a"],"writable":true,"bluesky":{"name":"a","publisher":"did:plc:a"}}`},
		{"POST /v1/import/users", "", "", `{"type":"ranking","ranking":"a","score":"age"}`},
		{"POST /v1/posts", "", "user", `{"text":"x","reply_to":"fr","feeds":["fr"],"visibility":"followers"}`},
		{"PATCH /v1/users/{user}", "", "user", `{"handle":"b","pinned":["fr"],"private":true}`},
		{"GET /v1/comments", "state=review&user=a&limit=1&cursor=0", "", ""},
	} {
		require.Contains(f, routes, seed[0])
		f.Add(uint8(slices.Index(routes, seed[0])), "fr", seed[1], seed[2], seed[3])
	}

	ctx, stop := context.WithCancel(context.Background())
	ready := make(chan string)
	done := make(chan error, 1)
	config := server.Config{DataDir: f.TempDir(), Listen: "127.0.0.1:0", AdminKey: adminKey,
		Logger: slog.New(slog.NewTextHandler(f.Output(), &slog.HandlerOptions{Level: slog.LevelWarn}))}
	go func() { done <- server.Serve(ctx, config, func(url string) { ready <- url }) }()
	var base string
	select {
	case base = <-ready:
	case err := <-done:
		f.Fatal(err)
	}
	f.Cleanup(func() {
		stop()
		require.NoError(f, <-done)
	})
	var tied string
	var users int
	inPath := regexp.MustCompile(`\{\w+\}`)
	unsendable := regexp.MustCompile(`[\x00-\x20\x7f#]`)
	client := &http.Client{Transport: &connections, Timeout: time.Minute,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

	f.Fuzz(func(t *testing.T, number uint8, id, query, header, body string) {
		s := (&testServer{t: t, url: base})
		if tied == "" {
			s.stream("fr", "x")
			s.post("fr", "x")
			_, tied = s.newKey(`{"scopes":["streams"],"streams":["fr"]}`)
		}
		route := routes[int(number)%len(routes)]
		method, path, _ := strings.Cut(inPath.ReplaceAllLiteralString(strings.Replace(route, "{format}", "xml", 1), url.PathEscape(id)), " ")
		request, err := http.NewRequestWithContext(t.Context(), method,
			base+path+"?"+unsendable.ReplaceAllStringFunc(query, url.QueryEscape), strings.NewReader(body))
		require.NoError(t, err)
		request.Header.Set("Authorization", "Bearer "+adminKey)
		if strings.HasPrefix(path, "/2/") {
			request.Header.Set("Authorization", tied)
		}
		if header == "user" {
			// Each request has a user of its own, as an earlier one may have erased the last.
			users++
			request.Header.Set("Authorization", s.token(fmt.Sprint("user", users), `{"scopes":["read","write"]}`))
			request.URL.Path = strings.Replace(request.URL.Path, "/users/fr", fmt.Sprint("/users/user", users), 1)
		}
		for _, name := range []string{"Accept", "Accept-Encoding", "If-Match", "If-None-Match", "Last-Event-ID", "X-Forwarded-Proto"} {
			request.Header.Set(name, unsendable.ReplaceAllString(header, " "))
		}
		response, err := client.Do(request)
		require.NoError(t, err, route)
		defer response.Body.Close()
		if response.StatusCode >= http.StatusInternalServerError {
			problem, _ := io.ReadAll(response.Body)
			t.Fatalf("%s: %s", route, problem)
		}
	})
}
