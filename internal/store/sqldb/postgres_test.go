package sqldb_test

import (
	"crypto/rand"
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/internal/store/sqldb"
	"github.com/millrace/millrace/internal/store/sqldb/sqldbtest"
)

func open(t *testing.T, urls []string, application string) *sqldb.DB {
	db, err := sqldb.OpenPostgres(t.Context(), urls, application)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, db.Close()) })
	return db
}

func TestNodesThatStartTogetherAllStart(t *testing.T) {
	t.Parallel()
	urls := sqldbtest.URLs(t, 2)
	var nodes errgroup.Group
	for range 4 {
		nodes.Go(func() error {
			db, err := sqldb.OpenPostgres(t.Context(), urls, "node")
			if err != nil {
				return err
			}
			return db.Close()
		})
	}
	require.NoError(t, nodes.Wait())
}

func TestOfNodesThatStartTogetherWithTwoOrdersOneWins(t *testing.T) {
	t.Parallel()
	urls := sqldbtest.URLs(t, 2)
	results := make(chan error)
	for _, list := range [][]string{urls, {urls[1], urls[0]}} {
		go func() {
			db, err := sqldb.OpenPostgres(t.Context(), list, "node")
			if err == nil {
				err = db.Close()
			}
			results <- err
		}()
	}
	first := <-results
	second := <-results
	assert.True(t, (first == nil) != (second == nil), "%v, %v", first, second)
	assert.ErrorContains(t, errors.Join(first, second), "in the same order")
}

func TestAListThatDisagreesWithTheShardMapIsRefused(t *testing.T) {
	t.Parallel()
	urls := sqldbtest.URLs(t, 6)
	a := urls[0]
	b := urls[1]
	c := urls[2]
	empty := urls[5]
	db := open(t, urls[:3], "node")
	open(t, urls[3:5], "stranger")
	for want, list := range map[string][]string{
		"the list has 2, but the posts are spread over 3":           {a, b},
		"the list has 4 databases, but the posts are spread over 3": {a, b, c, empty},
		"database 2 in the list is the installation's database 3":   {a, c, b},
		"database 1 in the list is the installation's database 2":   {b},
		"database 3 in the list is empty":                           {a, b, empty},
		"database 1 in the list is empty":                           {empty, b, c},
		"database 2 in the list belongs to another installation":    {a, urls[4], c},
		"database 3 is in the list twice":                           {a, b, b},
	} {
		_, err := sqldb.OpenPostgres(t.Context(), list, "node")
		assert.ErrorContains(t, err, want)
	}
	sqldbtest.Exec(t, empty, `CREATE TABLE posts ()`) // it was left as it was

	held := map[*sqldb.DB]int{}
	for i := range 3000 {
		held[db.For(fmt.Sprint(i))]++
	}
	for _, one := range db.All() {
		assert.InDelta(t, 1000, held[one], 100)
	}
}

func TestAnEvictedNodeLosesItsLocksAndRecovers(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	urls := sqldbtest.URLs(t, 1)
	name := "nœud with a name of well over sixty-three bytes in all " + rand.Text()
	stalled := open(t, urls, name)
	other := open(t, urls, "other")
	nothing := func(sqldb.Tx) error { return nil }
	err := stalled.Maintain(ctx, func(sqldb.Tx) error {
		require.NoError(t, other.Evict(ctx, name))
		require.NoError(t, other.Maintain(ctx, nothing))
		return nil
	})
	assert.True(t, sqldb.IsUnavailable(err), "%v", err)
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
		_, err := sqldb.OpenPostgres(t.Context(), []string{url}, "node")
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "hunter2")
		assert.Equal(t, want == "failed to connect", sqldb.IsUnavailable(err))
	}
}
