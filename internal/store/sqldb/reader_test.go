package sqldb_test

import (
	"context"
	"database/sql"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/store/sqldb"
	"github.com/millrace/millrace/internal/store/sqldb/sqldbtest"
)

const shortTimeout = 200 * time.Millisecond

func openWithTimeout(t *testing.T) *sqldb.DB {
	db, err := sqldb.OpenSQLite(t.Context(), filepath.Join(t.TempDir(), "db"))
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, db.Close()) })
	db.SetReadTimeout(shortTimeout)
	return db
}

func TestAReadThatPostgreSQLDoesNotAnswerEnds(t *testing.T) {
	t.Parallel()
	db := open(t, sqldbtest.URLs(t, 1), "node")
	db.SetReadTimeout(shortTimeout)
	endless := context.WithoutCancel(t.Context())
	err := db.Transact(endless, func(tx sqldb.Tx) error {
		_, err := tx.ExecContext(endless, `LOCK TABLE webhooks`)
		require.NoError(t, err)
		_, err = sqldb.Column[string](endless, db, `SELECT name FROM webhooks`)
		assert.True(t, sqldb.IsUnavailable(err), "%v", err)
		err = db.Reader.QueryRowContext(t.Context(), `SELECT COUNT(*) FROM webhooks`).Scan(new(int))
		assert.True(t, sqldb.IsUnavailable(err), "%v", err)
		return nil
	})
	require.NoError(t, err)
	db.SetReadTimeout(time.Minute)
	_, err = sqldb.Column[string](endless, db, `SELECT name FROM webhooks`)
	require.NoError(t, err)
}

func TestAReadDoesNotWaitForEverForAConnection(t *testing.T) {
	t.Parallel()
	db := openWithTimeout(t)
	endless := context.WithoutCancel(t.Context())
	release := make(chan struct{})
	var stuck, reading sync.WaitGroup
	for range db.Reader.Stats().MaxOpenConnections {
		stuck.Add(1)
		reading.Go(func() {
			// A reader that is slow to take its rows is not cut short.
			assert.NoError(t, sqldb.EachRow(endless, db, func(*sql.Rows) error {
				stuck.Done()
				<-release
				return nil
			}, `SELECT 1`))
		})
	}
	stuck.Wait()
	_, err := sqldb.Column[int](endless, db, `SELECT 1`)
	assert.ErrorIs(t, err, sqldb.ErrReadTimeout)
	close(release)
	reading.Wait()
	_, err = sqldb.Column[int](endless, db, `SELECT 1`)
	require.NoError(t, err)
}

func TestARunawayQueryOnSQLiteIsInterrupted(t *testing.T) {
	t.Parallel()
	_, err := sqldb.Column[int](t.Context(), openWithTimeout(t),
		`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT MAX(i) FROM n`)
	require.ErrorIs(t, err, sqldb.ErrReadTimeout)
	assert.True(t, sqldb.IsUnavailable(err))
}

func TestTheTimeoutStartsNoGoroutineOnAHotPath(t *testing.T) {
	db := openWithTimeout(t)
	err := sqldb.EachIn(t.Context(), db, func(*sql.Rows) error {
		stacks := make([]byte, 1<<20)
		assert.False(t, strings.Contains(string(stacks[:runtime.Stack(stacks, true)]), "(*Rows).awaitDone"))
		return nil
	}, `SELECT 1 WHERE 1 IN (...)`, []int{1})
	require.NoError(t, err)
}
