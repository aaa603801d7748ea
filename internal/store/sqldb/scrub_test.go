package sqldb_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/store/sqldb"
	"github.com/millrace/millrace/internal/store/sqldb/sqldbtest"
)

// addNotes inserts rows of many sizes at random places, so that pages are rebalanced. A quarter are secret.
func addNotes(ctx context.Context, db *sqldb.DB, rng *rand.Rand, count int, secret string) error {
	return db.Transact(ctx, func(tx sqldb.Tx) error {
		insert := tx.Bulk(`INSERT INTO notes (id, text) VALUES ...`, 2)
		for i := range count {
			word := "public"
			if i%4 == 0 {
				word = secret
			}
			size := 1 + rng.IntN(20)
			if i%101 == 0 {
				size = 1500 // overflows its page
			}
			insert.Add(ctx, rng.Int64(), strings.Repeat(word, size)+fmt.Sprint(i))
		}
		return insert.Flush(ctx)
	})
}

func TestAScrubLeavesNoCopyOfADeletedRowInSQLitesFiles(t *testing.T) {
	ctx := t.Context()
	path := filepath.Join(t.TempDir(), "db")
	db, err := sqldb.OpenSQLite(ctx, path)
	require.NoError(t, err)
	defer db.Close()
	copies := func() (count int) {
		for _, name := range []string{path, path + "-wal"} {
			data, err := os.ReadFile(name)
			require.NoError(t, err)
			count += len(regexp.MustCompile("Xyzzy").FindAllIndex(data, -1))
		}
		return count
	}
	rng := rand.New(rand.NewPCG(1, 2))
	require.NoError(t, db.Exec(ctx, `CREATE TABLE notes (id INTEGER PRIMARY KEY, text TEXT); CREATE INDEX by_text ON notes (text)`))
	require.NoError(t, addNotes(ctx, db, rng, 6000, "Xyzzy"))
	require.NoError(t, db.Exec(ctx, `DELETE FROM notes WHERE text LIKE 'Xyzzy%'`))

	require.NoError(t, db.Scrub(ctx, "another_table"))
	require.NotZero(t, copies(), "secure_delete and a checkpoint leave some")

	const writes = 20
	var writer sync.WaitGroup
	writer.Go(func() {
		for range writes {
			assert.NoError(t, addNotes(ctx, db, rng, 4, "public"))
		}
	})
	require.NoError(t, db.Scrub(ctx))
	writer.Wait()
	assert.Zero(t, copies())

	verdict, err := sqldb.Column[string](ctx, db.Reader, `PRAGMA integrity_check`)
	require.NoError(t, err)
	assert.Equal(t, []string{"ok"}, verdict)
	whole, err := sqldb.Column[int](ctx, db.Reader, `SELECT COUNT(*) FROM notes WHERE replace(text, 'public', '') NOT GLOB '*[^0-9]*'`)
	require.NoError(t, err)
	assert.Equal(t, []int{4500 + 4*writes}, whole)
}

func TestAScrubVacuumsItsDatabase(t *testing.T) {
	ctx := t.Context()
	db, err := sqldb.OpenPostgres(ctx, sqldbtest.URLs(t, 2), "test")
	require.NoError(t, err)
	defer db.Close()
	for _, one := range db.All() {
		_, err := one.Writer.ExecContext(ctx, `INSERT INTO restrictions (post_id, flags) VALUES ('p', 1); DELETE FROM restrictions`)
		require.NoError(t, err)
	}
	require.NoError(t, db.EachPartition(func(one *sqldb.DB) error { return one.Scrub(ctx) }))
	for _, one := range db.All() {
		vacuums, err := sqldb.Column[int](ctx, one.Reader, `SELECT pg_stat_get_vacuum_count('restrictions'::regclass)`)
		require.NoError(t, err)
		assert.Equal(t, []int{1}, vacuums)
	}
}
