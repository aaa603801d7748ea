package e2e_test

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/server"
	"github.com/millrace/millrace/internal/store/projection"
	"github.com/millrace/millrace/internal/store/sqldb"
	"github.com/millrace/millrace/test/stars"
)

// inEachMode runs a test on a standalone server, and on a cluster with two databases.
func inEachMode(t *testing.T, test func(*testing.T, func(*testServer))) {
	t.Parallel()
	t.Run("standalone", func(t *testing.T) {
		t.Parallel()
		test(t, func(*testServer) {})
	})
	t.Run("cluster", func(t *testing.T) {
		t.Parallel()
		test(t, newStores(t, 2).split)
	})
}

func (s *testServer) stars(id string) int {
	s.t.Helper()
	return decode[int](s.call("GET /v1/posts/"+id+"/stars", "").is(200))
}

func TestAFeatureNeedsOnlyItsDeclaration(t *testing.T) {
	inEachMode(t, func(t *testing.T, mode func(*testServer)) {
		var free atomic.Uint64
		free.Store(1 << 40)
		s := start(t, mode, func(s *testServer) {
			s.config.DiskReserve = 1 << 30
			s.config.FreeSpace = func() (uint64, error) { return free.Load(), nil }
		})
		s.post("old", "from before the feature")
		s.post("gone", "likewise")
		s.call("DELETE /v1/posts/gone", "").is(204)
		s.config.Features = []server.Feature{stars.Feature()}
		s.restart()

		assert.Equal(t, 1, s.stars("old"), "filled")
		s.call("PUT /v1/posts/old/stars/bob", "").is(204)
		assert.Equal(t, 2, s.stars("old"), "the cached count was invalidated")
		s.post("new", "from after")
		s.call("PUT /v1/posts/new/stars/eve", "").is(204)
		s.restart()
		assert.ElementsMatch(t, []string{
			`{"post":"old","user":"ada"}`, `{"post":"old","user":"bob"}`,
			`{"post":"new","user":"ada"}`, `{"post":"new","user":"eve"}`,
		}, strings.Fields(s.call("GET /v1/export/stars", "").is(200).body))
		assert.Contains(t, s.call("GET /openapi.json", "").is(200).body, "/v1/posts/{id}/stars")

		free.Store(1<<30 - 1)
		s.eventually(func() bool { return strings.Contains(s.call("GET /readyz", "").body, "disk_full") })
		assert.GreaterOrEqual(t, s.call("PUT /v1/posts/old/stars/eve", "").status, 500)
		s.call("DELETE /v1/posts/old/stars/bob", "").is(204)
		assert.Equal(t, 1, s.stars("old"))
	})
}

func TestAFeatureObeysDeletesHidingAndErasure(t *testing.T) {
	inEachMode(t, func(t *testing.T, mode func(*testServer)) {
		var broken atomic.Bool
		s := start(t, mode, func(s *testServer) { s.config.Features = []server.Feature{faulty(stars.Feature(), &broken)} })
		for _, id := range []string{"kept", "hidden", "deleted"} {
			s.post(id, "text")
			s.call("PUT /v1/posts/"+id+"/stars/bob", "").is(204)
			s.call("PUT /v1/posts/"+id+"/stars/eve", "").is(204)
			require.Equal(t, 3, s.stars(id))
		}
		s.call("DELETE /v1/posts/deleted", "").is(204)
		s.call("PUT /v1/posts/deleted/stars/bob", "").is(410)
		s.call("PATCH /v1/posts/hidden", `{"hidden":true}`).is(200)
		s.call("GET /v1/posts/hidden/stars", "").is(404)

		broken.Store(true)
		erased := make(chan int, 1)
		go func() { erased <- s.call("DELETE /v1/users/bob", "").status }()
		s.eventually(func() bool { return s.call("GET /v1/users/bob", "").status == 410 })
		s.post("later", "the shared checkpoint has passed the erasure once this is answered")
		s.call("PUT /v1/posts/kept/stars/bob", "").is(410)
		require.Empty(t, erased, "an erasure is not answered while a projection still has the user's rows")
		broken.Store(false)
		require.Equal(t, 204, <-erased)
		assert.Equal(t, 2, s.stars("kept"))
		assert.NotContains(t, s.call("GET /v1/export/stars", "").is(200).body, "bob")

		s.call("DELETE /v1/users/ada", "").is(204)
		assert.Empty(t, s.call("GET /v1/export/stars", "").is(200).body, "stars go with an erased author's posts")
	})
}

// faulty has a feature's projection fail for as long as broken is set.
func faulty(f server.Feature, broken *atomic.Bool) server.Feature {
	open := f.Open
	f.Open = func(ctx context.Context, e *server.Engine) (server.Hooks, error) {
		hooks, err := open(ctx, e)
		hooks.Projection = faultyProjection{hooks.Projection, broken}
		return hooks, err
	}
	return f
}

type faultyProjection struct {
	projection.Projection
	broken *atomic.Bool
}

func (p faultyProjection) Apply(
	ctx context.Context, tx sqldb.Tx, frames []*eventlog.Frame,
) (projection.Invalidations, error) {
	stale, err := p.Projection.Apply(ctx, tx, frames)
	if p.broken.Load() {
		return nil, errors.New("broken")
	}
	return stale, err
}

func TestAFailingProjectionStopsNothingElseAndLosesNothing(t *testing.T) {
	inEachMode(t, func(t *testing.T, mode func(*testServer)) {
		var broken atomic.Bool
		s := start(t, mode, func(s *testServer) {
			s.config.Features = []server.Feature{faulty(stars.Feature(), &broken)}
			s.config.MaxLag = 10
			s.config.Retention = time.Minute
		})
		s.firehose("all")
		_, cursor := s.replay("all", "start")
		s.call("GET /v1/export/stars", "").is(200)

		broken.Store(true)
		for _, prefix := range []string{"p", "q", "r"} {
			body, _ := lines(prefix, 20, "text")
			require.Equal(t, 20, s.ingest(body).Accepted)
		}
		assert.Contains(t, s.call("GET /v1/users/ada/timeline?wait=true", "").is(200).body, `"r19"`)
		s.skew.Add(int64(time.Hour))
		s.restart()
		s.post("later", "text")
		events, _ := s.replay("all", cursor)
		assert.GreaterOrEqual(t, len(events), 60, "the log is kept past its retention")
		require.Zero(t, s.stars("p0"))

		broken.Store(false)
		s.call("PUT /v1/posts/later/stars/bob", "").is(204)
		assert.Equal(t, 1, s.stars("p0"))
		assert.Len(t, strings.Fields(s.call("GET /v1/export/stars", "").is(200).body), 62)
	})
}
