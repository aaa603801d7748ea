package e2e_test

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/client"
	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/internal/ops/backup"
	"github.com/millrace/millrace/internal/server"
	"github.com/millrace/millrace/internal/webhook"
)

func (s *testServer) backup() []byte {
	s.t.Helper()
	return []byte(s.call("GET /v1/backup", "").is(200).body)
}

func summaryOf(t *testing.T, file []byte) backup.Summary {
	b, err := backup.Open(bytes.NewReader(file))
	require.NoError(t, err)
	return b.Summary
}

func restoreInto(t *testing.T, dir string, file []byte) error {
	b, err := backup.Open(bytes.NewReader(file))
	if err != nil {
		return err
	}
	return server.Restore(t.Context(), dir, b)
}

func restored(t *testing.T, file []byte, options ...func(*testServer)) *testServer {
	t.Helper()
	return start(t, append(options, func(s *testServer) { require.NoError(t, restoreInto(t, s.config.DataDir, file)) })...)
}

// load has a writer take turns until it is stopped. Turn N adds the rule "wN" to stream "s" and deletes the one
// before, and then sends a post that only rule N matches. Ada follows its author. Another writer keeps the log and
// the store busy.
func (s *testServer) load() (turns *atomic.Int64, stop func()) {
	c := client.Client{URL: s.url, Key: adminKey}
	turns = new(atomic.Int64)
	var stopped atomic.Bool
	var writers sync.WaitGroup
	send := func(method, path, body string) {
		_, err := client.Call[struct{}](s.t.Context(), c, method, path, []byte(body))
		assert.NoError(s.t, err)
	}
	writers.Go(func() {
		for n := 0; !stopped.Load(); n++ {
			send(http.MethodPost, "/v1/streams/s/rules", fmt.Sprintf(`{"add":[{"id":"w%d","value":"w%[1]d"}],"delete":["w%d"]}`, n, n-1))
			send(http.MethodPut, fmt.Sprint("/v1/users/ada/following/users/u", n), "")
			send(http.MethodPost, "/v1/ingest", fmt.Sprintf(`{"id":"p%d","author":"u%[1]d","text":"w%[1]d w%d w%d"}`, n, n-1, n+1))
			turns.Add(1)
		}
	})
	writers.Go(func() {
		for n := 0; !stopped.Load(); n++ {
			var body strings.Builder
			for i := range 10 {
				body.WriteString(by("noise", fmt.Sprint("n", 10*n+i), ""))
			}
			send(http.MethodPost, "/v1/ingest", body.String())
		}
	})
	stop = sync.OnceFunc(func() {
		stopped.Store(true)
		writers.Wait()
	})
	s.t.Cleanup(stop)
	return turns, stop
}

func reversed(ids []string) []string {
	ids = slices.Clone(ids)
	slices.Reverse(ids)
	return ids
}

// position orders the cursors of two logs, which differ in their epochs.
func position(cursor string) string { return cursor[16:] }

func TestABackupTakenUnderLoadRestores(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.call("PUT /v1/streams/s", `{"feed":"found"}`).is(201)
	s.firehose("all")
	_, key := s.newKey(`{"scopes":["streams"]}`)
	turns, stop := s.load()
	s.eventually(func() bool { return turns.Load() >= 5 })
	seen, before := s.replay("s", "start")
	pageBefore := s.page(homeOf("ada"), "limit=200")
	homeBefore := pageBefore.ids()
	for older := pageBefore; older.Next != ""; {
		older = s.page(homeOf("ada"), "limit=200", "cursor="+older.Next)
		homeBefore = append(homeBefore, older.ids()...)
	}
	acknowledged := turns.Load()
	file := s.backup()
	ended := turns.Load()
	s.eventually(func() bool { return turns.Load() >= ended+3 })
	stop()
	original, _ := s.replay("all", "start")
	end := summaryOf(t, file).Cursor
	cut := slices.IndexFunc(original, func(e native.Event) bool { return e.Cursor > end })
	require.Positive(t, cut)
	pageAfter := s.page(homeOf("ada"))

	r := restored(t, file)
	assert.Equal(t, names(original[:cut]), r.all("all"), "the log is the original's, up to the backup's end")
	events, _ := r.replay("s", "start")
	matched := names(events)
	require.GreaterOrEqual(t, len(matched), int(acknowledged))
	for n, e := range events {
		require.Equal(t, fmt.Sprint("p", n), e.Post.ID)
		require.Equal(t, []native.MatchingRule{{ID: fmt.Sprint("w", n)}}, e.MatchingRules, "each post met the rules of its own moment")
	}
	rules := decode[rulePage](r.call("GET /v1/streams/s/rules", "", "Authorization", key).is(200)).Rules
	require.Len(t, rules, 1)
	assert.Contains(t, []string{fmt.Sprint("w", len(events)-1), fmt.Sprint("w", len(events))}, rules[0].ID)
	assert.Equal(t, matched, reversed(r.home("ada")))
	assert.Equal(t, matched, reversed(idsOf(r.pageThrough("/v1/feeds/found?wait=true", 200))))
	assert.Len(t, r.pageThrough("/v1/users/noise/posts?wait=true", 200), cut-len(matched))
	assert.Equal(t, 1, r.ingest(by("noise", "n0", "")).Repeats)

	check := func(since ...string) {
		t.Helper()
		resumed, _ := r.replay("s", before)
		assert.Equal(t, slices.Concat(matched, since), names(slices.Concat(seen, resumed)))
		resumed, _ = r.replay("s", end)
		assert.Equal(t, since, names(resumed))
		// The writer may have taken any number of turns before the backup began.
		home := homeBefore
		for polled, more := pageBefore, true; more; more = len(polled.Items) == 200 {
			polled = r.page(homeOf("ada"), "limit=200", "after="+polled.Newest)
			home = slices.Concat(polled.ids(), home)
		}
		assert.Equal(t, slices.Concat(matched, since), reversed(home))

		assert.Contains(t, r.call("GET /v1/streams/all/events?cursor="+original[cut].Cursor, "").refused(410,
			"cursor_unknown").body, "restored")
		r.call("PUT /v1/webhooks/w", `{"url":"https://example.com","stream":"all","cursor":"`+original[cut].Cursor+
			`"}`).refused(410, "cursor_unknown")
		for _, list := range []string{"timeline?after=", "timeline?cursor=", "timeline/events?after=", "following?after=",
			"posts?format=atom&after="} {
			r.call("GET /v1/users/ada/"+list+pageAfter.Newest, "").refused(410, "cursor_unknown")
		}
	}
	check()
	var since []string
	for head := ""; head <= position(original[cut].Cursor); {
		since = append(since, fmt.Sprint("new", len(since)))
		r.post(since[len(since)-1], rules[0].Value)
		_, cursor := r.replay("s", "")
		head = position(cursor)
	}
	check(since...)
	r.restart()
	check(since...)
	assert.NotContains(t, s.logs.String()+r.logs.String(), "level=ERROR")
}

func TestARestoredServerCanBeBackedUpInTurn(t *testing.T) {
	t.Parallel()
	type place struct{ stream, home string }
	say := func(s *testServer, id string) place {
		s.post(id, "x")
		_, cursor := s.replay("s", "")
		return place{cursor, s.page(homeOf("ada")).Newest}
	}
	// The clocks differ, so keys alone cannot tell what was lost: the second's lie below the first's, and the third's
	// above.
	first := start(t, func(s *testServer) { s.skew.Store(int64(time.Hour)) })
	first.firehose("s")
	a := say(first, "a")
	file := first.backup()
	lostOfFirst := say(first, "lost1")

	second := restored(t, file)
	b := say(second, "b")
	file = second.backup()
	lostOfSecond := say(second, "lost2")

	third := restored(t, file, func(s *testServer) { s.skew.Store(int64(2 * time.Hour)) })
	c := say(third, "c")
	say(third, "d")
	for from, want := range map[place][]string{a: {"b", "c", "d"}, b: {"c", "d"}, c: {"d"}} {
		events, _ := third.replay("s", from.stream)
		assert.Equal(t, want, names(events))
		assert.Equal(t, want, reversed(third.page(homeOf("ada"), "after="+from.home).ids()))
	}
	for s, places := range map[*testServer][]place{third: {lostOfFirst, lostOfSecond}, second: {lostOfFirst, c}, first: {b, c}} {
		for _, p := range places {
			s.call("GET /v1/streams/s/events?cursor="+p.stream, "").refused(410, "cursor_unknown")
			s.call("GET "+homeOf("ada")+"&after="+p.home, "").refused(410, "cursor_unknown")
		}
	}
}

func TestAWebhookCarriesOnAfterARestore(t *testing.T) {
	s, receiver := hooked(t)
	s.putHook(receiver.url, "").is(201)
	s.post("sent", "x")
	receiver.expect("sent").answer(200)
	s.post("under way", "x")
	unanswered := receiver.expect("under way")
	s.post("waiting", "x")
	file := s.backup()
	s.post("lost", "x")
	s.stop()

	r := restored(t, file, allowLoopback)
	assert.Equal(t, unanswered.id(), receiver.expect("under way").answer(200).id())
	receiver.expect("waiting").answer(200)
	r.post("new", "x")
	receiver.expect("new").answer(200)
}

func TestCursorsOfEventsFromAfterABackupAreRefused(t *testing.T) {
	withOutbox(t, func(t *testing.T, o *outbox, r *receiver) {
		settings := webhook.Settings{URL: r.url, Events: "*"}
		o.publish(webhook.RefundDue, "ada", "bob")
		require.NoError(t, webhook.MarkRestore(t.Context(), o.db, o.now))
		o.publish(webhook.RefundDue, "cy", "dee")
		_, _, err := o.Put(t.Context(), "w", settings, "ev0000000000000003")
		require.ErrorContains(t, err, "restored")
		o.put(settings, "ev0000000000000001")
		r.expectUsers("bob", "cy", "dee").answer(200)
		o.put(settings, "ev0000000000000002")
		r.expectUsers("cy", "dee").answer(200)
	})
}

func TestABackupKeepsEnrichmentsAndAPurgedLog(t *testing.T) {
	t.Parallel()
	s, short := startWithShortener(t, patience, archiving)
	s.enriched("rich", "", "url:page")
	s.says("bob", "old", "")
	s.post("purged", short.URL+"/purged")
	_, early := s.replay("rich", "start")
	s.post("purged too", "x")
	s.archiveAll("ada")
	s.eventually(func() bool { return !logHolds(s, "purged too") })
	s.call("POST /v1/posts", `{"id":"big","author":"ada","text":"`+short.URL+`/a","meta":{"a":"`+strings.Repeat("x", 1<<20)+`"}}`).is(201)
	want, _ := s.replay("rich", "start")
	s.restart() // so that the matches have been saved

	r := restored(t, s.backup(), func(r *testServer) { r.skew.Store(s.skew.Load()) })
	got, _ := r.replay("rich", "start")
	require.Equal(t, []string{"big"}, names(got))
	assert.Equal(t, want[0].Enrichments, got[0].Enrichments)
	assert.Equal(t, want[0].Post, got[0].Post)
	r.call("GET /v1/streams/rich/events?cursor="+early, "").refused(410, "cursor_expired")
	old := r.page("/v1/users/bob/posts?wait=true")
	assert.Equal(t, "archive", old.tier)
	assert.Equal(t, "Text of old.", old.Items[0].Post.Text)
}

// newBucket makes one of the test's own, beside the one that MILLRACE_TEST_S3 names.
func newBucket(t *testing.T) string {
	location := os.Getenv("MILLRACE_TEST_S3")
	if location == "" && os.Getenv("MILLRACE_TEST_ALL") == "" {
		t.Skip("set MILLRACE_TEST_S3, as .ci/run does")
	}
	require.NotEmpty(t, location, "MILLRACE_TEST_S3")
	u, err := url.Parse(location)
	require.NoError(t, err)
	endpoint, err := url.Parse(u.Query().Get("endpoint"))
	require.NoError(t, err)
	secret, _ := u.User.Password()
	s3, err := minio.New(endpoint.Host,
		&minio.Options{Creds: credentials.NewStaticV4(u.User.Username(), secret, ""), Secure: endpoint.Scheme == "https"})
	require.NoError(t, err)
	u.Host += "-" + strings.ToLower(rand.Text())
	require.NoError(t, s3.MakeBucket(t.Context(), u.Host, minio.MakeBucketOptions{}))
	return u.String()
}

func TestABackupCopiesAnArchiveOnS3(t *testing.T) {
	t.Parallel()
	location := newBucket(t)
	s := start(t, archiving, func(s *testServer) { s.config.Archive = location })
	s.says("bob", "old", "")
	s.archiveAll("bob")
	file := s.backup()
	s.call("DELETE /v1/users/bob", "").is(204) // which empties the bucket
	assert.True(t, summaryOf(t, file).ArchiveElsewhere)
	assert.Contains(t, restored(t, file).call("GET /v1/posts/old", "").is(200).body, "Text of old.")
}
