package e2e_test

import (
	"fmt"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/internal/codec/rulefile"
)

func TestRulesAndTermsAreHeldToTheirLimits(t *testing.T) {
	aloneAndInCluster(t, func(t *testing.T, s *testServer) {
		add := func(rules ...rulefile.Rule) reply { return s.changeRules(rulefile.RuleChange{Add: rules}) }
		made := s.call("PUT /v1/streams/s", `{"limits":{"rules":2,"terms":5}}`).is(201)
		assert.Contains(t, made.body, `"limits":{"rules":2,"terms":5,"matches_per_day":null}`)
		s.call("PUT /v1/streams/s", made.body).is(200)

		add(rulefile.Rule{ID: "a", Value: "(otter OR heron) -zoo"}, rulefile.Rule{ID: "b", Value: "mill"}).is(200)
		assert.Contains(t, add(rulefile.Rule{Value: "weir"}).refused(422, "rule_limit").body, `\"rules\" is 2`)
		assert.Contains(t, add(rulefile.Rule{ID: "b", Value: "a b c"}).refused(422, "term_limit").body, `\"terms\" is 5`)
		s.call("POST /v1/streams/s/rules?dry_run=true", `{"add":[{"value":"weir"}]}`).refused(422, "rule_limit")
		s.call("POST /v1/streams/s/rules", `{"delete":["b"],"add":[{"id":"c","value":"mill pond"}]}`).is(200)
		assert.Equal(t, streamState{Rules: 2, Terms: 5}, s.stateOf("s"))

		s.call("PUT /v1/streams/s", `{"limits":{"rules":1}}`).is(200)
		add(rulefile.Rule{ID: "c", Value: "weir"}).is(200) // over its limit, it may change but not grow
		s.call("DELETE /v1/streams/s/rules/a", "").is(204)
		assert.Equal(t, streamState{Rules: 1, Terms: 1}, s.stateOf("s"))
	})
}

func TestATiedKeyIsHeldToDefaultsUntilTheyAreLifted(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.stream("s")
	_, key := s.newKey(`{"scopes":["streams"],"streams":["s"]}`)
	add := func(rules []rulefile.Rule) reply {
		return s.changeRules(rulefile.RuleChange{Add: rules}, "Authorization", key)
	}
	costly, _ := costlyRules(500)
	add(costly).refused(422, "term_limit")
	rules := numberedRules(25_002, func(i int) string { return fmt.Sprint("w", i) }, "")
	add(rules[:24_999]).is(200)

	// Two requests cannot both have the last place.
	statuses := make(chan int)
	for i := range 2 {
		go func() { statuses <- add(rules[24_999+i:][:1]).status }()
	}
	assert.ElementsMatch(t, []int{200, 422}, []int{<-statuses, <-statuses})
	assert.Contains(t, s.call("POST /2/tweets/search/stream/rules", `{"add":[{"value":"weir"}]}`, "Authorization", key).body,
		"25000")
	s.addRules("s", "untied")
	assert.Equal(t, 25_001, s.stateOf("s").Rules)
	s.call("PUT /v1/streams/s", `{"limits":{"rules":30000}}`).is(200)
	add(rules[25_001:]).is(200)
}

func TestSettingsWithoutAnEffectAreRefused(t *testing.T) {
	t.Parallel()
	s := start(t)
	for _, body := range []string{
		`{"kind":"firehose","limits":{"rules":5}}`, `{"kind":"links","limits":{"terms":5}}`,
		`{"limits":{"rules":0}}`, `{"limits":{"matches_per_day":-1}}`, `{"limits":{"matches":5}}`, `{"limit":{"rules":5}}`,
		`{"percent":5}`, `{"users":["ada"]}`,
	} {
		assert.Equal(t, 422, s.call("PUT /v1/streams/s", body).status, body)
	}
	s.call("GET /v1/streams/s", "").refused(404, "stream_not_found")
}

// withLimits is names, with the count of each limit event.
func withLimits(events []native.Event) []string {
	got := names(events)
	for i, e := range events {
		if e.Type == native.LimitEvent {
			got[i] += fmt.Sprint(e.LeftOut)
		}
	}
	return got
}

// atNoon keeps a test away from midnight in UTC.
func atNoon(s *testServer) {
	s.skew.Store(int64(time.Until(time.Now().Truncate(24 * time.Hour).Add(36 * time.Hour))))
}

func TestMatchesPastTheDailyLimitAreCountedAndUsageSurvivesARestart(t *testing.T) {
	aloneAndInCluster(t, func(t *testing.T, s *testServer) {
		s.call("PUT /v1/streams/s", `{"limits":{"matches_per_day":3},"feed":"f"}`).is(201)
		s.addRules("s", "otter", "the")
		s.stream("other", "otter")
		live := s.follow("s", "")
		body, _ := lines("a", 2, "the otter")
		s.ingest(body)
		assert.Equal(t, []string{"a0", "a1"}, names(live.take(2)))
		assert.Equal(t, 2, s.stateOf("s").Today.Deliveries)
		s.restart()

		live = s.follow("s", "")
		body, _ = lines("b", 5, "the otter")
		s.ingest(body)
		assert.Equal(t, []string{"b0", "limit 4"}, withLimits(live.take(2)))
		s.post("c", "otter")
		assert.Equal(t, []string{"limit 5"}, withLimits(live.take(1)))
		s.restart()
		s.post("d", "otter")
		state := s.stateOf("s")
		assert.Equal(t, streamUsage{Matches: 3, LeftOut: 6, Deliveries: 3, MatchingShare: state.Today.MatchingShare}, state.Today)
		assert.InDelta(t, 1, state.Today.MatchingShare+s.stateOf("other").Today.MatchingShare, 0.01)
		assert.Equal(t, state.Today, state.Total)

		s.skew.Add(int64(13 * time.Hour))
		s.post("tomorrow", "otter")
		state = s.stateOf("s")
		assert.Equal(t, [...]int{1, 0, 4, 6}, [...]int{state.Today.Matches, state.Today.LeftOut, state.Total.Matches, state.Total.LeftOut})
		s.restart()
		events, _ := s.replay("s", "start")
		got := withLimits(events)
		assert.Equal(t, []string{"a0", "a1", "b0"}, got[:3])
		assert.Equal(t, []string{"limit 6", "tomorrow"}, got[len(got)-2:])
		assert.Len(t, decode[struct{ Items []any }](s.call("GET /v1/feeds/f?wait=true", "").is(200)).Items, 4)
		assert.Len(t, s.all("other"), 10)
	}, atNoon)
}

func TestAReplayHasTheTagsThatRulesHadThen(t *testing.T) {
	aloneAndInCluster(t, func(t *testing.T, s *testServer) {
		s.stream("s")
		const id = `an "id" \ 007`
		var want [][]native.MatchingRule
		for i, tag := range []string{"first", "", `"third" é`} {
			s.changeRules(rulefile.RuleChange{Add: []rulefile.Rule{{ID: id, Value: "otter", Tag: tag}}}).is(200)
			s.post(fmt.Sprint("p", i), "otter")
			want = append(want, []native.MatchingRule{{ID: id, Tag: tag}})
		}
		s.call("DELETE /v1/streams/s/rules/"+url.PathEscape(id), "").is(204)
		s.skew.Add(int64(time.Hour)) // old rules are looked over, and must be kept
		s.restart()
		for range 2 { // the second time from the cache
			events, _ := s.replay("s", "start")
			require.Len(t, events, len(want))
			for i, e := range events {
				assert.Equal(t, want[i], e.MatchingRules)
			}
		}
	})
}

func TestRulesAreFilteredByTextTagAndID(t *testing.T) {
	aloneAndInCluster(t, func(t *testing.T, s *testServer) {
		s.stream("s")
		rules := append(numberedRules(2500, func(i int) string { return fmt.Sprint("w", i) }, "filler"),
			rulefile.Rule{ID: "a,1", Value: "Écluse OR 100%", Tag: "water"},
			rulefile.Rule{ID: "x", Value: "otter", Tag: "Écluse"},
			rulefile.Rule{ID: "z", Value: "otter -zoo", Tag: "water"})
		s.changeRules(rulefile.RuleChange{Add: rules}).is(200)
		for query, want := range map[string]string{
			"text=%C3%A9CLUSE": "a,1 x", "text=%25": "a,1", "text=_": "", "text=OTTER": "x z", "tag=water": "a,1 z", "tag=wat": "",
			"tag=water&text=otter": "z", "id=z&id=a,1&id=none": "a,1 z", "id=z&tag=filler": "", "id=%00": "", "tag=%ff": "",
		} {
			var got []string
			for cursor, more := "", true; more; more = cursor != "" {
				page := decode[struct {
					Rules []rulefile.Rule
					Next  string
				}](s.call("GET /v1/streams/s/rules?limit=1&"+query+"&cursor="+cursor, "").is(200))
				for _, r := range page.Rules {
					got = append(got, r.ID)
				}
				cursor = page.Next
			}
			assert.Equal(t, want, strings.Join(got, " "), query)
		}
	})
}

func TestACustomerCannotShedItsUsageByAChangeThatRacesADelete(t *testing.T) {
	t.Parallel()
	s := start(t, exactStates, atNoon)
	s.firehose("s")
	_, key := s.newKey(`{"scopes":["streams"],"streams":["s"]}`)
	for round := range 4 {
		s.post(fmt.Sprint("p", round), "x")
		var both sync.WaitGroup
		both.Go(func() { s.call("DELETE /v1/streams/s", "", "Authorization", key) })
		s.call("PUT /v1/streams/s", `{"kind":"firehose"}`, "Authorization", key)
		both.Wait()
		s.call("PUT /v1/streams/s", `{"kind":"firehose"}`, "Authorization", key)
		require.Equal(t, round+1, s.stateOf("s").Total.Matches)
	}
}

func TestMatchesThatFollowADeleteCountTowardsTheNextStream(t *testing.T) {
	t.Parallel()
	s, short := startWithShortener(t, patience, exactStates, atNoon)
	s.enriched("s", `,"kind":"firehose","limits":{"matches_per_day":3}`)
	_, key := s.newKey(`{"scopes":["streams"],"streams":["s"]}`)
	s.post("a", short.URL+"/held")
	s.post("b", "behind it")
	s.eventually(func() bool { return s.enrichmentCounts().Waiting > 0 })
	s.call("DELETE /v1/streams/s", "", "Authorization", key).is(204)
	short.open()

	s.call("PUT /v1/streams/s", `{"kind":"firehose"}`, "Authorization", key).is(201)
	s.post("c", "x")
	s.post("d", "x")
	events, _ := s.replay("s", "start")
	assert.Equal(t, []string{"c", "limit 1"}, withLimits(events))
	assert.Equal(t, 3, s.stateOf("s").Total.Matches)
}

func TestACustomerCannotShedItsUsageByMakingItsStreamAgain(t *testing.T) {
	aloneAndInCluster(t, func(t *testing.T, s *testServer) {
		s.call("PUT /v1/streams/s", `{"kind":"firehose","limits":{"matches_per_day":3}}`).is(201)
		_, key := s.newKey(`{"scopes":["streams"],"streams":["s"]}`)
		s.call("PUT /v1/streams/s", `{"kind":"firehose","deletes":"all"}`, "Authorization", key).is(200)
		s.post("a", "x")
		s.post("b", "x")
		s.call("DELETE /v1/posts/a", "").is(204)
		assert.Equal(t, []string{"b", "delete a"}, s.all("s"), "the customer's change counts beside the limits")
		require.Equal(t, 2, s.stateOf("s").Total.Matches)

		s.call("DELETE /v1/streams/s", "", "Authorization", key).is(204)
		s.call("PUT /v1/streams/s", `{"kind":"firehose"}`, "Authorization", key).is(201)
		s.post("c", "x")
		s.restart()
		s.post("d", "x")
		events, _ := s.replay("s", "start")
		assert.Equal(t, []string{"c", "limit 1"}, withLimits(events))
		total := s.stateOf("s").Total
		assert.Equal(t, [...]int{3, 1, 3}, [...]int{total.Matches, total.LeftOut, total.Deliveries})

		s.call("DELETE /v1/streams/s", "").is(204)
		s.firehose("s")
		assert.Zero(t, s.stateOf("s").Total, "the operator can")
	}, atNoon)
}
