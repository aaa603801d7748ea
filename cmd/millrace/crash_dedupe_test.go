package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/client"
)

// Each round's texts are half new. The server is killed with its latest matches unsaved or, after a clean stop, with
// some saved and some not, and the next must leave out just the same posts.
func TestSIGKILLChangesNothingThatDedupeDecides(t *testing.T) {
	t.Parallel()
	const rounds, texts = 4, 100
	ctx := t.Context()
	data := t.TempDir()
	var want []string
	for round := range rounds {
		server := startServer(t, data)
		if round == 0 {
			_, err := server.PutStream(ctx, client.Stream{Name: "s", Kind: "firehose", Dedupe: "1h", Deletes: "matched"})
			require.NoError(t, err)
		}
		var body strings.Builder
		for n := range texts {
			id := fmt.Sprint("p", round, "-", n)
			fmt.Fprintf(&body, `{"id":%q,"author":"ada","text":"otter %d"}`+"\n", id, round*texts/2+n)
			if round == 0 || n >= texts/2 {
				want = append(want, id)
			}
		}
		_, err := client.Call[struct{}](ctx, server.Client, "POST", "/v1/ingest", []byte(body.String()))
		require.NoError(t, err)
		if round == 1 {
			require.NoError(t, server.Stop())
		}
		server.Kill()
	}

	server := startServer(t, data)
	require.NoError(t, server.DeletePost(ctx, "p3-0"))
	require.NoError(t, server.DeletePost(ctx, "p3-99"))
	var got []string
	for e, err := range server.Events(ctx, "s", client.ReadOptions{Cursor: "start", NoFollow: true}) {
		require.NoError(t, err)
		if e.Type != client.Checkpoint {
			got = append(got, strings.TrimPrefix(string(e.Type)+" "+e.ID, "post "))
		}
	}
	want[len(want)-1] = "delete p3-99"
	assert.Equal(t, want, got)
	awaitUsage(t, server.Client, "s", func(t *assert.CollectT, total client.Usage) {
		assert.EqualValues(t, (rounds-1)*texts/2, total.Duplicates)
	})
}
