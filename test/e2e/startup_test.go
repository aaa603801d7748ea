package e2e_test

import (
	"context"
	"net"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/server"
	"github.com/millrace/millrace/internal/store/projection"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// impatient lets a test make requests as soon as a standalone server has its port.
func impatient(s *testServer) {
	s.serve = func(ctx context.Context, c server.Config, ready func(string)) error {
		c.WrapListener = func(listener net.Listener) net.Listener {
			ready("http://" + listener.Addr().String())
			return listener
		}
		return server.Serve(ctx, c, func(string) {})
	}
}

func TestHealthChecksAreAnsweredWhileTheDataOpens(t *testing.T) {
	t.Parallel()
	opened, open := context.WithCancel(t.Context())
	defer open()
	slow := server.Feature{Name: "slow", Open: func(context.Context, *server.Engine) (server.Hooks, error) {
		<-opened.Done()
		return server.Hooks{}, nil
	}}
	s := start(t, impatient, func(s *testServer) { s.config.Features = []server.Feature{slow} })

	early := s.call("GET /healthz", "").is(200)
	s.call("GET /readyz", "").refused(503, "starting")
	refused := s.call("POST /v1/posts", line("p", "text")).refused(503, "starting")
	assert.NotEmpty(t, refused.header.Get("Retry-After"))

	open()
	s.eventually(func() bool { return s.call("GET /readyz", "").status == 200 })
	assert.JSONEq(t, s.call("GET /healthz", "").is(200).body, early.body)
	s.post("p", "text")
}

// stalling returns a feature that keeps the store from committing for as long as stalled is set.
func stalling(stalled *atomic.Bool) server.Feature {
	nothing := projection.Uncached(func(context.Context, sqldb.Tx, []*eventlog.Frame) error { return nil })
	return server.Feature{Name: "stalling", Open: func(context.Context, *server.Engine) (server.Hooks, error) {
		return server.Hooks{Projection: faultyProjection{nothing, stalled}, Required: true}, nil
	}}
}

func TestARestartServesBeforeTheStoreAndTheMatcherHaveCaughtUp(t *testing.T) {
	inEachMode(t, func(t *testing.T, mode func(*testServer)) {
		var stalled atomic.Bool
		s := start(t, impatient, mode, func(s *testServer) { s.config.Features = []server.Feature{stalling(&stalled)} })
		s.eventually(func() bool { return s.call("GET /readyz", "").status == 200 })
		s.stream("s", "otter")
		s.post("kept", "an otter")
		s.post("deleted", "an otter")
		stalled.Store(true)
		backlog, ids := lines("p", 20, "an otter")
		require.Equal(t, 20, s.ingest(backlog).Accepted)
		s.call("DELETE /v1/posts/deleted", "").is(204)

		s.restart()
		s.eventually(func() bool { return s.call("GET /readyz", "").status == 200 })
		s.call("GET /v1/posts/kept", "").is(200)
		s.call("GET /v1/posts/deleted", "").refused(410, "post_deleted")
		timeline := s.call("GET /v1/users/ada/timeline", "").is(200).body
		assert.Contains(t, timeline, `"kept"`)
		assert.NotContains(t, timeline, `"deleted"`)
		again := s.ingest(backlog + line("new", "an otter"))
		assert.Equal(t, [2]int{21, 20}, [2]int{again.Accepted, again.Repeats})

		stalled.Store(false)
		assert.Contains(t, s.call("GET /v1/users/ada/timeline?wait=true", "").is(200).body, `"new"`)
		want := append([]string{"kept"}, ids...)
		assert.Equal(t, append(want, "new"), s.all("s"))
	})
}

func TestABlockThatADatabaseHasLostIsStoredAgainBeforeAnythingIsServed(t *testing.T) {
	t.Parallel()
	var stalled atomic.Bool
	s := start(t, func(s *testServer) { s.config.Features = []server.Feature{stalling(&stalled)} })
	s.post("p", "text")
	s.stop()
	database := filepath.Join(s.config.DataDir, "millrace.db")
	older, err := os.ReadFile(database)
	require.NoError(t, err)
	require.NoError(t, s.tryStart())
	require.Less(t, s.call("PUT /v1/users/ada/blocks/bob", "").status, 300)
	s.stop()
	require.NoError(t, os.WriteFile(database, older, 0o600))

	stalled.Store(true)
	require.ErrorContains(t, s.tryStart(), "broken", "it tries to store the block before it serves")
	stalled.Store(false)
	impatient(s)
	require.NoError(t, s.tryStart())
	s.eventually(func() bool { return s.call("GET /readyz", "").status == 200 })
	assert.NotContains(t, s.call("GET /v1/users/ada/posts?viewer=bob", "").body, `"text"`)
}
