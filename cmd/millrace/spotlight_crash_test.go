package main

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/client"
	"github.com/millrace/millrace/internal/api/wire"
)

func TestSIGKILLKeepsEveryEntryOnceAndInOrder(t *testing.T) {
	t.Parallel()
	const buyers = 60
	rng := rand.New(rand.NewPCG(3, 4))
	data := t.TempDir()
	ctx := t.Context()
	server := startServer(t, data)
	var members strings.Builder
	for i := range buyers {
		fmt.Fprintf(&members, `{"user":"u%d","country":"FR","lat":48,"lon":2,"photos":[{"id":"1","url":"/1.jpg","status":"approved"}]}`+"\n", i)
	}
	_, err := client.Call[struct{}](ctx, server.Client, http.MethodPost, "/v1/spotlight/members", []byte(members.String()))
	require.NoError(t, err)
	_, err = client.Call[struct{}](ctx, server.Client, http.MethodPut, "/v1/spotlight/settings", []byte(`{"min_interval_seconds":3600}`))
	require.NoError(t, err)
	buy := func(c client.Client, i int) (wire.Entry, error) {
		return client.Call[wire.Entry](ctx, c, http.MethodPost, "/v1/spotlight/entries",
			fmt.Appendf(nil, `{"user":"u%d","payment":"pay%[1]d"}`, i))
	}

	var acknowledged []wire.Entry
	for len(acknowledged) < buyers {
		// The server dies while the buyer goes on, so that a purchase may be stored and not acknowledged.
		doomed, dead := server, make(chan struct{})
		for left := min(1+rng.IntN(20), buyers-len(acknowledged)); len(acknowledged) < buyers; {
			entry, err := buy(doomed.Client, len(acknowledged))
			if err != nil {
				require.NotErrorAs(t, err, new(*client.Problem))
				break
			}
			acknowledged, left = append(acknowledged, entry), left-1
			if left == 0 {
				go func() {
					doomed.Kill()
					close(dead)
				}()
			}
		}
		<-dead
		server = startServer(t, data)
	}
	for i, before := range acknowledged {
		again, err := buy(server.Client, i)
		require.NoError(t, err)
		assert.Equal(t, []any{before.ID, float64(i)}, []any{again.ID, again.StartsAt.Sub(*acknowledged[0].StartsAt).Hours()})
		all, err := client.Call[struct{ Entries []wire.Entry }](ctx, server.Client, http.MethodGet,
			fmt.Sprintf("/v1/spotlight/members/u%d/entries", i), nil)
		require.NoError(t, err)
		assert.Len(t, all.Entries, 1)
	}
}
