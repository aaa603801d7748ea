package database_test

import (
	"crypto/rand"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/internal/database"
	"github.com/millrace/millrace/internal/database/databasetest"
)

func open(t *testing.T, urls []string, application string) *database.DB {
	db, err := database.OpenPostgres(t.Context(), urls, application)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, db.Close()) })
	return db
}

func TestNodesThatStartTogetherAllStart(t *testing.T) {
	t.Parallel()
	urls := databasetest.URLs(t, 2)
	var nodes errgroup.Group
	for range 4 {
		nodes.Go(func() error {
			db, err := database.OpenPostgres(t.Context(), urls, "node")
			if err != nil {
				return err
			}
			return db.Close()
		})
	}
	require.NoError(t, nodes.Wait())
}

func TestAnEvictedNodeLosesItsLocksAndRecovers(t *testing.T) {
	t.Parallel()
	ctx, urls, name := t.Context(), databasetest.URLs(t, 1), "nœud with a name of well over sixty-three bytes in all "+rand.Text()
	stalled, other := open(t, urls, name), open(t, urls, "other")
	nothing := func(database.Tx) error { return nil }
	err := stalled.Maintain(ctx, func(database.Tx) error {
		require.NoError(t, other.Evict(ctx, name))
		require.NoError(t, other.Maintain(ctx, nothing))
		return nil
	})
	assert.True(t, database.IsUnavailable(err), "%v", err)
	assert.NoError(t, stalled.Maintain(ctx, nothing))
}

func TestBadURLsAreExplainedWithoutTheirPasswords(t *testing.T) {
	t.Parallel()
	for url, want := range map[string]string{
		"postgres://ada:hunter2/@x%zz@/db":                            "percent-encoded",
		"mysql://ada:hunter2@/db":                                     "postgres://",
		"postgres://ada:hunter2@/db?pool_max_conns=1":                 "at least 4",
		"postgres://ada:hunter2@/db?host=" + t.TempDir() + "/nothing": "failed to connect",
	} {
		_, err := database.OpenPostgres(t.Context(), []string{url}, "node")
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "hunter2")
		assert.Equal(t, want == "failed to connect", database.IsUnavailable(err))
	}
}
