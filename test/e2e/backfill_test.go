package e2e_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/client"
	"github.com/millrace/millrace/internal/cluster"
	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/internal/codec/rulefile"
)

func (s *testServer) backfillOf(stream string) *client.Backfill {
	s.t.Helper()
	return decode[client.Stream](s.call("GET /v1/streams/"+stream, "").is(200)).State.Backfill
}

func (s *testServer) awaitBackfill(stream string) {
	s.t.Helper()
	s.eventually(func() bool { return s.backfillOf(stream) == nil })
}

// backfill adds rules that are their own ids, and waits until their past has been delivered.
func (s *testServer) backfill(stream, reach string, rules ...string) {
	s.t.Helper()
	s.call("POST /v1/streams/"+stream+"/rules", backfillBody(reach, rules...)).is(200)
	s.awaitBackfill(stream)
}

func backfillBody(reach string, rules ...string) string {
	added := make([]string, len(rules))
	for i, value := range rules {
		added[i] = fmt.Sprintf(`{"id":%q,"value":%[1]q}`, value)
	}
	return fmt.Sprintf(`{"add":[%s],"backfill":%q}`, strings.Join(added, ","), reach)
}

// withRules gives each post's id and rules, after "past" if it was backfilled.
func withRules(events []native.Event) (described []string) {
	for i, name := range names(events) {
		for _, r := range events[i].MatchingRules {
			name += " " + r.ID
		}
		if events[i].Backfill {
			name = "past " + name
		}
		described = append(described, name)
	}
	return described
}

func (s *testServer) allWithRules(stream string) []string {
	s.t.Helper()
	events, _ := s.replay(stream, "start")
	return withRules(events)
}

func TestABackfillDeliversANewRulesPast(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.stream("s", "badger")
	s.stream("other", "otter")
	s.importAt("too old", time.Now().Add(-25*time.Hour))
	s.importAt("imported", time.Now().Add(-23*time.Hour))
	s.post("both", "otter badger")
	for _, id := range []string{"deleted", "hidden", "edited"} {
		s.post(id, "otter")
	}
	s.call("POST /v1/posts", `{"id":"private","author":"ada","text":"otter","visibility":"followers"}`).is(201)
	s.call("DELETE /v1/posts/deleted", "").is(204)
	s.call("PATCH /v1/posts/hidden", `{"hidden":true}`).is(200)
	s.call("PATCH /v1/posts/edited", `{"text":"heron"}`).is(200)
	others := s.all("other")
	live := s.follow("s", "")

	s.backfill("s", "24h", "otter", "heron")
	s.post("new", "otter")
	want := []string{"past imported otter", "past both otter", "past edited heron", "new otter"}
	assert.Equal(t, want, withRules(live.take(4)))

	again := s.call("POST /v1/streams/s/rules", backfillBody("24h", "otter")).is(200)
	assert.Contains(t, again.body, "no new backfill")
	s.awaitBackfill("s")
	s.restart()
	assert.Equal(t, append([]string{"both badger"}, want...), s.allWithRules("s"))
	assert.Equal(t, append(others, "new"), s.all("other"))

	s.call("DELETE /v1/posts/both", "").is(204)
	assert.Equal(t, []string{"imported", "edited", "new"}, s.all("s"))
	for _, bad := range []string{"soon", "0h", "-1h"} {
		s.call("POST /v1/streams/s/rules", backfillBody(bad, "mink")).refused(422, "invalid_request")
	}
}

func TestEveryFormatMarksABackfill(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.post("a", "otter")
	for _, format := range []string{"native", "original", "as1", "as2"} {
		s.call("PUT /v1/streams/"+format, fmt.Sprintf(`{"format":%q}`, format)).is(201)
		s.backfill(format, "1h", "otter")
		events := s.call("GET /v1/streams/"+format+"/events?follow=false&cursor=start", "").body
		assert.Contains(t, events, `"backfill":true`, format)
		assert.Contains(t, events, `"matching_rules":[{"id":"otter"}]`, format)
	}
	s.call("PUT /v1/streams/enriched", `{"enrich":["links"]}`).is(201)
	s.backfill("enriched", "1h", "otter")
	assert.Equal(t, []string{"past a otter"}, s.allWithRules("enriched"))
}

func TestABackfillFillsAFeedByThePostsOwnTimes(t *testing.T) {
	t.Parallel()
	s := start(t)
	const feed = "/v1/feeds/zoo?wait=true"
	s.call("PUT /v1/streams/s", `{"feed":"zoo"}`).is(201)
	s.addRules("s", "badger")
	s.relate("PUT vic following/feeds/zoo", "")
	for i, text := range []string{"otter", "badger", "otter badger", "otter"} {
		s.post(fmt.Sprint(i), text)
		s.page(feed) // waits for its filing
	}
	assert.Equal(t, []string{"2", "1"}, s.home("vic"))
	s.backfill("s", "1h", "otter")
	assert.Equal(t, []string{"3", "2", "1", "0"}, idsOf(s.pageThrough(feed, 1)))
	assert.Equal(t, []string{"3", "2", "1", "0"}, s.home("vic"))

	s.call("DELETE /v1/feeds/zoo", "").is(204)
	s.backfill("s", "1h", "otter from:ada")
	assert.Equal(t, []string{"3", "2", "0"}, idsOf(s.pageThrough(feed, 1)))
	assert.Equal(t, []string{"3", "2", "0"}, s.home("vic"))
	s.call("DELETE /v1/feeds/zoo/items/2", "").is(204)
	assert.Equal(t, []string{"3", "0"}, s.page(feed).ids())
	s.call("DELETE /v1/feeds/zoo", "").is(204)
	assert.Empty(t, s.page(feed).Items)
}

func TestABackfillCountsAgainstLimits(t *testing.T) {
	t.Parallel()
	s := start(t, keepingTheLog, atOne)
	body, ids := lines("p", 1200, "otter")
	s.ingest(body)
	s.call("PUT /v1/streams/limited", `{"limits":{"matches_per_day":2}}`).is(201)
	s.backfill("limited", "1h", "otter")
	events, _ := s.replay("limited", "start")
	assert.Equal(t, ids[:2], names(events)[:2])
	assert.EqualValues(t, 1198, events[len(events)-1].LeftOut)

	customer := s.newCaller(`{"scopes":["streams"],"streams":["paid","dropped"],"daily_bytes":5000}`)
	s.stream("paid")
	s.stream("dropped")
	customer.call("POST /v1/streams/dropped/rules", backfillBody("1h", "otter")).is(200)
	s.eventually(func() bool { return s.backfillOf("dropped").Paused == "budget_exceeded" })
	require.Less(t, int(s.backfillOf("dropped").Posts), len(ids))
	customer.call("DELETE /v1/streams/dropped/rules/otter", "").is(204)
	assert.Nil(t, s.backfillOf("dropped"))

	s.skew.Add(int64(day + time.Minute))
	customer.call("POST /v1/streams/paid/rules", backfillBody("2d", "otter")).is(200)
	s.eventually(func() bool { return s.backfillOf("paid").Paused == "budget_exceeded" })
	s.restart()
	customer.regrant(`{"daily_bytes":10000000}`)
	s.awaitBackfill("paid")
	assert.Equal(t, ids, s.all("paid"))
}

func TestAWebhookGetsABackfill(t *testing.T) {
	t.Parallel()
	s := start(t, allowLoopback)
	receiver := newReceiver(t)
	s.post("a", "otter")
	s.stream("s")
	s.putHook(receiver.url, "").is(201)
	s.backfill("s", "1h", "otter")
	assert.Equal(t, []string{"past a otter"}, withRules(receiver.expect("a").answer(200).events))
}

func TestAThrottledStreamGetsItsBackfill(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.post("a", "otter")
	s.call("PUT /v1/streams/s", `{"feed":"f"}`).is(201)
	costly, _ := costlyRules(40)
	for some := range slices.Chunk(costly, 10) {
		s.changeRules(rulefile.RuleChange{Add: some}).is(200)
	}
	body, ids := lines("p", 100, "the heron")
	s.ingest(body)
	s.eventually(func() bool { return s.stateOf("s").Throttled })
	s.backfill("s", "1h", "otter")
	events := s.follow("s", "cursor=start").take(len(ids) + 1)
	assert.Equal(t, []string{"past a otter"}, withRules(events[len(ids):]))
	assert.True(t, s.stateOf("s").Throttled)
	s.eventually(func() bool { return slices.Equal(reversed(names(events))[1:], s.page("/v1/feeds/f?limit=100").ids()) })
	s.eventually(func() bool { return len(s.page("/v1/feeds/f?limit=200").Items) == len(ids)+1 })
}

func TestABackfillCarriesOnWhenThePipelineMoves(t *testing.T) {
	t.Parallel()
	stores := newStores(t, 1)
	first := start(t, stores.node("first"))
	front := start(t, stores.node("front", cluster.Web))
	body, ids := lines("p", 15_000, "otter")
	front.ingest(body)
	front.stream("s")
	front.call("POST /v1/streams/s/rules", backfillBody("1h", "otter")).is(200)
	front.post("live", "otter")
	front.eventually(func() bool {
		b := front.backfillOf("s")
		return b == nil || b.Posts > 0
	})
	first.stop()
	start(t, stores.node("second"))
	front.eventually(func() bool {
		state := front.call("GET /v1/streams/s", "")
		return state.status == 200 && !strings.Contains(state.body, `"backfill"`)
	})
	got := front.all("s")
	require.Len(t, got, len(ids)+1)
	assert.True(t, slices.Equal(ids, slices.DeleteFunc(got, func(id string) bool { return id == "live" })))
}
