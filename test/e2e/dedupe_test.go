package e2e_test

import (
	"bytes"
	"fmt"
	"runtime/debug"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/client"
	"github.com/millrace/millrace/internal/codec/rulefile"
)

// assertDuplicates checks how many copies a stream has left out, and returns all its usage. A matcher that is slow to
// answer leaves that some seconds old.
func (s *testServer) assertDuplicates(stream string, want int) (total client.Usage) {
	s.t.Helper()
	s.eventually(func() bool {
		total = decode[client.Stream](s.call("GET /v1/streams/"+stream, "").is(200)).State.Total
		return int(total.Duplicates) >= want
	})
	assert.EqualValues(s.t, want, total.Duplicates)
	return total
}

func TestDedupeLeavesOutCopiesAndCountsThem(t *testing.T) {
	aloneAndInCluster(t, func(t *testing.T, s *testServer) {
		s.call("PUT /v1/streams/s", `{"dedupe":"soon"}`).refused(422, "invalid_stream")
		assert.Contains(t, s.call("PUT /v1/streams/s", `{"dedupe":"1h","feed":"f"}`).is(201).body, `"dedupe":"1h"`)
		s.addRules("s", "from:ada")
		copies, _ := lines("copy", 200, "Otters are extraordinarily playful! https://t.example/1")
		s.ingest(copies + line("respelled", "OTTERS  are extraordinarily, playful https://t.example/2") +
			line("other", "otters are playful") + line("wordless1", "…") + line("wordless2", "…"))
		s.restart()
		s.post("restarted", "otters are extraordinarily playful")
		s.call("PATCH /v1/posts/other", `{"text":"otters are extraordinarily playful"}`).is(200)
		want := []string{"copy0", "other", "wordless1", "wordless2", "edit other"}
		assert.Equal(t, want, s.all("s"))
		assert.Equal(t, reversed(want[:4]), s.page("/v1/feeds/f?wait=true").ids())

		s.skew.Add(int64(61 * time.Minute))
		s.post("later", "otters are extraordinarily playful")
		s.post("later copy", "otters are extraordinarily playful")
		assert.Equal(t, append(want, "later"), s.all("s"))
		assert.EqualValues(t, 6, s.assertDuplicates("s", 202).Matches)

		s.call("PUT /v1/streams/past", `{"dedupe":"1h","limits":{"matches_per_day":1}}`).is(201)
		s.backfill("past", "2h", "playful")
		assert.Equal(t, []string{"copy0"}, s.all("past"), "a copy takes nothing of the limit")
		s.assertDuplicates("past", 204)
	}, atOne)
}

func TestMatchedDeletesAreOnlyOfDeliveredPosts(t *testing.T) {
	aloneAndInCluster(t, func(t *testing.T, s *testServer) {
		s.call("PUT /v1/streams/s", `{"deletes":"matched"}`).is(201)
		s.addRules("s", "otter")
		for _, id := range []string{"deleted", "hidden", "edited"} {
			s.post(id, "otter")
			s.post("other "+id, "heron")
		}
		s.call("POST /v1/posts", `{"id":"bobs","author":"bob","text":"heron"}`).is(201)
		_, cursor := s.replay("s", "start")
		s.restart()
		for _, prefix := range []string{"", "other%20"} {
			s.call("DELETE /v1/posts/"+prefix+"deleted", "").is(204)
			s.call("PATCH /v1/posts/"+prefix+"hidden", `{"hidden":true}`).is(200)
			s.call("PATCH /v1/posts/"+prefix+"hidden", `{"hidden":false}`).is(200)
			s.call("PATCH /v1/posts/"+prefix+"edited", `{"text":"mink"}`).is(200)
		}
		for _, user := range []string{"ada", "bob"} {
			s.call("PATCH /v1/users/"+user, `{"hidden":true}`).is(200)
			s.call("PATCH /v1/users/"+user, `{"hidden":false}`).is(200)
		}
		events, _ := s.replay("s", cursor)
		want := []string{"delete deleted", "hide hidden", "unhide hidden", "edit edited", "hide_user ada", "unhide_user ada"}
		assert.Equal(t, want, withRules(events))
	})
}

func TestWhatAStreamRemembersOutlastsTheLog(t *testing.T) {
	t.Parallel()
	s := start(t, func(s *testServer) { s.config.Retention = time.Hour })
	s.call("PUT /v1/streams/s", `{"dedupe":"7d","deletes":"matched"}`).is(201)
	s.addRules("s", "otter")
	_, before := s.replay("s", "start")
	s.post("first", "otter")
	s.skew.Add(int64(2 * time.Hour))
	s.eventually(func() bool { return s.call("GET /v1/streams/s/events?follow=false&cursor="+before, "").status == 410 })
	s.restart()
	s.post("copy", "otter")
	s.call("DELETE /v1/posts/first", "").is(204)
	assert.Equal(t, []string{"delete first"}, s.all("s"))
}

func TestAThrottledStreamKeepsWhatItRemembers(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.call("PUT /v1/streams/s", `{"dedupe":"1h","deletes":"matched"}`).is(201)
	s.addRules("s", "otter")
	s.post("before", "the otter")
	costly, costlyIDs := costlyRules(40)
	for some := range slices.Chunk(costly, 10) {
		s.changeRules(rulefile.RuleChange{Add: some}).is(200)
	}
	copies, _ := lines("copy", 100, "the otter")
	s.ingest(copies + line("apart", "otter apart"))
	s.eventually(func() bool { return s.stateOf("s").Throttled })
	assert.Equal(t, []string{"before", "apart"}, s.all("s"))
	s.restart()
	s.post("copy of apart", "otter apart")
	s.post("again", "otter again")
	s.call("PATCH /v1/posts/before", `{"text":"mink"}`).is(200)
	s.changeRules(rulefile.RuleChange{Delete: costlyIDs}).is(200)
	s.eventually(func() bool { return !s.stateOf("s").Throttled })
	s.post("copy of again", "otter again")
	s.call("DELETE /v1/posts/apart", "").is(204)
	s.call("DELETE /v1/posts/copy99", "").is(204)
	assert.Equal(t, []string{"before", "again", "edit before", "delete apart"}, s.all("s"))
	s.assertDuplicates("s", 102)
}

// A backfill reads the clock to charge its payer, between checking its rules and writing a batch. The test stops it there.
func TestARuleThatIsDeletedAndAddedAgainGetsOneBackfill(t *testing.T) {
	t.Parallel()
	var once atomic.Bool
	stopped, resume := make(chan struct{}), make(chan struct{})
	s := start(t, func(s *testServer) {
		s.config.Now = func() time.Time {
			if !once.Load() && bytes.Contains(debug.Stack(), []byte("backfill.(*turn).charge")) && !once.Swap(true) {
				close(stopped)
				<-resume
			}
			return time.Now()
		}
	})
	body, ids := lines("p", 3, "otter")
	s.ingest(body)
	s.stream("s")
	customer := s.newCaller(`{"scopes":["streams"],"streams":["s"]}`)
	customer.call("POST /v1/streams/s/rules", backfillBody("1h", "otter")).is(200)
	select {
	case <-stopped:
	case <-time.After(patience):
		require.Fail(t, "the backfill never charged its payer")
	}
	deleted := s.call("DELETE /v1/streams/s/rules/otter", "")
	added := s.call("POST /v1/streams/s/rules", backfillBody("1h", "otter"))
	close(resume)
	require.Equal(t, "204 200", fmt.Sprint(deleted.status, added.status))
	s.awaitBackfill("s")
	assert.Equal(t, ids, s.all("s"))
}
