package e2e_test

import (
	"bytes"
	"database/sql"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/post"
)

// The promises of docs/architecture.md. The first, "acknowledged means on
// disk", needs a process to kill, and is tested in cmd/millrace.

func TestEveryCursorResumesWithoutGapOrRepeat(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.stream("s", "otter")
	var want []string
	for round := range 3 {
		body, ids := lines(fmt.Sprint("p", round, "-"), 7, "otter")
		s.ingest(line(fmt.Sprint("other", round), "heron") + body)
		want = append(want, ids...)
		if round < 2 {
			s.restart() // earlier rounds are then read from the journals, and the last from memory
		}
	}
	events, end := s.replay("s", "start")
	require.Equal(t, want, names(events))
	for i, e := range events {
		rest, _ := s.replay("s", e.Cursor)
		require.Equal(t, append([]native.Event(nil), events[i+1:]...), rest)
	}

	live := s.follow("s", "cursor="+events[3].Cursor)
	s.post("new", "otter")
	assert.Equal(t, append(want[4:], "new"), names(live.take(len(want)-3)))
	rest, _ := s.replay("s", end)
	assert.Equal(t, []string{"new"}, names(rest))
}

func TestACursorIsRefusedAndNeverMoved(t *testing.T) {
	t.Parallel()
	s := start(t)
	other := start(t)
	s.firehose("s")
	other.firehose("s")
	_, old := s.replay("s", "")
	s.post("old", "yesterday")
	_, caughtUp := s.replay("s", "")

	other.call("GET /v1/streams/s/events?cursor="+old, "").refused(410, "cursor_unknown")
	s.call("GET /v1/streams/s/events?cursor=12", "").refused(400, "invalid_cursor")
	s.call("GET /v1/streams/s/events?cursor="+old[:16]+"7fffffffffffffff", "").refused(410, "cursor_unknown")

	s.skew.Add(int64(25 * time.Hour))
	s.eventually(func() bool { return !logHolds(s, "yesterday") })
	s.restart()
	s.call("GET /v1/streams/s/events?cursor="+old, "").refused(410, "cursor_expired")
	s.post("new", "x")
	events, _ := s.replay("s", caughtUp)
	assert.Equal(t, []string{"new"}, names(events), "a reader who missed nothing may resume, however old the cursor")
	assert.Equal(t, []string{"new"}, s.all("s"))
	s.call("GET /v1/posts/old", "").is(200)
}

func TestSendingTwiceIsSafe(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.firehose("s")
	body, ids := lines("p", 500, "otter")
	var senders sync.WaitGroup
	var fresh atomic.Int64
	for range 4 {
		senders.Go(func() {
			result := s.ingest(body + body)
			assert.Equal(t, 1000, result.Accepted)
			fresh.Add(int64(result.Accepted - result.Repeats))
		})
	}
	senders.Wait()
	assert.EqualValues(t, 500, fresh.Load())
	s.restart()
	assert.Equal(t, 500, s.ingest(body).Repeats)
	s.call("POST /v1/posts", line("p1", "otter")).is(200)
	s.call("POST /v1/posts", line("p1", "heron")).refused(409, "post_exists")
	assert.Contains(t, s.ingest(line("p1", "heron")).Errors[0].Reason, "another post has this id")
	assert.Equal(t, ids, s.all("s"))

	s.skew.Add(int64(25 * time.Hour))
	s.eventually(func() bool { return !logHolds(s, "otter") })
	s.restart()
	assert.Equal(t, 500, s.ingest(body).Repeats, "the window outlasts retention")
	assert.Empty(t, s.all("s"))
}

func TestARuleCountsFromItsAcknowledgement(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.stream("s")
	// Other traffic keeps the changes in the middle of frames, and the matcher behind.
	var done atomic.Bool
	var noise sync.WaitGroup
	noise.Go(func() {
		for n := 0; !done.Load(); n++ {
			body, _ := lines(fmt.Sprint("noise", n, "-"), 100, "heron")
			s.ingest(body)
		}
	})
	var want []string
	for i := range 20 {
		s.ingest(line(fmt.Sprint("before", i), "otter"))
		s.addRules("s", "otter")
		s.ingest(line(fmt.Sprint("during", i), "otter"))
		s.call("POST /v1/streams/s/rules", `{"delete":["otter"]}`).is(200)
		want = append(want, fmt.Sprint("during", i))
	}
	done.Store(true)
	noise.Wait()
	assert.Equal(t, want, s.all("s"))
	s.restart()
	assert.Equal(t, want, s.all("s"))
}

func TestDeletedMeansGone(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.firehose("s")
	const secret = `{"id":"p","author":"ada","text":"regret"}`
	carrying := func(id, field string) string {
		return fmt.Sprintf(`{"id":%q,"author":"bob","text":"look",%q:%s}`, id, field, secret)
	}
	s.call("POST /v1/posts", secret).is(201)
	s.call("PATCH /v1/posts/p", `{"text":"regret more"}`).is(200)
	s.ingest(carrying("quote", "quote_of") + "\n" + carrying("reply", "reply_to") + "\n" +
		`{"id":"deep","author":"cy","repost_of":` + carrying("quote", "quote_of") + "}")
	s.call("DELETE /v1/posts/p", "").is(204)
	s.call("DELETE /v1/posts/early", "").is(204)
	assert.Equal(t, ingested{Accepted: 2, Repeats: 1, Errors: s.ingest("").Errors},
		s.ingest(line("early", "regret")+carrying("late", "repost_of")))

	for range 2 {
		for _, id := range []string{"p", "early"} {
			s.call("GET /v1/posts/"+id, "").refused(410, "post_deleted")
			s.call("PATCH /v1/posts/"+id, `{"hidden":false}`).refused(410, "post_deleted")
			s.call("POST /v1/posts", line(id, "regret")).refused(410, "post_deleted")
			s.call("DELETE /v1/posts/"+id, "").is(204)
		}
		for _, id := range []string{"quote", "reply", "deep", "late"} {
			assert.NotContains(t, s.call("GET /v1/posts/"+id, "").is(200).body, "regret")
		}
		assert.Equal(t, &post.Ref{ID: "p"}, decode[post.Post](s.call("POST /v1/posts", carrying("quote", "quote_of")).is(200)).QuoteOf)
		assert.Equal(t, []string{"quote", "reply", "deep", "late"}, s.all("s"))
		assert.NotContains(t, s.call("GET /v1/streams/s/events?cursor=start&follow=false", "").body, "regret")
		s.restart()
	}

	require.True(t, logHolds(s, "regret"))
	s.skew.Add(int64(23 * time.Hour))
	s.post("younger", "shares a file with it")
	s.skew.Add(int64(2 * time.Hour))
	// The log may be cut in several steps, as its stages allow.
	s.eventually(func() bool { return !logHolds(s, "regret") && !logHolds(s, `"text":"look"`) })
	s.restart()
	assert.Equal(t, []string{"younger"}, s.all("s"))
	s.call("POST /v1/posts", secret).refused(410, "post_deleted")
}

func logHolds(s *testServer, text string) bool {
	return folderHolds(filepath.Join(s.config.DataDir, "log"), text)
}

func folderHolds(dir, text string) (found bool) {
	// Files may vanish under the walk.
	_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
		data, _ := os.ReadFile(path)
		found = found || bytes.Contains(data, []byte(text))
		return nil
	})
	return found
}

func TestASlowReaderHoldsNobodyUpAndLosesNothing(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.firehose("s")
	stalled := s.follow("s", "", "Accept-Encoding", "identity")
	brisk := s.follow("s", "")
	// More than sockets hold, and more than the server keeps in memory.
	padding := `,"padding":"` + strings.Repeat("x", 1<<20) + `"}` + "\n"
	var want []string
	for round := range 70 {
		body, ids := lines(fmt.Sprint("p", round, "-"), 2, strings.Repeat("=", 100<<10))
		s.ingest(strings.TrimSuffix(body, "}\n") + padding)
		require.Equal(t, ids, names(brisk.take(len(ids))))
		want = append(want, ids...)
	}
	assert.Equal(t, want, names(stalled.take(len(want))))
}

func TestOverloadIsRefusedAndDeletesStillFit(t *testing.T) {
	t.Parallel()
	s := start(t, func(s *testServer) {
		s.config.MaxLag = 500
		s.config.Patience = 50 * time.Millisecond
	})
	s.firehose("s")
	live := s.follow("s", "")
	s.stream("doomed", "otter")
	s.call("PUT /v1/streams/kept", "").is(201)
	s.call("POST /v1/streams/kept/rules", `{"add":[{"id":"a","value":"otter"},{"id":"b","value":"heron"}]}`).is(200)
	// The store stalls while someone else holds SQLite's write lock.
	db, err := sql.Open("sqlite", filepath.Join(s.config.DataDir, "millrace.db")+"?_txlock=immediate&_pragma=busy_timeout(10000)")
	require.NoError(t, err)
	defer db.Close()
	lock, err := db.BeginTx(t.Context(), nil)
	require.NoError(t, err)

	body, ids := lines("p", 1000, "otter")
	rest := strings.SplitAfter(body, "\n")
	storeLag := func() int { return decode[stats](s.call("GET /v1/stats", "")).Lag["store"].Events }
	// Any other stage can cause a refusal too, but only for a moment.
	for storeLag() <= 500 {
		require.Greater(t, len(rest), 200, "the store did not stall")
		if answer := s.call("POST /v1/ingest", strings.Join(rest[:100], "")); answer.status == http.StatusOK {
			rest = rest[100:]
		} else {
			rest = rest[decode[ingested](answer.refused(429, "overloaded")).NextLine-1:]
		}
	}
	refusal := s.call("POST /v1/ingest", strings.Join(rest[:100], "")).refused(429, "overloaded")
	assert.NotEmpty(t, refusal.header.Get("Retry-After"))
	assert.Equal(t, 1, decode[ingested](refusal).NextLine)
	s.call("POST /v1/posts", line("single", "x")).refused(429, "overloaded")
	taken := len(ids) + 1 - len(rest)
	assert.Equal(t, ids[:taken], names(live.take(taken)), "streams do not wait for the store")
	s.call("DELETE /v1/posts/p0", "").is(204)
	s.call("GET /v1/posts/p0", "").refused(410, "post_deleted")
	s.call("POST /v1/streams/kept/rules", `{"add":[{"value":"vole"}]}`).refused(429, "overloaded")
	s.call("POST /v1/streams/kept/rules", `{"delete":["a"]}`).is(200)
	s.call("DELETE /v1/streams/doomed", "").is(204)
	assert.Greater(t, storeLag(), 500)

	require.NoError(t, lock.Rollback())
	s.call("GET /v1/streams/doomed", "").refused(404, "stream_not_found")
	assert.Equal(t, 1, decode[struct{ Rules int }](s.call("GET /v1/streams/kept", "").is(200)).Rules)
	s.eventually(func() bool { return s.call("POST /v1/ingest", strings.Join(rest, "")).status == http.StatusOK })
	assert.Equal(t, ids[1:], s.all("s"))
	s.call("GET /v1/posts/p1", "").is(200)
}

func TestWritesStopBeforeTheDiskIsFull(t *testing.T) {
	t.Parallel()
	var free atomic.Uint64
	free.Store(1000)
	s := start(t, func(s *testServer) {
		s.config.DiskReserve, s.config.FreeSpace = 800, func() (uint64, error) { return free.Load(), nil }
	})
	s.post("p", "x")
	free.Store(700)
	s.eventually(func() bool { return s.call("GET /readyz", "").status == http.StatusServiceUnavailable })
	assert.NotEmpty(t, s.call("POST /v1/ingest", line("q", "x")).refused(503, "disk_full").header.Get("Retry-After"))
	s.call("GET /v1/posts/p", "").is(200)
	s.call("DELETE /v1/posts/p", "").is(204)
	free.Store(1000)
	s.eventually(func() bool { return s.call("GET /readyz", "").status == http.StatusOK })
	s.post("q", "x")
}

func TestTheLogStaysWithinItsSize(t *testing.T) {
	t.Parallel()
	s := start(t, func(s *testServer) { s.config.RetentionBytes = 1 << 20 })
	s.firehose("s")
	_, first := s.replay("s", "")
	var ids []string
	for i := range 30 {
		ids = append(ids, fmt.Sprint("p", i))
		s.post(ids[i], strings.Repeat("=", 50<<10)) // twice that in the log, with the original
	}
	s.eventually(func() bool {
		// A replay that was broken off is short too, while more is yet to be cut.
		replay := readAllowingBreak(s, "s")
		return strings.Contains(replay, `"id":"p29"`) && strings.Count(replay, `"type":"post"`) <= 10 &&
			s.open("GET /v1/streams/s/events?follow=false&cursor="+first, nil).StatusCode == http.StatusGone
	})
	s.restart()
	kept := s.all("s")
	require.Greater(t, len(kept), 5)
	assert.Equal(t, ids[len(ids)-len(kept):], kept)
	s.call("GET /v1/posts/p0", "").is(200)
}

// readAllowingBreak replays a stream that may be purged under the reader.
func readAllowingBreak(s *testServer, stream string) string {
	var text bytes.Buffer
	_, _ = text.ReadFrom(s.open("GET /v1/streams/"+stream+"/events?follow=false&cursor=start", nil).Body)
	return text.String()
}

func TestNoRequestLeavesTheServer(t *testing.T) {
	t.Parallel()
	site := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("the server requested %s", r.URL) }))
	defer site.Close()
	s := start(t)
	s.call("PUT /v1/streams/s", `{"kind":"links"}`).is(201)
	s.call("POST /v1/posts", fmt.Sprintf(`{"id":"p","author":"ada","text":"%s/text","url":"%[1]s/url","media":["%[1]s/media"]}`, site.URL)).is(201)
	assert.Equal(t, []string{"p"}, s.all("s"))
	s.stop()
}
