package e2e_test

import (
	"crypto/rand"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

var bulkRoutes = []string{"POST /v1/ingest", "POST /v1/follows", "POST /v1/spotlight/places",
	"POST /v1/spotlight/members", "POST /v1/relay/examples", "POST /v1/import/users", "POST /v1/reactions"}

func TestNoRouteWaitsForEverForASlowClient(t *testing.T) {
	t.Parallel()
	var w wires
	s := start(t, w.listen)
	type slow struct {
		*rawClient
		limit time.Duration
	}
	const form = "Content-Type: application/x-www-form-urlencoded"
	open := map[string]slow{"silent": {w.dial(s), 10 * time.Second},
		"headers": {w.dial(s).send("GET /healthz HTTP/1.1\r\nHo"), 10 * time.Second}}
	routes := slices.Concat(slices.Collect(maps.Keys(everyRoute())), slices.Collect(maps.Keys(pageAccess)),
		[]string{"POST /nothing", "OPTIONS /v1/users/ada/timeline", "GET /console/", "POST /console/session", "POST /console/api/v1/ingest"})
	for _, route := range routes {
		limit := 2 * time.Minute
		if slices.Contains(bulkRoutes, route) {
			limit = 10 * time.Minute
		}
		open[route] = slow{w.dial(s).head(requestTo(route), form, "Content-Length: 1000").send("{"), 10 * time.Second}
		open[route+" with a key"] = slow{w.dial(s).head(requestTo(route)+endingQuery(route), form, "Transfer-Encoding: chunked",
			asAdmin).send("1\r\n{\r\n"), limit}
	}
	// These clients are slow only to send. One that never reads has a test of its own.
	for _, c := range open {
		go func() { _, _ = io.Copy(io.Discard, c.client) }()
	}
	defer func() { assert.Empty(t, slices.Collect(maps.Keys(open))) }()
	s.eventually(func() bool {
		maps.DeleteFunc(open, func(_ string, c slow) bool { return c.starved() && c.pass(c.limit) || c.closed.Load() })
		return len(open) == 0
	})
}

func TestASlowIngestLastsUntilAnotherNeedsItsPlace(t *testing.T) {
	t.Parallel()
	var w wires
	frozen := time.Now()
	s := start(t, w.listen, func(s *testServer) {
		s.config.Now = func() time.Time { return frozen.Add(time.Duration(s.skew.Load())) }
	})
	var slow []*rawClient
	starved := func() bool { return !slices.ContainsFunc(slow, func(c *rawClient) bool { return !c.starved() }) }
	slow = append(slow, w.dial(s).head("POST /v1/ingest", asAdmin, "Content-Length: 100000").send(line("first", "x")+"{"))
	s.eventually(starved)
	s.skew.Add(int64(time.Second))
	for i := range 255 {
		slow = append(slow, w.dial(s).head(bulkRoutes[i%len(bulkRoutes)], asAdmin, "Content-Length: 100000").send("a"))
	}
	s.eventually(starved)
	assert.False(t, slow[0].pass(9*time.Minute))
	s.call("POST /v1/ingest", line("second", "x")).refused(429, "overloaded")

	// A byte a second earns no time.
	for range 6 {
		s.skew.Add(int64(time.Second))
		for _, c := range slow[1:] {
			c.send("a")
		}
		s.eventually(starved)
	}
	assert.Equal(t, 1, s.ingest(line("second", "x")).Accepted)
	evicted := slow[0].reply().refused(429, "overloaded")
	assert.NotEmpty(t, evicted.header.Get("Retry-After"))
	assert.Equal(t, ingested{Accepted: 1, Errors: decode[ingested](evicted).Errors, NextLine: 2}, decode[ingested](evicted))

	slow[0] = w.dial(s).head("POST /v1/ingest", asAdmin, "Content-Length: 100000").send("{")
	s.eventually(starved)
	s.skew.Add(int64(time.Second))
	assert.Equal(t, 1, s.ingest(line("third", "x")).Accepted)
	assert.True(t, slow[0].starved(), "one that trickles goes before one that has just begun")
}

func TestASlowBodyGivesUpItsMemoryToAnother(t *testing.T) {
	t.Parallel()
	skipIfShort(t)
	var w wires
	frozen := time.Now()
	s := start(t, w.listen, func(s *testServer) {
		s.config.Now = func() time.Time { return frozen.Add(time.Duration(s.skew.Load())) }
	})
	var slow []*rawClient
	for range 4 {
		c := w.dial(s).head("POST /v1/streams/s/rules", asAdmin, fmt.Sprint("Content-Length: ", 64<<20)).send(strings.Repeat(" ", 64<<20-1))
		s.eventually(c.starved)
		s.skew.Add(int64(time.Second))
		slow = append(slow, c)
	}
	large := line("large", strings.Repeat("x", 200<<10))
	s.call("POST /v1/posts", large).refused(429, "overloaded")
	s.post("small", "x")
	s.skew.Add(int64(2 * time.Second))
	s.call("POST /v1/posts", large).is(201)
	slow[0].reply().refused(429, "overloaded")
	assert.True(t, slow[1].starved())
	for _, c := range slow {
		assert.NoError(t, c.client.Close())
	}
}

func TestAReaderThatNeverReadsIsDroppedAndHoldsUpNothing(t *testing.T) {
	t.Parallel()
	var w wires
	s := start(t, w.listen)
	s.firehose("s")
	_, tied := s.newKey(`{"scopes":["streams"],"streams":["s"]}`)
	noise := func(size int) string {
		var text strings.Builder
		for text.Len() < size {
			text.WriteString(rand.Text())
		}
		return text.String()
	}
	s.call("PUT /v1/users/bob/following/users/ada", "").is(204)
	before := decode[struct{ Newest string }](s.call("GET /v1/users/bob/timeline", "").is(200)).Newest
	var posts, follows strings.Builder
	var rules []string
	for i := range 2000 {
		follows.WriteString(noise(200) + " " + noise(200) + "\n")
		rules = append(rules, noise(200))
		if i < 50 {
			posts.WriteString(line(fmt.Sprint(i), noise(20<<10)))
		}
	}
	s.ingest(posts.String())
	s.stream("rules", rules...)
	s.call("POST /v1/follows", follows.String()).is(200)

	const events = "GET /v1/streams/s/events?cursor=start"
	endless := map[string][]string{
		"lines": {events}, "events": {events, "Accept: text/event-stream"}, "gzip": {events, "Accept-Encoding: gzip"},
		"socket": {events, "Connection: Upgrade", "Upgrade: websocket", "Sec-WebSocket-Version: 13",
			"Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA=="},
		"x":       {"GET /2/tweets/search/stream?backfill_minutes=5", "Authorization: " + tied},
		"home":    {"GET /v1/users/bob/timeline/events?wait=true&after=" + before},
		"posts":   {"GET /v1/export/posts"},
		"follows": {"GET /v1/export/follows"}, "rules": {"GET /v1/export/rules"}, "backup": {"GET /v1/backup"},
	}
	stall := func(requests map[string][]string) map[string]*rawClient {
		stalled := map[string]*rawClient{}
		for name, r := range requests {
			c := w.dial(s).head(r[0], append(r[1:len(r):len(r)], asAdmin)...)
			s.eventually(func() bool { return c.sent.Load() > 8<<10 })
			stalled[name] = c
		}
		return stalled
	}
	stalled := stall(endless)
	maps.Copy(stalled, stall(map[string][]string{"page": {"GET /v1/users/bob/timeline?limit=50"},
		"list": {"GET /v1/streams/rules/rules?limit=2000"}, "openapi": {"GET /openapi.json"}}))
	live := s.follow("s", "")
	s.post("later", "x")
	s.call("DELETE /v1/posts/0", "").is(204)
	assert.Equal(t, "later", names(live.take(1))[0])
	for name, c := range stalled {
		assert.False(t, c.pass(4*time.Minute), name)
	}
	defer func() { assert.Empty(t, slices.Collect(maps.Keys(stalled))) }()
	s.eventually(func() bool {
		maps.DeleteFunc(stalled, func(_ string, c *rawClient) bool { return c.pass(7 * time.Minute) })
		return len(stalled) == 0
	})
	s.eventually(func() bool { return decode[struct{ Readers int }](s.call("GET /v1/stats", "")).Readers == 1 })
	s.backup()

	slowMachine := regexp.MustCompile(`.*level=WARN.*(Readloop processing time|[tT]ook too long|cannot append; trying again).*`) // a step took two seconds
	assert.NotRegexp(t, "level=(WARN|ERROR)", slowMachine.ReplaceAllString(s.logs.String(), ""))

	stall(endless)
	s.stop()
	assert.NotContains(t, s.logs.String(), "gave up waiting")
}
