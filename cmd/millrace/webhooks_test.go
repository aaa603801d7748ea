package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/codec/native"
)

// The server is killed with a request under way, whose batch the receiver has already taken.
func TestSIGKILLRepeatsOnlyAWebhooksLastBatch(t *testing.T) {
	t.Parallel()
	type batch struct {
		id     string
		Events []native.Event
	}
	batches := make(chan batch)
	answer := make(chan struct{})
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		b := batch{id: r.Header.Get("Webhook-Id")}
		assert.NoError(t, json.NewDecoder(r.Body).Decode(&b))
		select {
		case batches <- b:
			<-answer
		case <-t.Context().Done():
		}
	}))
	t.Cleanup(receiver.Close)
	defer close(answer)
	data := t.TempDir()
	sh := newShell(t)
	server := startServer(t, data, "--outbound-allow", "127.0.0.1")
	sh.use(server)
	sh.ok("streams", "create", "s", "--kind", "firehose")
	assert.Contains(t, sh.ok("webhooks", "create", "w", "s", receiver.URL, "--batch-size", "7"), `"secret":"whsec_`)

	var body []byte
	var want, got []string
	for i := range 100 {
		want = append(want, fmt.Sprint(i))
		body = fmt.Appendf(body, `{"id":"%d","author":"ada","text":"x"}`+"\n", i)
	}
	response, err := server.Do(t.Context(), http.MethodPost, "/v1/ingest", bytes.NewReader(body))
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())

	for taken, lastID := 0, ""; len(got) < len(want); answer <- struct{}{} {
		b := <-batches
		if b.id == lastID {
			continue
		}
		for _, e := range b.Events {
			got = append(got, e.Post.ID)
		}
		lastID, taken = b.id, taken+1
		if taken%6 == 0 {
			server.Kill()
			server = startServer(t, data, "--outbound-allow", "127.0.0.1")
		}
	}
	assert.Equal(t, want, got)

	sh.use(server)
	assert.Contains(t, sh.ok("webhooks"), `"batch_size":7`)
	assert.NotContains(t, sh.ok("webhooks", "show", "w"), "whsec_")
	sh.ok("webhooks", "delete", "w")
	assert.Empty(t, sh.ok("webhooks"))
	assert.Contains(t, sh.ok("webhooks", "create", "e", receiver.URL, "--events", "spotlight.*"), `"events":["spotlight.*"]`)
}
