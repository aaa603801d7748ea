package main

import (
	"bufio"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/client"
	"github.com/millrace/millrace/internal/codec/native"
)

// The shortener never gives the same answer twice, so a link that is fetched again after it was delivered shows in
// the replay.
func TestSIGKILLChangesNoEnrichment(t *testing.T) {
	t.Parallel()
	var answers atomic.Int64
	shortener := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/plain")
		if !strings.HasPrefix(r.URL.Path, "/short/") {
			return
		}
		if n := answers.Add(1); n%40 == 0 {
			<-r.Context().Done()
		} else {
			http.Redirect(w, r, fmt.Sprint([]string{"/even/", "/odd/"}[n%2], n), http.StatusFound)
		}
	}))
	t.Cleanup(shortener.Close)
	data := t.TempDir()
	sh := newShell(t)
	flags := []string{"--shortener", shortener.Listener.Addr().String(), "--outbound-allow", "127.0.0.1/32", "--link-deadline", "200ms"}
	server := startServer(t, data, flags...)
	sh.use(server)
	sh.ok("streams", "create", "s", "--enrich", "links", "--format", "original")
	sh.ok("rules", "add", "s", "url:even", "always")

	cursor := "start"
	read := func(c client.Client, query string, most int) (got []string) {
		response, err := c.Do(t.Context(), http.MethodGet, "/v1/streams/s/events?cursor="+cursor+query, nil)
		require.NoError(t, err)
		defer response.Body.Close()
		for lines := bufio.NewScanner(response.Body); len(got) != most && lines.Scan(); {
			var kind string
			cursor, kind, err = native.EventHead(lines.Bytes())
			require.NoError(t, err)
			if kind == "post" {
				got = append(got, lines.Text())
			}
		}
		return got
	}
	const rounds, perRound = 4, 300
	var live []string
	for round := range rounds {
		var body []byte
		for i := range perRound {
			body = fmt.Appendf(body, `{"id":"%d-%d","author":"ada","text":"%s %s/short/%[1]d-%[2]d"}`+"\n", round, i,
				[]string{"always", "", ""}[i%3], shortener.URL)
		}
		_, err := client.Call[struct{}](t.Context(), server.Client, http.MethodPost, "/v1/ingest", body)
		require.NoError(t, err)
		live = append(live, read(server.Client, "", 5+30*round)...)
		server.Kill()
		server = startServer(t, data, flags...)
	}
	live = append(live, read(server.Client, "&follow=false", -1)...)
	cursor = "start"
	assert.Equal(t, live, read(server.Client, "&follow=false", -1))
	assert.Equal(t, rounds*perRound/3, strings.Count(strings.Join(live, ""), `"text":"always`))
	assert.Greater(t, len(live), rounds*perRound/3, "some matched by their link alone")
}

func TestBadLinkFlagsAreRefused(t *testing.T) {
	t.Parallel()
	for flag, cure := range map[string]string{"--shortener=a.example/path": "write HOST or HOST:PORT",
		"--link-deadline=0s": "from 100ms to 1m"} {
		output, err := newShell(t).command("serve", "--listen=127.0.0.1:0", flag).CombinedOutput()
		require.Error(t, err)
		assert.Contains(t, string(output), cure)
	}
}
