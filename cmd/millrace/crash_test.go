package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/client"
	"github.com/millrace/millrace/internal/codec/native"
)

// A script is a sender's requests. Each is sent until it is acknowledged, and only then the next,
// so what the sender's posts must match follows from the script alone, whenever the server dies.
type script struct {
	requests []request
	done     int
	// want holds "id rule" for each post, in order.
	want []string
}

type request struct{ method, path, body string }

// newScript moves a rule of the sender's own from one id to the next, between posts of all sizes.
func newScript(sender string, rng *rand.Rand, rounds int) *script {
	s := new(script)
	for round := range rounds {
		rule := fmt.Sprint(sender, "-rule", round)
		s.requests = append(s.requests, request{http.MethodPost, "/v1/streams/s/rules",
			fmt.Sprintf(`{"delete":["%s-rule%d"],"add":[{"id":%q,"value":"from:%[1]s"}]}`, sender, round-1, rule)})
		var body strings.Builder
		count := 1 + rng.IntN(400)
		path := "/v1/ingest"
		if round%3 == 0 {
			count, path = 1, "/v1/posts"
		}
		for n := range count {
			id := fmt.Sprint(sender, "-", round, "-", n)
			padding := 0
			if rng.IntN(3000) == 0 {
				padding = 3 << 20 // several NATS messages
			}
			fmt.Fprintf(&body, `{"id":%q,"author":%q,"text":"x","padding":"%*s"}`+"\n", id, sender, padding, "")
			s.want = append(s.want, id+" "+rule)
		}
		s.requests = append(s.requests, request{http.MethodPost, path, body.String()})
	}
	return s
}

// play sends requests until one fails or none is left.
func (s *script) play(t *testing.T, c client.Client, acknowledged func()) {
	for ; s.done < len(s.requests); s.done++ {
		r := s.requests[s.done]
		reply, err := client.Call[struct{ Rejected int }](t.Context(), c, r.method, r.path, []byte(r.body))
		if err != nil {
			assert.NotErrorAs(t, err, new(*client.Problem))
			return
		}
		assert.Zero(t, reply.Rejected)
		acknowledged()
	}
}

// follower keeps a cursor across connections.
type follower struct {
	cursor string
	got    []string
}

func (f *follower) read(t *testing.T, c client.Client, query string) {
	response, err := c.Do(t.Context(), http.MethodGet, "/v1/streams/s/events?cursor="+f.cursor+query, nil)
	if err != nil {
		assert.NotErrorAs(t, err, new(*client.Problem))
		return
	}
	defer response.Body.Close()
	for lines := bufio.NewReader(response.Body); ; {
		line, err := lines.ReadBytes('\n')
		var e native.Event
		if err != nil || !assert.NoError(t, json.Unmarshal(line, &e)) {
			return
		}
		f.cursor = e.Cursor
		if e.Type != "checkpoint" {
			entry := e.Post.ID
			for _, r := range e.MatchingRules {
				entry += " " + r.ID
			}
			f.got = append(f.got, entry)
		}
	}
}

func TestSIGKILLLosesNothingAcknowledged(t *testing.T) {
	t.Parallel()
	rng := rand.New(rand.NewPCG(1, 2))
	data := t.TempDir()
	scripts := map[string]*script{}
	for _, sender := range []string{"ada", "bob", "cy"} {
		scripts[sender] = newScript(sender, rng, 120)
	}
	// Posts are filed under a feed, and move to the archive, as they come.
	const archiving = "--archive-after=1ms"
	server := startServer(t, data, archiving)
	_, err := client.Call[struct{}](t.Context(), server.Client, http.MethodPut, "/v1/streams/s", []byte(`{"feed":"saved"}`))
	require.NoError(t, err)

	live, kills := &follower{cursor: "start"}, 0
	for unfinished := true; unfinished; kills++ {
		// The server dies at one sender's acknowledgement, with the others and the reader wherever they are.
		var mu sync.Mutex
		var senders, reading sync.WaitGroup
		left := 1 + rng.IntN(60)
		c := server.Client
		reading.Go(func() { live.read(t, c, "") })
		for _, s := range scripts {
			senders.Go(func() {
				s.play(t, c, func() {
					mu.Lock()
					defer mu.Unlock()
					left--
					if left == 0 {
						server.Kill()
					}
				})
			})
		}
		senders.Wait()
		server.Kill() // if the scripts ended first
		reading.Wait()
		require.False(t, t.Failed())

		server = startServer(t, data, archiving)
		unfinished = false
		for _, s := range scripts {
			unfinished = unfinished || s.done < len(s.requests)
		}
	}
	require.Greater(t, kills, 10)

	live.read(t, server.Client, "&follow=false")
	fresh := &follower{cursor: "start"}
	fresh.read(t, server.Client, "&follow=false")
	require.True(t, slices.Equal(fresh.got, live.got), "a replay of %d events differs from the %d read live", len(fresh.got), len(live.got))
	var ids []string
	for _, entry := range live.got {
		ids = append(ids, strings.Fields(entry)[0])
	}
	require.True(t, slices.Equal(ids, listed(t, server.Client, "/v1/feeds/saved")), "the feed differs from its stream")
	for sender, s := range scripts {
		got := slices.DeleteFunc(slices.Clone(live.got), func(entry string) bool { return !strings.HasPrefix(entry, sender) })
		require.True(t, slices.Equal(s.want, got), "%s sent %d posts, and %d came out", sender, len(s.want), len(got))
		for i := 0; i < len(s.want); i += 20 {
			id, _, _ := strings.Cut(s.want[i], " ")
			_, err := client.Call[struct{}](t.Context(), server.Client, http.MethodGet, client.Path("posts", id), nil)
			require.NoError(t, err)
		}
	}
	rules, err := client.Call[struct{ Rules []client.Rule }](t.Context(), server.Client, http.MethodGet, "/v1/streams/s/rules", nil)
	require.NoError(t, err)
	assert.Equal(t, "[{ada-rule119 from:ada } {bob-rule119 from:bob } {cy-rule119 from:cy }]", fmt.Sprint(rules.Rules))
}
