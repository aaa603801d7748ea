package e2e_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/codec/native"
)

// receiver hands each request to the test, and holds it until the test answers.
type receiver struct {
	t     *testing.T
	url   string
	calls chan *hookCall
}

type hookCall struct {
	header http.Header
	body   []byte
	events []native.Event
	status chan int
}

type hookState struct {
	URL, Secret, State, Error, Cursor string
	Delivered, Failures               int
	RetryAt                           time.Time `json:"retry_at"`
}

// hooked starts a server with a firehose "s", and a receiver.
func hooked(t *testing.T, options ...func(*testServer)) (*testServer, *receiver) {
	t.Parallel()
	s := start(t, append(options, allowLoopback)...)
	s.firehose("s")
	return s, newReceiver(t)
}

func newReceiver(t *testing.T) *receiver {
	r := &receiver{t: t, calls: make(chan *hookCall, 100)}
	listening := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		call := &hookCall{header: request.Header, status: make(chan int, 1)}
		call.body, _ = io.ReadAll(request.Body)
		r.calls <- call
		select {
		case status := <-call.status:
			w.Header().Set("Location", "/elsewhere")
			if status == http.StatusTooManyRequests {
				w.Header().Set("Retry-After", "3000")
			}
			w.WriteHeader(status)
		case <-request.Context().Done():
		case <-t.Context().Done():
		}
	}))
	t.Cleanup(listening.Close)
	r.url = listening.URL
	return r
}

// expect takes the next request, which must hold just these events.
func (r *receiver) expect(want ...string) *hookCall {
	r.t.Helper()
	select {
	case call := <-r.calls:
		var body struct{ Events []native.Event }
		require.NoError(r.t, json.Unmarshal(call.body, &body))
		call.events = body.Events
		require.Equal(r.t, want, names(call.events))
		return call
	case <-time.After(patience):
		r.t.Fatal("no request came")
		return nil
	}
}

func (c *hookCall) answer(status int) *hookCall {
	c.status <- status
	return c
}

func (c *hookCall) id() string { return c.header.Get("Webhook-Id") }

func (s *testServer) putHook(url, more string) reply {
	s.t.Helper()
	return s.call("PUT /v1/webhooks/w", fmt.Sprintf(`{"url":%q,"stream":"s"%s}`, url, more))
}

func (s *testServer) hookWhen(condition func(hookState) bool) (state hookState) {
	s.t.Helper()
	s.eventually(func() bool {
		state = decode[hookState](s.call("GET /v1/webhooks/w", "").is(200))
		return condition(state)
	})
	return state
}

func (s *testServer) hookIn(state string) hookState {
	s.t.Helper()
	return s.hookWhen(func(h hookState) bool { return h.State == state })
}

func TestAWebhookSendsSignedBatchesInOrder(t *testing.T) {
	s, r := hooked(t)
	s.post("before", "x")
	secret := decode[hookState](s.putHook(strings.Replace(r.url, "//", "//ada:hunter2@", 1), `,"batch_size":3`).is(201)).Secret
	verifier, err := standardwebhooks.NewWebhook(secret)
	require.NoError(t, err)

	s.post("a", "é <b>")
	first := r.expect("a")
	require.NoError(t, verifier.Verify(first.body, first.header))
	require.Error(t, verifier.Verify(append(first.body, ' '), first.header))
	assert.Equal(t, "Basic "+base64.StdEncoding.EncodeToString([]byte("ada:hunter2")), first.header.Get("Authorization"))

	body, ids := lines("p", 5, "x")
	s.ingest(body)
	assert.Len(t, s.all("s"), 7, "a receiver that hangs holds up nothing else")
	first.answer(204)
	second := r.expect(ids[:3]...)
	assert.NotEqual(t, first.id(), second.id())
	s.call("DELETE /v1/posts/p3", "").is(204)
	second.answer(200)
	last := r.expect("p4").answer(202)
	state := s.hookWhen(func(h hookState) bool { return h.Delivered == 5 })
	assert.GreaterOrEqual(t, state.Cursor, last.events[0].Cursor)

	s.restart()
	s.post("after", "x")
	after := r.expect("after").answer(200)
	require.NoError(t, verifier.Verify(after.body, after.header))
	shown := s.call("GET /v1/webhooks", "").is(200).body + s.logs.String()
	assert.Contains(t, shown, `"name":"w"`)
	assert.NotContains(t, shown, secret)
	assert.NotContains(t, shown, "hunter2")

	s.call("DELETE /v1/webhooks/w", "").is(204)
	s.post("unsent", "x")
	s.restart()
	s.call("GET /v1/webhooks/w", "").refused(404, "webhook_not_found")
	assert.Empty(t, r.calls)
}

func TestARetrySurvivesARestartAndLeavesOutDeletedPosts(t *testing.T) {
	s, r := hooked(t)
	s.putHook(r.url, "").is(201)
	s.ingest(line("a", "x") + line("secret",
		"the words") + `{"id":"quote","author":"bob","text":"x","quote_of":{"id":"secret","author":"ada","text":"the words"}}` + "\n" + line("z", "x"))
	first := r.expect("a", "secret", "quote", "z").answer(500)
	second := r.expect("a", "secret", "quote", "z").answer(429)
	assert.Equal(t, first.id(), second.id())
	waiting := s.hookWhen(func(h hookState) bool { return h.Failures == 2 })
	assert.Equal(t, "retrying", waiting.State)
	assert.Equal(t, "the receiver answered 429 Too Many Requests", waiting.Error)
	assert.WithinDuration(t, time.Now().Add(3000*time.Second), waiting.RetryAt, patience)
	assert.Contains(t, s.call("GET /metrics", "").body, `millrace_webhooks{state="retrying"} 1`)

	s.call("DELETE /v1/posts/secret", "").is(204)
	s.call("DELETE /v1/posts/z", "").is(204)
	s.post("later", "x")
	s.restart()
	assert.Equal(t, waiting, s.hookIn("retrying"))
	assert.Empty(t, r.calls)

	s.skew.Store(int64(time.Hour))
	s.restart()
	third := r.expect("a", "quote").answer(200)
	assert.Equal(t, first.id(), third.id())
	assert.NotContains(t, string(third.body), "the words")
	assert.NotEqual(t, first.id(), r.expect("later").answer(200).id())
	assert.Empty(t, s.hookWhen(func(h hookState) bool { return h.Delivered == 3 }).Error)
}

func TestABatchThatWasCutOffIsSentAgainWithItsID(t *testing.T) {
	s, r := hooked(t)
	s.putHook(r.url, "").is(201)
	s.post("a", "x")
	unanswered := r.expect("a")
	s.post("b", "x")
	s.restart()
	assert.Equal(t, unanswered.id(), r.expect("a").answer(200).id())

	// Nothing at all is sent for a batch of which nothing is left.
	call := r.expect("b")
	s.call("DELETE /v1/posts/b", "").is(204)
	call.answer(503)
	s.post("c", "x")
	r.expect("c").answer(200)
}

func TestBatchesFitTheReceiver(t *testing.T) {
	s, r := hooked(t)
	body, ids := lines("p", 6, strings.Repeat("x", 250_000))
	s.ingest(body)
	s.all("s")
	s.putHook(r.url, `,"cursor":"start"`).is(201)
	assert.Less(t, len(r.expect(ids[:4]...).answer(413).body), 1<<20)
	for i := 0; i < len(ids); i += 2 {
		r.expect(ids[i : i+2]...).answer(200)
	}
}

func TestAWebhookStopsRatherThanSkip(t *testing.T) {
	s, r := hooked(t, func(s *testServer) { s.config.Retention = time.Hour })
	secret := decode[hookState](s.putHook(r.url, "").is(201)).Secret
	s.post("a", "x")
	r.expect("a").answer(302)
	r.expect("a").answer(410)
	assert.Contains(t, s.logs.String(), "redirects are not followed")
	assert.Contains(t, s.hookIn("stopped").Error, "410 Gone")

	assert.Equal(t, secret, decode[hookState](s.putHook(r.url, "").is(200)).Secret)
	r.expect("a").answer(429)
	cursor := s.hookIn("retrying").Cursor
	s.skew.Store(int64(2 * time.Hour))
	s.eventually(func() bool { return s.open("HEAD /v1/streams/s/events?cursor="+cursor, nil).StatusCode == 410 })
	s.putHook(r.url, "").refused(410, "cursor_expired")
	assert.Contains(t, s.hookIn("stopped").Error, "cursor_expired")
	s.putHook(r.url, `,"cursor":"now"`).is(200)
	s.post("b", "x")
	r.expect("b").answer(200)

	s.call("DELETE /v1/streams/s", "").is(204)
	assert.Contains(t, s.hookIn("stopped").Error, "stream_deleted")
	s.call("PUT /v1/streams/s", `{"kind":"firehose","deletes":"all","format":"as2"}`).is(201)
	own := "whsec_" + base64.StdEncoding.EncodeToString([]byte("twenty-four bytes or more"))
	s.putHook(r.url, `,"secret":"`+own+`"`).is(200)
	s.call("DELETE /v1/posts/b", "").is(204)
	call := r.expect("Delete urn:millrace:delete:b").answer(200)
	verifier, err := standardwebhooks.NewWebhook(own)
	require.NoError(t, err)
	require.NoError(t, verifier.VerifyIgnoringTimestamp(call.body, call.header))
}

func TestAWebhookIsHeldToTheAllowedAddresses(t *testing.T) {
	t.Parallel()
	s := start(t)
	r := newReceiver(t)
	s.firehose("s")
	assert.Contains(t, s.putHook(r.url, "").refused(422, "invalid_webhook").body, "--outbound-allow 127.0.0.1/32")
	byName := strings.Replace(r.url, "127.0.0.1", "localhost", 1) + "/?token=hunter2"
	s.putHook("localhost/hook", "").refused(422, "invalid_webhook")
	s.putHook(byName, `,"secret":"short"`).refused(422, "invalid_webhook")
	s.putHook(byName, `,"cursor":"yesterday"`).refused(400, "invalid_cursor")
	s.call("PUT /v1/webhooks/w", `{"url":"`+byName+`","stream":"none"}`).refused(404, "stream_not_found")

	s.putHook(byName, "").is(201)
	s.post("a", "x")
	assert.Contains(t, s.hookIn("retrying").Error, "--outbound-allow")
	assert.NotContains(t, s.logs.String(), "hunter2")
	assert.Empty(t, r.calls)
}

func TestAWebhookCatchesUpAfterAStopLongerThanRetention(t *testing.T) {
	var upkeeps atomic.Int64
	s, r := hooked(t, func(s *testServer) {
		s.config.Retention = time.Hour
		s.config.FreeSpace = func() (uint64, error) {
			upkeeps.Add(1)
			return 1 << 40, nil
		}
	})
	s.stream("quiet", "otter")
	s.call("PUT /v1/webhooks/idle", `{"url":"`+r.url+`","stream":"quiet"}`).is(201)
	cursor := decode[hookState](s.putHook(r.url, `,"batch_size":1`).is(201)).Cursor
	s.post("a", "x")
	s.post("b", "x")
	r.expect("a").answer(429) // which puts off the retry until the clock has moved
	s.stop()
	s.skew.Store(int64(2 * time.Hour))
	require.NoError(t, s.tryStart())

	slow := r.expect("a")
	then := upkeeps.Load()
	s.eventually(func() bool { return upkeeps.Load() > then+5 })
	slow.answer(200)
	r.expect("b").answer(200)
	s.eventually(func() bool { return s.open("HEAD /v1/streams/s/events?cursor="+cursor, nil).StatusCode == 410 })
	s.call("DELETE /v1/webhooks/w", "").is(204)
	s.post("c", "otter")
	r.expect("c").answer(500)
	r.expect("c").answer(200)
}

func TestAWebhooksURLIsServedWithoutItsSecrets(t *testing.T) {
	s, r := hooked(t)
	s.putHook(strings.Replace(r.url, "//", "//hunter2@", 1)+"/hooks/hunter2hunter2?key=hunter2", "").is(201)
	shown := s.hookIn("active").URL
	assert.NotContains(t, shown, "hunter2")
	s.putHook(shown+"&more", "").refused(422, "invalid_webhook")
	s.putHook(shown, `,"batch_size":1`).is(200)
	s.post("a", "x")
	assert.Equal(t, "Basic "+base64.StdEncoding.EncodeToString([]byte("hunter2:")), r.expect("a").answer(200).header.Get("Authorization"))
}

func TestWebhooksOnPostgreSQL(t *testing.T) {
	s, r := hooked(t, inCluster(t))
	s.putHook(r.url, "").is(201)
	s.post("a", "x")
	first := r.expect("a").answer(429)
	waiting := s.hookIn("retrying")
	s.restart()
	assert.Equal(t, waiting, s.hookIn("retrying"))
	s.putHook(r.url, `,"batch_size":1`).is(200)
	assert.Equal(t, first.id(), r.expect("a").answer(200).id())
	s.call("DELETE /v1/webhooks/w", "").is(204)
}
