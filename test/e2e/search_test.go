package e2e_test

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/client"
	"github.com/millrace/millrace/internal/stream/catalog"
)

func searchFor(rule string) string { return "/v1/search?wait=true&q=" + url.QueryEscape(rule) }

// found reads a search to its end. Its pages may be short.
func (s *testServer) found(rule string, query ...string) (ids []string) {
	s.t.Helper()
	for cursor := ""; ; {
		p := s.page(searchFor(rule), append(query, "cursor="+cursor)...)
		ids = append(ids, p.ids()...)
		cursor = p.Next
		if cursor == "" {
			return ids
		}
	}
}

type countBucket struct {
	Start time.Time
	Count int
}

type searchCounts struct {
	Total         int
	Buckets       []countBucket
	Complete      bool
	CompleteSince string `json:"complete_since"`
}

func (s *testServer) counts(rule string, query ...string) searchCounts {
	s.t.Helper()
	request := "GET /v1/search/counts?wait=true&q=" + url.QueryEscape(rule) + "&" + strings.Join(query, "&")
	return decode[searchCounts](s.call(request, "").is(200))
}

// importAt stores a post with the text "otter" as history.
func (s *testServer) importAt(id string, at time.Time) {
	s.t.Helper()
	body := fmt.Sprintf(`{"id":%q,"author":"ada","text":"otter","created_at":%q}`, id, at.Format(time.RFC3339Nano))
	s.call("POST /v1/ingest?import=true", body).is(200)
}

func TestSearchPagesAndPollsAsATimelineDoes(t *testing.T) {
	t.Parallel()
	s := start(t)
	body, ids := lines("o", 25, "an otter")
	s.ingest(body + line("b", "a badger"))
	slices.Reverse(ids)
	assert.Equal(t, ids, idsOf(s.pageThrough(searchFor("otter"), 5)))

	first := s.page(searchFor("otter"))
	assert.Equal(t, ids[:20], first.ids())
	assert.Equal(t, []reason{{Type: "author", User: "ada"}}, first.Items[0].Reasons)
	assert.Equal(t, ids[3:5], s.page(searchFor("otter"), "limit=2", "cursor="+first.Items[2].Cursor).ids())

	body, _ = lines("n", 3, "otter again")
	s.ingest(body)
	newer := s.page(searchFor("otter"), "limit=2", "after="+first.Newest)
	assert.Equal(t, []string{"n1", "n0"}, newer.ids())
	newer = s.page(searchFor("otter"), "after="+newer.Newest)
	assert.Equal(t, []string{"n2"}, newer.ids())
	assert.Empty(t, s.page(searchFor("otter"), "after="+newer.Newest).Items)

	for _, name := range []string{"Ada", "Countess"} {
		s.call("PUT /v1/users/ada", fmt.Sprintf(`{"name":%q}`, name)).is(200)
		assert.Equal(t, name, s.page(searchFor("badger")).Items[0].Post.Author.Name)
	}
	for _, format := range []string{"atom", "rss", "jsonfeed"} {
		feed := s.call("GET "+searchFor("badger")+"&format="+format, "").is(200).body
		assert.Contains(t, feed, "Search for badger")
		assert.Contains(t, feed, "a badger")
		assert.NotContains(t, feed, "otter")
	}
	assert.Contains(t, s.call("GET /metrics", "").body, "millrace_store_posts 29\n")
}

func TestSearchAndCountsGoByTimes(t *testing.T) {
	t.Parallel()
	s := start(t)
	noon := time.Date(2020, 3, 1, 12, 0, 0, 0, time.UTC)
	for i, after := range []time.Duration{0, time.Second, time.Minute, 25 * time.Hour} {
		s.importAt(fmt.Sprint("p", i), noon.Add(after))
	}
	assert.Equal(t, []string{"p1"}, s.found("otter", "since=2020-03-01T12:00:01Z", "until=2020-03-01T12:01:00Z"))
	assert.Equal(t, []string{"p3"}, s.found("otter", "since=2020-03-02", "until=9999-01-01"))

	midnight := noon.Truncate(day)
	assert.Equal(t, searchCounts{Total: 4, Complete: true, Buckets: []countBucket{{midnight, 3}, {midnight.Add(day), 1}}},
		s.counts("otter", "interval=day"))
	assert.Equal(t, []countBucket{{noon, 2}, {noon.Add(time.Minute), 1}},
		s.counts("otter", "interval=minute", "until=2020-03-02").Buckets)
	assert.JSONEq(t, `{"total":0,"buckets":[],"complete":true}`, s.call("GET /v1/search/counts?q=badger", "").body)
}

func TestSearchRefusesWhatItCannotRead(t *testing.T) {
	t.Parallel()
	s := start(t)
	for _, path := range []string{"GET /v1/search", "GET /v1/search/counts"} {
		refusal := s.call(path+"?q=otter+(zoo", "").refused(422, "invalid_rule")
		assert.Equal(t, 7, decode[struct{ Errors []catalog.BadRule }](refusal).Errors[0].Position)
		s.call(path, "").refused(422, "invalid_request")
		s.call(path+"?q=", "").refused(422, "invalid_rule")
		s.call(path+"?q=otter&since=soon", "").refused(422, "invalid_request")
		s.call(path+"?q=otter&since=2021-01-01&until=2020-01-01", "").refused(422, "invalid_request")
	}
	s.call("GET /v1/search/counts?q=otter&interval=week", "").refused(422, "invalid_request")
	s.call("GET /v1/search?q=otter&cursor=zz", "").refused(400, "invalid_cursor")
}

func TestSearchShowsAViewerWhatTheirTimelinesWould(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.follows("vic", "ada")
	s.says("ada", "private", `,"visibility":"followers"`)
	s.says("bob", "blocked", "")
	s.says("max", "muted", "")
	s.reposts("ada", "repost", "muted")
	s.says("ada", "quote", `,"quote_of":{"id":"blocked","author":"bob","text":"walrus"}`)
	s.relate("PUT bob blocks/vic", "")
	s.relate("PUT vic mutes/max", "")

	assert.Equal(t, []string{"quote", "repost", "muted", "blocked"}, s.found("sample:100"))
	assert.Equal(t, []string{"quote", "private"}, s.found("sample:100", "viewer=vic"))
	assert.Equal(t, 4, s.counts("sample:100").Total)
	assert.Equal(t, []string{"quote"}, s.found("walrus"))
	assert.Empty(t, s.found("walrus", "viewer=vic"))
	assert.Equal(t, []string{"quote", "private"}, s.found("from:ada -walrus", "viewer=vic"))

	as := func(key, query string) reply {
		return s.call("GET "+searchFor("sample:100")+query, "", "Authorization", key)
	}
	token := s.token("vic", "")
	assert.Equal(t, []string{"quote", "private"}, decode[page](as(token, "&viewer=vic").is(200)).ids())
	assert.Equal(t, []string{"quote"}, decode[page](as(token, "").is(200)).ids())
	as(token, "&viewer=ada").refused(403, "token_forbidden")
	_, tied := s.newKey(`{"scopes":["streams"],"streams":["mine"]}`)
	assert.Len(t, decode[page](as(tied, "").is(200)).Items, 4)
	as(tied, "&viewer=vic").refused(403, "scope_missing")
}

func TestASearchThatRunsOutOfTimeSaysWhereToCarryOn(t *testing.T) {
	t.Parallel()
	s := start(t, func(s *testServer) { s.config.SearchTime = time.Nanosecond })
	var body strings.Builder
	var want []string
	for i := range 60 {
		text := "badger"
		if i%7 == 0 {
			text = "otter"
			want = slices.Insert(want, 0, fmt.Sprint(i))
		}
		fmt.Fprintf(&body, `{"id":"%d","author":"ada","text":%q,"created_at":"2020-01-01T00:00:%02dZ"}`+"\n", i, text, i/3)
	}
	s.call("POST /v1/ingest?import=true", body.String()).is(200)

	first := s.page(searchFor("contains:tte"))
	require.Less(t, len(first.Items), len(want))
	assert.Equal(t, want, s.found("contains:tte"))

	total, calls := 0, 0
	for c := (searchCounts{}); !c.Complete; calls++ {
		c = s.counts("contains:tte", "until="+c.CompleteSince)
		total += c.Total
	}
	assert.Equal(t, len(want), total)
	assert.Greater(t, calls, 1)
	assert.NotContains(t, s.call("GET /metrics", "").body, "millrace_searches_ended_early_total 0\n")
}

func TestTheGoClientFinishesASearchThatEndsEarly(t *testing.T) {
	t.Parallel()
	s := start(t, func(s *testServer) { s.config.SearchTime = time.Nanosecond })
	noon := time.Date(2020, 3, 1, 12, 0, 0, 0, time.UTC)
	for i := range 6 {
		s.importAt(fmt.Sprint(i), noon.Add(time.Duration(i)*15*time.Minute))
	}
	c := client.Client{URL: s.url, Key: adminKey}
	query := client.Query{Rule: "contains:tte"}
	counts, err := c.Count(t.Context(), query, client.CountOptions{Wait: true})
	require.NoError(t, err)
	assert.Equal(t, 6, counts.Total)
	assert.Equal(t, []client.Bucket{{Start: noon, Count: 4}, {Start: noon.Add(time.Hour), Count: 2}}, counts.Buckets)
	var ids []string
	for item, err := range c.SearchAll(t.Context(), query, client.PageOptions{}) {
		require.NoError(t, err)
		ids = append(ids, item.Post.ID)
	}
	assert.Equal(t, []string{"5", "4", "3", "2", "1", "0"}, ids)
}

func TestASearchsCursorsHoldAcrossARestore(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.post("a", "otter")
	s.post("b", "otter")
	before := s.page(searchFor("otter"), "limit=1")
	file := s.backup()
	s.skew.Add(int64(time.Second))
	s.post("lost", "otter")
	after := s.page(searchFor("otter"))

	r := restored(t, file)
	r.post("c", "otter")
	assert.Equal(t, []string{"a"}, r.page(searchFor("otter"), "cursor="+before.Next).ids())
	assert.Equal(t, []string{"c"}, r.page(searchFor("otter"), "after="+before.Newest).ids())
	r.call("GET "+searchFor("otter")+"&after="+after.Newest, "").refused(410, "cursor_unknown")
}

func TestARuleThatRepeatsAWordIsSearchedExactly(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.ingest(line("a", "otter") + line("b", "otter w7") + line("c", "w7") + line("d", "heron w99"))
	var anyPair, everyPair []string
	for i := range 2000 {
		anyPair = append(anyPair, fmt.Sprintf("(otter w%d)", i))
		everyPair = append(everyPair, fmt.Sprintf("(otter OR w%d)", i))
	}
	for rule, want := range map[string][]string{strings.Join(anyPair, " OR "): {"b"}, strings.Join(everyPair, " "): {"b", "a"}} {
		assert.Equal(t, want, s.found(rule))
		assert.Equal(t, len(want), s.counts(rule).Total)
	}
}
