package sqldb_test

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/store/sqldb"
)

func TestAFileAtRestGivesItsFreePagesBack(t *testing.T) {
	ctx := t.Context()
	path := filepath.Join(t.TempDir(), "db")
	db, err := sqldb.OpenSQLite(ctx, path)
	require.NoError(t, err)
	defer db.Close()
	require.NoError(t, db.Exec(ctx, `CREATE TABLE notes (id INTEGER PRIMARY KEY, text TEXT);
		INSERT INTO notes VALUES (-1, zeroblob(24 << 20))`))
	// These lie at the end of the file, and must move.
	require.NoError(t, addNotes(ctx, db, rand.New(rand.NewPCG(1, 2)), 3000, "public"))
	require.NoError(t, db.Exec(ctx, `DELETE FROM notes WHERE id = -1`))
	require.NoError(t, db.Scrub(ctx))
	size := func() int64 {
		info, err := os.Stat(path)
		require.NoError(t, err)
		return info.Size()
	}
	before := size()

	used, err := db.Shrink(ctx, 0)
	require.NoError(t, err)
	assert.Equal(t, before, size(), "it has just grown, and would soon use them")
	_, err = db.Shrink(ctx, used)
	require.NoError(t, err)
	assert.Less(t, size(), before/2)

	verdict, err := sqldb.Column[string](ctx, db.Reader, `PRAGMA integrity_check`)
	require.NoError(t, err)
	assert.Equal(t, []string{"ok"}, verdict)
	count, err := sqldb.Column[int](ctx, db.Reader, `SELECT COUNT(*) FROM notes`)
	require.NoError(t, err)
	assert.Equal(t, []int{3000}, count)
}
