package e2e_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/client"
)

// nextCall takes the next request, whatever it holds.
func (r *receiver) nextCall() *hookCall {
	r.t.Helper()
	select {
	case call := <-r.calls:
		return call
	case <-time.After(patience):
		r.t.Fatal("no request came")
		return nil
	}
}

func TestSlackGetsMessagesAtItsPaceAndItsURLIsASecret(t *testing.T) {
	s, r := hooked(t)
	s.call("PUT /v1/streams/s", `{"kind":"firehose","format":"as2"}`).is(200)
	s.putHook(r.url, `,"format":"irc"`).is(422)
	shown := decode[hookState](s.putHook(r.url+"/services/plain/words", `,"format":"slack"`).is(201)).URL
	assert.Equal(t, r.url+"/REDACTED", shown)

	s.post("a", "<!channel> otters")
	first := r.nextCall()
	assert.Contains(t, string(first.body), `{"type":"plain_text","text":"&lt;!channel&gt; otters","emoji":false}`)
	body, _ := lines("p", 25, "an otter")
	s.ingest(body)
	answered := time.Now()
	first.answer(200)
	assert.Equal(t, 20, strings.Count(string(r.nextCall().answer(200).body), "an otter"))
	assert.GreaterOrEqual(t, time.Since(answered), time.Second)

	r.nextCall().answer(429)
	assert.Greater(t, time.Until(s.hookIn("retrying").RetryAt), 40*time.Minute)
	s.putHook(shown, `,"format":"slack"`).is(200)
	assert.Equal(t, 5, strings.Count(string(r.nextCall().answer(404).body), "an otter"))
	s.hookIn("stopped")
	assert.NotContains(t, s.logs.String()+s.call("GET /v1/webhooks", "").body, "plain/words")
}

func TestDiscordsRateLimitsAreKept(t *testing.T) {
	t.Parallel()
	s := start(t, allowLoopback)
	s.firehose("s")
	var requests atomic.Int32
	arrivals := make(chan time.Time, 10)
	discord := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var message struct {
			Embeds []struct{ Description string }
		}
		assert.NoError(t, json.NewDecoder(r.Body).Decode(&message))
		assert.Len(t, message.Embeds, 10)
		arrivals <- time.Now()
		if requests.Add(1) == 1 {
			w.Header().Set("X-RateLimit-Remaining", "0")
			w.Header().Set("X-RateLimit-Reset-After", "0.4")
			w.WriteHeader(http.StatusNoContent)
			return
		}
		w.WriteHeader(http.StatusTooManyRequests)
		_, _ = io.WriteString(w, `{"message":"Slow down.","retry_after":2999.5,"global":false}`)
	}))
	t.Cleanup(discord.Close)
	body, _ := lines("p", 20, "otter")
	s.ingest(body)
	s.all("s")
	api := client.Client{URL: s.url, Key: adminKey}
	_, err := api.PutWebhook(t.Context(), "w", client.WebhookSettings{URL: discord.URL, Stream: "s", Format: "discord"}, "start")
	require.NoError(t, err)
	assert.Greater(t, time.Until(s.hookIn("retrying").RetryAt), 40*time.Minute)
	first := <-arrivals
	assert.GreaterOrEqual(t, (<-arrivals).Sub(first), 400*time.Millisecond)
	hook, err := api.Webhook(t.Context(), "w")
	require.NoError(t, err)
	assert.EqualValues(t, 10, hook.Delivered)
	require.NoError(t, api.DeleteWebhook(t.Context(), "w"))
}

func TestADigestWaitsForItsIntervalAcrossARestart(t *testing.T) {
	aloneAndInCluster(t, func(t *testing.T, s *testServer) {
		r := newReceiver(t)
		chat := newReceiver(t)
		s.firehose("s")
		s.putHook(r.url, `,"interval_seconds":90000`).refused(422, "invalid_webhook")
		s.putHook(r.url, `,"interval_seconds":3600`).is(201)
		s.call("PUT /v1/webhooks/chat", `{"stream":"s","format":"discord","interval_seconds":3600,"url":"`+chat.url+`"}`).is(201)
		s.post("first", "otter")
		r.expect("first").answer(200)
		chat.nextCall().answer(204)
		s.hookWhen(func(h hookState) bool { return h.Delivered == 1 })
		s.eventually(func() bool { return decode[hookState](s.call("GET /v1/webhooks/chat", "")).Delivered == 1 })

		body, ids := lines("p", 150, "otter")
		s.ingest(body)
		s.post("deleted", "otter")
		s.restart()
		s.post("last", "otter")
		s.call("DELETE /v1/posts/deleted", "").is(204)
		s.skew.Add(int64(time.Hour))
		r.expect(append(ids, "last")...).answer(200)
		assert.Contains(t, string(chat.nextCall().answer(204).body), "151 new from s: the first 10, and 141 more")
	}, allowLoopback)
}
