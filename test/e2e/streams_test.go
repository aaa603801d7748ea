package e2e_test

import (
	"bufio"
	"compress/gzip"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/internal/codec/rulefile"
)

func TestEachKindOfStream(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.firehose("firehose")
	s.stream("tenth", "sample:10")
	s.call("PUT /v1/streams/sample", `{"kind":"sample","percent":10}`).is(201)
	s.call("PUT /v1/streams/links", `{"kind":"links"}`).is(201)
	s.call("PUT /v1/streams/mentions", `{"kind":"mentions","users":["Bob","@cy"]}`).is(201)
	body, _ := lines("p", 1000, "plain")
	s.ingest(body + line("link", "https://example.com") + line("both", "@bob @cy") + line("dan", "@dan"))
	s.call("PUT /v1/streams/mentions", `{"kind":"mentions","users":["dan"]}`).is(200)
	s.restart()
	s.ingest(line("bob", "@bob") + line("dan2", "@dan"))

	assert.Len(t, s.all("firehose"), 1005)
	assert.InDelta(t, 100, len(s.all("sample")), 30)
	assert.Equal(t, s.all("tenth"), s.all("sample"))
	assert.Equal(t, []string{"link"}, s.all("links"))
	assert.Equal(t, []string{"both", "dan2"}, s.all("mentions"))

	for _, settings := range []string{`{"kind":"sample"}`, `{"percent":5}`, `{"kind":"mentions"}`,
		`{"kind":"mentions","users":["a OR b"]}`, `{"enrich":["weather"]}`} {
		s.call("PUT /v1/streams/bad", settings).refused(422, "invalid_stream")
	}
	s.call("PUT /v1/streams/bad", `{"knid":"links"}`).refused(422, "invalid_request")
	s.call("PUT /v1/streams/a%20b", "").refused(422, "invalid_stream")
	s.call("PUT /v1/streams/links", `{"kind":"firehose"}`).refused(409, "kind_fixed")
	s.call("POST /v1/streams/links/rules", `{"add":[{"value":"a"}]}`).refused(409, "stream_has_no_rules")
	s.call("PUT /v1/streams/sample", s.call("GET /v1/streams/sample", "").body).is(200)
}

type rulePage struct {
	Rules []rulefile.Rule
	Next  string
}

func TestRulesChangeAllOrNothing(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.stream("s")
	s.stream("other", "a")
	change := func(query, body string) reply { return s.call("POST /v1/streams/s/rules"+query, body) }
	list := func() []rulefile.Rule { return decode[rulePage](s.call("GET /v1/streams/s/rules", "")).Rules }
	change("", `{"add":[{"id":"a","value":"otter","tag":"<\"t\">"},{"id":"b\"","value":"river"}]}`).is(200)
	before := list()

	refusal := change("", `{"delete":["a"],"add":[{"value":"fine"},{"id":"x","value":"a AND b"},{"id":"y","value":"c"},{"id":"y","value":"d"}]}`).refused(422, "invalid_rule")
	assert.Equal(t, "[{1 x 3} {3 y 0}]", fmt.Sprint(decode[struct {
		Errors []struct {
			Index    int
			ID       string
			Position int
		}
	}](refusal).Errors))
	assert.Contains(t, change("?dry_run=true", `{"delete":["a","nope"],"add":[{"value":"c++"}]}`).is(200).body, `"deleted":1`)
	change("", `{"ad":[]}`).refused(422, "invalid_request")
	change("", `{"delete":[`+strings.Repeat(`"a",`, rulefile.MaxRuleChanges)+`"a"]}`).refused(413, "too_large")
	assert.Equal(t, before, list())

	s.post("one", "otter river")
	change("", `{"delete":["b\""],"add":[{"id":"a","value":"heron"},{"id":"b\"","value":"weir"}]}`).is(200)
	s.ingest(line("two", "otter river") + line("three", "heron"))
	events, _ := s.replay("s", "start")
	require.Equal(t, []string{"one", "three"}, names(events))
	assert.ElementsMatch(t, []native.MatchingRule{{ID: "a", Tag: `<"t">`}, {ID: `b"`}}, events[0].MatchingRules, "as they were then")

	for range 2 {
		change("", `{"add":[{"value":"no id"}]}`).is(200)
	}
	s.call("DELETE /v1/streams/s/rules/a", "").is(204)
	s.call("GET /v1/streams/s/rules/a", "").refused(404, "rule_not_found")
	s.call("GET /v1/streams/other/rules/a", "").is(200)
	first := decode[rulePage](s.call("GET /v1/streams/s/rules?limit=1", ""))
	second := decode[rulePage](s.call("GET /v1/streams/s/rules?limit=1&cursor="+first.Next, ""))
	assert.Equal(t, list(), append(first.Rules, second.Rules...))
	assert.Empty(t, second.Next)
}

func TestAChangeAndAnEventLargerThanANATSMessage(t *testing.T) {
	t.Parallel()
	s := start(t)
	var rules []string
	for i := range 30_000 {
		rules = append(rules, fmt.Sprint("otter -a-rather-long-phrase-", i))
	}
	s.stream("s", rules...)
	s.ingest(line("p", "otter") + line("q", "otter a rather long phrase 7"))
	s.restart()
	events, _ := s.replay("s", "start")
	require.Len(t, events, 2)
	assert.Len(t, events[0].MatchingRules, len(rules))
	assert.Len(t, events[1].MatchingRules, len(rules)-1)
}

func TestDeletingAStreamEndsItsReadersAndRules(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.stream("s", "otter")
	s.post("old", "otter")
	live := s.follow("s", "")
	s.call("DELETE /v1/streams/s", "").is(204)
	events, _ := live.rest()
	assert.Equal(t, []string{"error stream_deleted"}, names(events))
	s.call("GET /v1/streams/s/events", "").refused(404, "stream_not_found")

	s.stream("s", "heron")
	s.restart()
	s.ingest(line("otter", "otter") + line("heron", "heron"))
	assert.Equal(t, []string{"heron"}, s.all("s"))
}

func TestAQuietReaderGetsCheckpoints(t *testing.T) {
	t.Parallel()
	s := start(t, func(s *testServer) { s.config.Quiet = 20 * time.Millisecond })
	s.stream("s", "otter")
	live := s.follow("s", "")
	s.post("p", "heron")
	_, head := s.replay("s", "")
	for e := live.next(); e.Cursor != head; e = live.next() {
		require.Equal(t, native.Event{Type: "checkpoint", Cursor: e.Cursor}, e)
	}
}

func TestPartitionsDivideAStream(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.call("PUT /v1/streams/s", `{"kind":"sample","percent":50}`).is(201)
	body, _ := lines("p", 1200, "x")
	s.ingest(body)
	whole := s.all("s")
	s.call("PATCH /v1/posts/"+whole[0], `{"text":"y"}`).is(200)
	var joined []string
	for i := 1; i <= 4; i++ {
		events, _ := s.follow("s", fmt.Sprintf("cursor=start&follow=false&partition=%d/4", i)).rest()
		part := names(events)
		assert.InDelta(t, len(whole)/4, len(part), 50)
		assert.Equal(t, slices.Contains(part, whole[0]), slices.Contains(part, "edit "+whole[0]), "an edit follows its post")
		joined = append(joined, part...)
	}
	assert.ElementsMatch(t, s.all("s"), joined)
	for _, bad := range []string{"5/4", "1/0", "1", "-1/2", "1/5000"} {
		s.call("GET /v1/streams/s/events?partition="+bad, "").refused(400, "invalid_request")
	}
}

func TestServerSentEventsResumeByLastEventID(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.firehose("s")
	s.ingest(line("a", "two\n\ndata: lines") + line("b", "x"))
	events, _ := s.replay("s", "start")
	r := s.call("GET /v1/streams/s/events?cursor=start&follow=false", "", "Accept", "text/event-stream", "Last-Event-ID",
		events[0].Cursor).is(200)
	assert.Equal(t, "text/event-stream", r.header.Get("Content-Type"))
	second, _, _ := strings.Cut(s.call("GET /v1/streams/s/events?follow=false&cursor="+events[0].Cursor, "").body, "\r\n")
	const layout = "id: %s\n\nid: %s\ndata: %s\n\nid: %[2]s\ndata: {\"cursor\":%[2]q,\"type\":\"checkpoint\"}\n\n"
	assert.Equal(t, fmt.Sprintf(layout, events[0].Cursor, events[1].Cursor, second), r.body)
}

func TestGzipIsFlushedWithEachEvent(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.firehose("s")
	response := s.open("GET /v1/streams/s/events", nil, "Accept-Encoding", "br, gzip;q=0.5")
	require.Equal(t, "gzip", response.Header.Get("Content-Encoding"))
	unzipped, err := gzip.NewReader(response.Body)
	require.NoError(t, err)
	live := reader{t, bufio.NewReader(unzipped)}
	for _, id := range []string{"a", "b"} {
		s.post(id, strings.Repeat(id, 500))
		assert.Equal(t, []string{id}, names(live.take(1)))
	}
	assert.Empty(t, s.open("GET /v1/streams/s/events", nil, "Accept-Encoding", "gzip;q=0").Header.Get("Content-Encoding"))
}

func TestWebSocket(t *testing.T) {
	t.Parallel()
	s := start(t, func(s *testServer) { s.config.Quiet = patience })
	s.firehose("s")
	s.post("a", "x")
	dial := func(query string) *websocket.Conn {
		conn, _, err := websocket.Dial(t.Context(), s.url+"/v1/streams/s/events?"+query,
			&websocket.DialOptions{HTTPHeader: http.Header{"Authorization": {"Bearer " + adminKey}}})
		require.NoError(t, err)
		return conn
	}
	untilClosed := func(conn *websocket.Conn) (events []native.Event, status websocket.StatusCode) {
		for {
			var e native.Event
			if err := wsjson.Read(t.Context(), conn, &e); err != nil {
				return events, websocket.CloseStatus(err)
			}
			events = append(events, e)
		}
	}
	events, status := untilClosed(dial("cursor=start&follow=false"))
	assert.Equal(t, []string{"a", "checkpoint "}, names(events))
	assert.Equal(t, websocket.StatusNormalClosure, status)

	live := dial("cursor=" + events[1].Cursor)
	leaving := dial("")
	require.NoError(t, leaving.Close(websocket.StatusNormalClosure, ""))
	s.eventually(func() bool { return decode[stats](s.call("GET /v1/stats", "")).Readers == 1 })
	s.post("b", "x")
	require.NoError(t, wsjson.Read(t.Context(), live, &events[0]))
	assert.Equal(t, "b", events[0].Post.ID)
	var stopping errgroup.Group
	stopping.Go(func() error {
		s.stop()
		return nil
	})
	events, status = untilClosed(live)
	assert.Equal(t, []string{"checkpoint "}, names(events))
	assert.Equal(t, websocket.StatusGoingAway, status)
	require.NoError(t, stopping.Wait())
}

func TestManySmallStreamsEachWithItsOwnKey(t *testing.T) {
	t.Parallel()
	const count = 200
	s := start(t)
	readers := make([]reader, count)
	keys := make([]string, count)
	var setUp errgroup.Group
	setUp.SetLimit(32)
	var body strings.Builder
	for i := range count {
		name := fmt.Sprint("s", i)
		body.WriteString(line(name, name))
		setUp.Go(func() error {
			_, keys[i] = s.newKey(`{"scopes":["streams"],"streams":["` + name + `"]}`)
			s.stream(name, name, "everyone")
			readers[i] = s.follow(name, "", "Authorization", keys[i])
			return nil
		})
	}
	require.NoError(t, setUp.Wait())
	s.ingest(body.String() + line("last", "everyone"))
	for i, r := range readers {
		require.Equal(t, []string{fmt.Sprint("s", i), "last"}, names(r.take(2)))
	}
	counts := decode[stats](s.call("GET /v1/stats", ""))
	assert.Equal(t, []int{2 * count, count + 1}, []int{counts.Rules, counts.UniqueRules})

	s.restart()
	for i := range count {
		require.Equal(t, []string{fmt.Sprint("s", i), "last"}, s.all(fmt.Sprint("s", i)))
	}
	listed := decode[struct{ Streams []struct{ Name string } }](s.call("GET /v1/streams", "", "Authorization", keys[7]))
	assert.Equal(t, "[{s7}]", fmt.Sprint(listed.Streams))
}

type stats struct {
	Rules, Posts, Matches, Candidates, Readers int
	UniqueRules                                int     `json:"unique_rules"`
	PostsPerDay                                float64 `json:"posts_per_day"`
	Hyperbole                                  float64
	Lag                                        map[string]struct{ Events int }
}

func TestStatsAndMetrics(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.firehose("not-counted")
	s.stream("a", "otter river", "heron")
	s.stream("b", "River  OTTER")
	body, _ := lines("p", 100, "otter river")
	s.ingest(body + body)
	s.all("a") // waits for the matcher, which the statistics do only briefly
	s.skew.Add(int64(12 * time.Hour))
	got := decode[stats](s.call("GET /v1/stats", "").is(200))
	assert.Equal(t, stats{Rules: 3, UniqueRules: 2, Posts: 100, Matches: 200, Candidates: 100, PostsPerDay: 200,
		Hyperbole: 600, Lag: got.Lag}, got)
	assert.Contains(t, got.Lag, "store")
	s.skew.Add(int64(13 * time.Hour))
	assert.Zero(t, decode[stats](s.call("GET /v1/stats", "")).Hyperbole)

	metrics := s.call("GET /metrics", "").is(200).body
	for _, want := range []string{"millrace_matches_total 200", "millrace_repeats_total 100",
		`millrace_http_requests_total{operation="put-stream",status="201"} 3`} {
		assert.Contains(t, metrics, want)
	}
}

func TestExplain(t *testing.T) {
	t.Parallel()
	s := start(t)
	assert.JSONEq(t, `{"reading":"otter -zoo","warnings":[],"matches":false,"clause":{"kind":"and","text":"otter -zoo","held":false,"parts":[
		{"kind":"keyword","text":"otter","held":true},
		{"kind":"not","text":"-zoo","held":false,"parts":[{"kind":"keyword","text":"zoo","held":true}]}]}}`,
		s.call("POST /v1/rules/explain", `{"value":"+otter-zoo","post":{"text":"otter zoo"}}`).is(200).body)
	assert.NotContains(t, s.call("POST /v1/rules/explain", `{"value":"otter"}`).is(200).body, "held")
	assert.Contains(t, s.call("POST /v1/rules/explain", `{"value":"a OR"}`).refused(422, "invalid_rule").body, `"position":3`)
}
