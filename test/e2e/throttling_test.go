package e2e_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/internal/codec/rulefile"
)

type streamUsage struct {
	Matches, Deliveries int
	LeftOut             int     `json:"left_out"`
	MatchingShare       float64 `json:"matching_share"`
}

type streamState struct {
	Rules, Terms        int
	Throttled, Indexing bool
	Today, Total        streamUsage
}

// exactStates has a stream's state wait for the matcher, where a slow machine would get older numbers.
func exactStates(s *testServer) { s.config.StatePatience = patience / 4 }

func (s *testServer) stateOf(name string) streamState {
	s.t.Helper()
	return decode[struct{ State streamState }](s.call("GET /v1/streams/"+name, "").is(200)).State
}

// changeRules changes those of the stream "s".
func (s *testServer) changeRules(change rulefile.RuleChange, headers ...string) reply {
	s.t.Helper()
	body, err := json.Marshal(change)
	require.NoError(s.t, err)
	return s.call("POST /v1/streams/s/rules", string(body), headers...)
}

// aloneAndInCluster runs a test on a standalone server, and on two nodes.
func aloneAndInCluster(t *testing.T, test func(*testing.T, *testServer), options ...func(*testServer)) {
	t.Parallel()
	options = append([]func(*testServer){exactStates}, options...)
	t.Run("alone", func(t *testing.T) {
		t.Parallel()
		test(t, start(t, options...))
	})
	t.Run("cluster", func(t *testing.T) {
		t.Parallel()
		test(t, start(t, append(slices.Clone(options), inCluster(t))...))
	})
}

// costlyRules match every post that says "the", each after searching it for a thousand substrings.
func costlyRules(count int) (rules []rulefile.Rule, ids []string) {
	for i := range count {
		var value strings.Builder
		value.WriteString("the")
		for j := range 1000 {
			fmt.Fprintf(&value, " -contains:zq%dx%d", i, j)
		}
		ids = append(ids, fmt.Sprintf("costly%03d", i))
		rules = append(rules, rulefile.Rule{ID: ids[i], Value: value.String()})
	}
	return rules, ids
}

func numberedRules(count int, value func(int) string, tag string) (rules []rulefile.Rule) {
	for i := range count {
		rules = append(rules, rulefile.Rule{ID: fmt.Sprint("n", i), Value: value(i), Tag: tag})
	}
	return rules
}

// described gives each event's name, the tag of its rule "otter", and how many rules it has.
func described(events []native.Event) (lines []string) {
	for i, name := range names(events) {
		tag := ""
		for _, r := range events[i].MatchingRules {
			if r.ID == "otter" {
				tag = r.Tag
			}
		}
		lines = append(lines, fmt.Sprint(name, " ", tag, " ", len(events[i].MatchingRules)))
	}
	return lines
}

func TestAThrottledStreamLosesNothingAndReturnsOnceItIsCheap(t *testing.T) {
	aloneAndInCluster(t, func(t *testing.T, s *testServer) {
		s.call("PUT /v1/streams/s", `{"deletes":"all","feed":"f"}`).is(201)
		s.stream("other", "otter")
		var want, all []string
		tag := ""
		retag := func(next string) {
			tag = next
			s.changeRules(rulefile.RuleChange{Add: []rulefile.Rule{{ID: "otter", Value: "otter", Tag: tag}}}).is(200)
		}
		send := func(prefix string, count, rules int) {
			body, ids := lines(prefix, count, "the otter")
			s.ingest(body + line(prefix+"-none", "a heron"))
			s.call("DELETE /v1/posts/"+prefix+"-none", "").is(204)
			all = append(all, ids...)
			for _, id := range ids {
				want = append(want, fmt.Sprint(id, " ", tag, " ", rules))
			}
			want = append(want, "delete "+prefix+"-none  0")
		}
		costly, costlyIDs := costlyRules(40)

		retag("first")
		live := s.follow("s", "")
		send("before", 5, 1)
		s.changeRules(rulefile.RuleChange{Add: costly[:10]}).is(200)
		s.changeRules(rulefile.RuleChange{Add: costly[10:20]}).is(200)
		s.changeRules(rulefile.RuleChange{Add: costly[20:30]}).is(200)
		s.changeRules(rulefile.RuleChange{Add: costly[30:]}).is(200)
		send("costly", 100, 41)
		assert.Equal(t, all, s.all("other"))
		assert.True(t, s.stateOf("s").Throttled)
		assert.False(t, s.stateOf("other").Throttled)
		retag(`second "quoted"`)
		send("retagged", 20, 41)
		assert.Equal(t, want, described(live.take(len(want))))

		send("unread", 50, 41)
		s.restart()
		s.eventually(func() bool { return s.stateOf("s").Throttled })
		_, cursor := s.replay("s", "start")
		live = s.follow("s", "cursor="+cursor)
		read := len(want)
		send("restarted", 10, 41)
		s.changeRules(rulefile.RuleChange{Delete: costlyIDs}).is(200)
		for round := 0; s.stateOf("s").Throttled; round++ {
			retag(fmt.Sprint("round", round))
			send(fmt.Sprint("cheap", round, "-"), 3, 1)
			time.Sleep(50 * time.Millisecond) // paces the posts that go on while the stream rejoins
		}
		send("after", 5, 1)
		assert.Equal(t, want[read:], described(live.take(len(want)-read)))

		s.restart()
		events, _ := s.replay("s", "start")
		require.Equal(t, want, described(events))
		for i := 0; i < len(events); i += 23 {
			rest, _ := s.replay("s", events[i].Cursor)
			require.Equal(t, names(events[i+1:]), names(rest), "from event %d", i)
		}
		// A node does not save at its shutdown, so the stream may have to rejoin again. It needs no more posts for that.
		s.eventually(func() bool { return !s.stateOf("s").Throttled })
		state := s.stateOf("s")
		assert.Equal(t, len(all), state.Total.Matches)
		assert.Greater(t, state.Total.MatchingShare, 0.9)
		page := s.call("GET /v1/feeds/f?wait=true&limit=200", "").is(200)
		assert.Len(t, decode[struct{ Items []any }](page).Items, min(200, len(all)))
	})
}

func TestNothingWaitsForAThrottledStreamsBacklog(t *testing.T) {
	aloneAndInCluster(t, func(t *testing.T, s *testServer) {
		s.stream("s")
		s.call("PUT /v1/streams/other", `{"feed":"f"}`).is(201)
		s.addRules("other", "otter")
		costly, _ := costlyRules(300)
		s.changeRules(rulefile.RuleChange{Add: costly}).is(200)
		first := s.follow("s", "")

		// One frame, which would take its stream some minutes, and is far more than intake may be ahead by.
		body, ids := lines("p", 4000, "the otter "+strings.Repeat("and so on ", 200))
		s.ingest(body)
		s.post("last", "the otter")
		assert.Contains(t, s.call("GET /v1/feeds/f?wait=true", "").is(200).body, `"last"`)
		assert.Equal(t, append(ids, "last"), s.all("other"))
		assert.Equal(t, "p0", first.take(1)[0].Post.ID)
		state := s.stateOf("s")
		assert.True(t, state.Throttled)
		assert.Less(t, state.Total.Matches, len(ids), "it is still behind")

		s.restart()
		s.post("later", "the otter")
		assert.Len(t, s.all("other"), len(ids)+2)
		reader := s.follow("s", "")
		s.call("DELETE /v1/streams/s/rules/costly000", "").is(204)
		s.call("DELETE /v1/streams/s", "").is(204)
		assert.Equal(t, []string{"error stream_deleted"}, names(reader.take(1)))
		s.call("GET /v1/streams/s", "").refused(404, "stream_not_found")
	}, func(s *testServer) { s.config.MaxLag, s.config.Patience = 1000, patience/4 })
}

func TestAThrottledStreamThatFallsOutOfRetentionIsToldSo(t *testing.T) {
	t.Parallel()
	s := start(t, exactStates)
	s.stream("s")
	costly, costlyIDs := costlyRules(300)
	s.changeRules(rulefile.RuleChange{Add: costly}).is(200)
	reader := s.follow("s", "")
	body, ids := lines("p", 3000, "the otter "+strings.Repeat("and so on ", 200))
	s.ingest(body)
	events := reader.take(1)
	s.changeRules(rulefile.RuleChange{Delete: costlyIDs, Add: []rulefile.Rule{{ID: "otter", Value: "otter"}}}).is(200)

	s.skew.Add(int64(25 * time.Hour))
	for events[len(events)-1].Type != "error" {
		events = append(events, reader.take(1)...)
	}
	got := names(events)
	assert.Equal(t, append(ids[:len(got)-1], "error cursor_expired"), got)
	s.post("fresh", "the otter")
	assert.Equal(t, []string{"fresh"}, s.all("s"))
	cheap, _ := lines("cheap", 400, "a heron") // twice what pays off the most that it can owe
	s.ingest(cheap)
	s.eventually(func() bool { return !s.stateOf("s").Throttled })
}

func TestAReaderFromTheStartIsNotToldOfPostsThatExpireBeforeItsFirst(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.stream("s")
	costly, costlyIDs := costlyRules(300)
	// Each rule fails, but only at its last substring.
	var text strings.Builder
	for i := range costly {
		costly[i].Value += fmt.Sprintf(" -contains:zz%dzzzzzzzz", i)
		fmt.Fprintf(&text, "zz%dzzzzzzzz ", i)
	}
	s.changeRules(rulefile.RuleChange{Add: costly}).is(200)
	body, _ := lines("p", 1000, "the "+text.String())
	s.ingest(body)
	s.eventually(func() bool { return s.stateOf("s").Throttled })
	reader := s.follow("s", "cursor=start")
	s.changeRules(rulefile.RuleChange{Delete: costlyIDs, Add: []rulefile.Rule{{ID: "heron", Value: "heron"}}}).is(200)

	s.skew.Add(int64(25 * time.Hour))
	s.eventually(func() bool { return strings.Contains(s.logs.String(), "fallen out of retention") })
	s.post("fresh", "a heron")
	assert.Equal(t, []string{"fresh"}, names(reader.take(1)))
}

func TestAStreamThatFillsItsShareOfRetentionLosesOnlyItsOwnMatches(t *testing.T) {
	aloneAndInCluster(t, func(t *testing.T, s *testServer) {
		s.stream("s")
		s.stream("other", "otter")
		// Ids cannot be saved by reference, so each post takes 50 KB.
		rules := numberedRules(100, func(int) string { return "the" }, "")
		for i := range rules {
			rules[i].ID += strings.Repeat("x", 500)
		}
		s.changeRules(rulefile.RuleChange{Add: rules}).is(200)
		_, early := s.replay("s", "start")
		_, otherEarly := s.replay("other", "start")

		var all []string
		for round := range 4 {
			body, ids := lines(fmt.Sprint("r", round, "-"), 100, "the otter")
			s.ingest(body)
			all = append(all, ids...)
		}
		s.eventually(func() bool { return s.stateOf("s").Total.Matches == len(all) })
		s.eventually(func() bool {
			return s.call("HEAD /v1/streams/s/events?cursor="+early, "").status == 410
		})
		s.call("GET /v1/streams/s/events?cursor="+early, "").refused(410, "cursor_expired")
		var kept []native.Event
		s.eventually(func() bool { // trimming may pass a reader that has just begun
			kept = nil
			for reader := s.follow("s", "cursor=start"); len(kept) == 0 || kept[len(kept)-1].Type == "post"; {
				kept = append(kept, reader.take(1)...)
				if names(kept)[len(kept)-1] == all[len(all)-1] {
					return len(kept) < len(all)/2
				}
			}
			return false
		})
		assert.Equal(t, all[len(all)-len(kept):], names(kept), "it keeps its newest")
		events, _ := s.replay("other", otherEarly)
		assert.Equal(t, all, names(events))
	}, func(s *testServer) { s.config.RetentionBytes = 8 << 20 })
}

func TestManyOrdinaryRulesAreNotThrottledAndALargeChangeHoldsNobodyUp(t *testing.T) {
	t.Parallel()
	s := start(t, exactStates)
	s.stream("s")
	s.stream("other", "otter")
	s.post("a", "otter w1")
	rules := numberedRules(30_000, func(i int) string { return fmt.Sprintf("w%d otter", i) }, "a tag")
	s.changeRules(rulefile.RuleChange{Add: rules}).is(200)
	var body strings.Builder
	var ids []string
	for i := range 3000 {
		ids = append(ids, fmt.Sprint("p", i))
		body.WriteString(line(ids[i], fmt.Sprintf("otter w%d w%d w%d", i, i+5000, i+10_000)))
	}
	s.ingest(body.String())
	assert.Equal(t, ids, s.all("s"))
	s.eventually(func() bool {
		state := s.stateOf("s")
		require.False(t, state.Throttled)
		return !state.Indexing
	})
	s.post("b", "otter w29999")
	assert.Equal(t, append(ids, "b"), s.all("s"))
	assert.NotContains(t, s.logs.String(), "throttled")
	assert.Contains(t, s.call("GET /v1/stats", "").body, `"rules":30001,`)
}

func TestAnEnrichedStreamIsThrottledLikeAnyOther(t *testing.T) {
	t.Parallel()
	s := start(t, exactStates)
	s.call("PUT /v1/streams/s", `{"enrich":["links"]}`).is(201)
	costly, costlyIDs := costlyRules(40)
	s.changeRules(rulefile.RuleChange{Add: append(costly, rulefile.Rule{ID: "otter", Value: "otter"})}).is(200)
	body, ids := lines("p", 100, "the otter")
	s.ingest(body)
	assert.Equal(t, ids, s.all("s"))
	assert.True(t, s.stateOf("s").Throttled)
	s.changeRules(rulefile.RuleChange{Delete: costlyIDs}).is(200)
	s.eventually(func() bool { return !s.stateOf("s").Throttled })
	s.post("after", "otter")
	assert.Equal(t, append(ids, "after"), s.all("s"))
}

func TestAThrottledStreamCarriesOnAfterARestore(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.stream("s")
	costly, _ := costlyRules(40)
	s.changeRules(rulefile.RuleChange{Add: costly}).is(200)
	body, ids := lines("p", 100, "the otter")
	s.ingest(body)
	_, cursor := s.replay("s", "start")
	body, more := lines("q", 300, "the otter")
	s.ingest(body)

	copied := restored(t, s.backup(), exactStates)
	events, _ := copied.replay("s", cursor)
	assert.Equal(t, more, names(events))
	assert.Equal(t, append(ids, more...), copied.all("s"))
	state := copied.stateOf("s")
	assert.True(t, state.Throttled)
	assert.Equal(t, 400, state.Total.Matches)
}

func TestAThrottledStreamMovesBetweenNodes(t *testing.T) {
	t.Parallel()
	st := newStores(t, 1)
	first := start(t, st.node("first"))
	first.call("PUT /v1/streams/s", "").is(201)
	costly, costlyIDs := costlyRules(40)
	first.changeRules(rulefile.RuleChange{Add: append(costly, rulefile.Rule{ID: "otter", Value: "otter"})}).is(200)
	body, ids := lines("p", 400, "the otter")
	first.ingest(body)

	second := start(t, st.node("second"), exactStates)
	live := second.follow("s", "cursor=start")
	got := live.take(50)
	first.stop()
	second.changeRules(rulefile.RuleChange{Delete: costlyIDs}).is(200)
	got = append(got, live.take(len(ids)-len(got))...)
	second.eventually(func() bool { return !second.stateOf("s").Throttled })
	second.post("last", "otter")
	assert.Equal(t, append(ids, "last"), names(append(got, live.take(1)...)))
	assert.Equal(t, len(ids)+1, second.stateOf("s").Total.Matches)
}
