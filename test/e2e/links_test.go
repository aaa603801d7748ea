package e2e_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/post"
)

// shortener sends /WORD by way of /via/tracker to /page/WORD. Paths that start with /held wait until it is opened.
type shortener struct {
	*httptest.Server
	asked atomic.Int64
	open  func()
}

func startWithShortener(t *testing.T, deadline time.Duration, options ...func(*testServer)) (*testServer, *shortener) {
	gate := make(chan struct{})
	short := &shortener{open: sync.OnceFunc(func() { close(gate) })}
	short.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, "/held") {
			select {
			case <-gate:
			case <-r.Context().Done():
			}
		}
		switch {
		case strings.HasPrefix(r.URL.Path, "/page/"):
			fmt.Fprint(w, "<title>All about otters</title>")
		case r.URL.Path == "/via/tracker":
			http.Redirect(w, r, "/page"+r.URL.RawQuery, http.StatusFound)
		default:
			short.asked.Add(1)
			http.Redirect(w, r, "/via/tracker?"+r.URL.Path, http.StatusFound)
		}
	}))
	t.Cleanup(short.Close)
	return start(t, append(options, func(s *testServer) {
		s.config.OutboundAllow = []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}
		s.config.Links.Shorteners = []string{short.Listener.Addr().String()}
		s.config.Links.Deadline = deadline
	})...), short
}

func (s *testServer) enriched(name, settings string, rules ...string) {
	s.t.Helper()
	s.call("PUT /v1/streams/"+name, `{"enrich":["links"]`+settings+`}`).is(201)
	if len(rules) > 0 {
		s.addRules(name, rules...)
	}
}

type enrichmentCounts struct {
	InTime                         int `json:"in_time"`
	Late, Waiting, Fetched, Reused int
}

func (s *testServer) enrichmentCounts() enrichmentCounts {
	return decode[struct{ Enrichment enrichmentCounts }](s.call("GET /v1/stats", "").is(200)).Enrichment
}

func TestOnlyEnrichedStreamsSeeWhereLinksLead(t *testing.T) {
	t.Parallel()
	s, short := startWithShortener(t, patience, func(s *testServer) { s.config.Links.Pages = true })
	rules := []string{"url:page", "url:tracker", "url_title:otters", "look"}
	s.stream("plain", rules...)
	s.post("early", "look "+short.URL+"/early")
	s.enriched("rich", "", rules...)
	for _, name := range []string{"original", "as1", "as2"} {
		s.enriched(name, `,"format":"`+name+`"`, "url:page")
	}
	s.post("p1", "look "+short.URL+"/a")
	s.call("POST /v1/posts", `{"id":"private","author":"ada","visibility":"followers","text":"`+short.URL+`/private"}`).is(201)
	s.call("POST /v1/posts", `{"id":"p2","author":"bob","text":"so","quote_of":{"id":"q","author":"eve","text":"`+short.URL+`/a"}}`).is(201)

	events, _ := s.replay("rich", "start")
	require.Equal(t, []string{"p1", "p2"}, names(events))
	link := post.Link{URL: short.URL + "/a", ExpandedURL: short.URL + "/page/a", Status: 200, Title: "All about otters"}
	assert.Equal(t, []post.Link{link}, events[0].Post.Links)
	assert.Equal(t, []post.Link{link}, events[1].Post.QuoteOf.Post.Links)
	assert.Len(t, events[0].MatchingRules, 4)
	listed := fmt.Sprintf(`"enrichments":{"links":[{"url":"%s/a","expanded_url":"%[1]s/page/a","via":["%[1]s/via/tracker?/a"],"status":200,"title":"All about otters"}]}}`, short.URL)
	for name, own := range map[string]string{"rich": `"matching_rules"`, "original": `,"text":"look ` + link.URL + `"}`,
		"as1": `"expanded_status":200`, "as2": `"url":"` + link.ExpandedURL} {
		assert.Contains(t, s.rawReplay(name, "start")[0], listed)
		assert.Contains(t, s.rawReplay(name, "start")[0], own)
	}
	assert.Equal(t, []string{"early", "p1"}, s.all("plain"))
	assert.NotContains(t, strings.Join(s.rawReplay("plain", "start"), "")+s.call("GET /v1/posts/p1", "").is(200).body, "page")
	assert.Equal(t, enrichmentCounts{InTime: 2, Fetched: 1, Reused: 1}, s.enrichmentCounts())
	assert.Contains(t, s.call("GET /metrics", "").is(200).body, "millrace_enrichment_in_time_total 2")

	s.call("DELETE /v1/posts/q", "").is(204)
	for _, name := range []string{"rich", "original", "as1", "as2"} {
		assert.NotContains(t, s.rawReplay(name, "start")[1], short.URL, "a deleted post's links are gone with it")
		s.call("DELETE /v1/streams/"+name, "").is(204)
	}
	s.post("late", "look "+short.URL+"/late")
	s.enriched("again", `,"kind":"firehose"`)
	assert.Empty(t, s.all("again"))
	assert.EqualValues(t, 1, short.asked.Load(), "nothing is fetched without an enriched stream, nor for a private post")
}

func TestEnrichIsCheckedAndFixed(t *testing.T) {
	t.Parallel()
	s := start(t)
	assert.Contains(t, s.call("PUT /v1/streams/s", `{"enrich":["lang"]}`).refused(422, "invalid_stream").body, "Use links")
	s.enriched("s", "", "a")
	s.stream("plain", "a")
	s.call("PUT /v1/streams/s", `{"kind":"rules"}`).refused(409, "enrich_fixed")
	s.call("PUT /v1/streams/plain", `{"enrich":["links"]}`).refused(409, "enrich_fixed")
	assert.Contains(t, s.call("GET /v1/streams/plain", "").body, `"enrich":[]`)
	assert.Contains(t, s.call("PUT /v1/streams/s", `{"enrich":["links","links"],"deletes":"all"}`).is(200).body, `"enrich":["links"]`)
	s.post("p", "a")
	s.call("DELETE /v1/posts/other", "").is(204)
	assert.Equal(t, []string{"p", "delete other"}, s.all("s"))
	assert.Equal(t, []string{"p"}, s.all("plain"))
	stats := decode[struct{ Streams, Rules int }](s.call("GET /v1/stats", ""))
	assert.Equal(t, 2, stats.Streams)
	assert.Equal(t, 2, stats.Rules)
}

func TestWaitingPostsHoldUpNeitherIntakeNorPlainStreams(t *testing.T) {
	t.Parallel()
	s, short := startWithShortener(t, patience, func(s *testServer) {
		s.config.MaxLag = 500
		s.config.Patience = patience / 4
	})
	s.call("PUT /v1/streams/plain", `{"kind":"firehose","feed":"plain"}`).is(201)
	s.enriched("rich", "", "url:page", "early")
	s.post("first", short.URL+"/held")
	want := []string{"first"}
	for round := range 4 {
		body, ids := lines(fmt.Sprint(round, "-"), 400, "early late")
		s.ingest(body)
		want = append(want, ids...)
	}
	// The lane is behind this change, and must not apply it to the posts before it.
	s.call("POST /v1/streams/rich/rules", `{"delete":["early"],"add":[{"value":"late"}]}`).is(200)
	assert.Equal(t, want, s.all("plain"))
	assert.Contains(t, s.call("GET /v1/feeds/plain?wait=true", "").is(200).body, `"3-399"`)
	s.eventually(func() bool { return s.enrichmentCounts().Waiting == 1 })

	s.restart()
	reader := s.follow("rich", "follow=false&cursor=start")
	short.open()
	events, _ := reader.rest()
	require.Equal(t, want, names(events))
	assert.Equal(t, short.URL+"/page/held", events[0].Post.Links[0].ExpandedURL)
	assert.Equal(t, "early", events[len(events)-1].MatchingRules[0].ID)
}

func TestWithEveryShortenerHangingPostsGoOnAndReplaysAgree(t *testing.T) {
	t.Parallel()
	s, short := startWithShortener(t, 200*time.Millisecond)
	s.enriched("rich", `,"kind":"firehose"`)
	live := s.follow("rich", "")
	var body strings.Builder
	for i := range 2000 {
		body.WriteString(line(fmt.Sprint(i), fmt.Sprint(short.URL, "/held/", i)))
	}
	s.ingest(body.String())
	events := live.take(2000)
	for i, e := range events {
		require.Equal(t, fmt.Sprint(i), e.Post.ID)
		require.Empty(t, e.Post.Links[0].ExpandedURL)
	}
	assert.Zero(t, s.enrichmentCounts().Waiting)

	short.open()
	s.restart()
	replayed, _ := s.replay("rich", "start")
	assert.Equal(t, events, replayed)
}

func TestAnEnrichedStreamFillsAFeed(t *testing.T) {
	t.Parallel()
	s, short := startWithShortener(t, patience)
	s.enriched("rich", `,"feed":"news"`, "url:page")
	s.post("p1", short.URL+"/held")
	s.post("p2", "no link")
	time.AfterFunc(50*time.Millisecond, short.open) // the test holds whenever it opens
	feed := s.call("GET /v1/feeds/news?wait=true", "").is(200).body
	assert.Contains(t, feed, `"id":"p1"`)
	assert.NotContains(t, feed, `"id":"p2"`)
}

func TestEnrichmentsLastAsLongAsTheLog(t *testing.T) {
	t.Parallel()
	s, short := startWithShortener(t, patience, func(s *testServer) { s.config.Retention = time.Hour })
	s.enriched("rich", "", "url:page")
	_, created := s.replay("rich", "start")
	s.post("old", short.URL+"/old")
	require.Equal(t, []string{"old"}, s.all("rich"))
	s.skew.Add(int64(40 * time.Minute))
	s.post("new", short.URL+"/new")
	before := s.rawReplay("rich", "start")
	s.restart()
	assert.Equal(t, before, s.rawReplay("rich", "start"))

	s.skew.Add(int64(40 * time.Minute))
	expired := func() bool { return s.call("HEAD /v1/streams/rich/events?cursor="+created, "").status == 410 }
	s.eventually(expired)
	s.restart()
	s.eventually(expired) // again, as the restart may have cut the erasing short
	assert.Equal(t, before[1:], s.rawReplay("rich", "start"))
	assert.EqualValues(t, 2, short.asked.Load())
}
