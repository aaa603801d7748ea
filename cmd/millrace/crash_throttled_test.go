package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/client"
)

// The server is killed at moments around a stream's being throttled, lagging and rejoining. Whatever the next one
// decides, a reader must get each post once, and each must be counted once.
func TestSIGKILLLosesNothingOfAThrottledStream(t *testing.T) {
	t.Parallel()
	const rounds, postsPerRound = 8, 150
	ctx := t.Context()
	rng := rand.New(rand.NewPCG(3, 4))
	data := t.TempDir()
	var costly client.RuleChange
	var cheap client.RuleChange
	for i := range 40 {
		// Longer substrings are tried last, so each of these is run in full on every post, and matches none.
		value := `the -contains:"the otter swims past the mill"`
		for j := range 1000 {
			value += fmt.Sprintf(" -contains:z%02d%03d", i, j)
		}
		costly.Add = append(costly.Add, client.Rule{ID: fmt.Sprint(i), Value: value})
		cheap.Delete = append(cheap.Delete, fmt.Sprint(i))
	}

	reader := follower{cursor: "start"}
	var want []string
	for round := range rounds {
		server := startServer(t, data)
		if round == 0 {
			_, err := server.PutStream(ctx, client.Stream{Name: "s"})
			require.NoError(t, err)
		}
		change := [...]client.RuleChange{costly, {}, cheap, {}}[round%4]
		tag := fmt.Sprint("otter", round)
		change.Add = append([]client.Rule{{ID: tag, Value: "otter"}}, change.Add...)
		change.Delete = append([]string{fmt.Sprint("otter", round-1)}, change.Delete...)
		_, err := server.ChangeRules(ctx, "s", change)
		require.NoError(t, err)
		var reading sync.WaitGroup
		reading.Go(func() { reader.read(t, server.Client, "") })
		ingest := func() (throttled bool) {
			var body strings.Builder
			for range postsPerRound {
				id := fmt.Sprint("p", len(want))
				fmt.Fprintf(&body, `{"id":%q,"author":"ada","text":"the otter swims past the mill"}`+"\n", id)
				want = append(want, id+" "+tag)
			}
			_, err := client.Call[struct{}](ctx, server.Client, "POST", "/v1/ingest", []byte(body.String()))
			require.NoError(t, err)
			stream, err := server.Stream(ctx, "s")
			require.NoError(t, err)
			return stream.State.Throttled
		}
		// A busy matcher does not say how a stream is, so one round goes on until it has.
		for tries := 0; !ingest() && round == 1; tries++ {
			require.Less(t, tries, 100, "the stream is never throttled")
		}
		if round%4 == 3 {
			time.Sleep(1900 * time.Millisecond) // it may rejoin after two seconds
		}
		time.Sleep(time.Duration(rng.IntN(500)) * time.Millisecond)
		server.Kill()
		reading.Wait()
	}

	server := startServer(t, data)
	reader.read(t, server.Client, "&follow=false")
	assert.Equal(t, want, reader.got)
	replay := follower{cursor: "start"}
	replay.read(t, server.Client, "&follow=false")
	assert.Equal(t, want, replay.got)
	awaitUsage(t, server.Client, "s", func(t *assert.CollectT, total client.Usage) {
		assert.EqualValues(t, len(want), total.Matches)
	})
}
