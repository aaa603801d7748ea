package sqldb_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/store/sqldb"
)

func TestASnapshotMissesLaterWritesAndPutsOffAScrub(t *testing.T) {
	ctx := t.Context()
	path := filepath.Join(t.TempDir(), "db")
	db, err := sqldb.OpenSQLite(ctx, path)
	require.NoError(t, err)
	defer db.Close()
	require.NoError(t, db.TieTo(ctx, "written before"))
	snapshot, err := db.Snapshot(ctx)
	require.NoError(t, err)
	defer snapshot.Close(ctx)
	require.NoError(t, db.TieTo(ctx, "written later"))
	require.NoError(t, db.Scrub(ctx))

	var pages []byte
	require.NoError(t, snapshot.Pages(ctx, func(page []byte) error {
		pages = append(pages, page...)
		return nil
	}))
	assert.Contains(t, string(pages), "written before")
	assert.NotContains(t, string(pages), "written later")

	snapshot.Close(ctx)
	ahead, err := os.ReadFile(path + "-wal")
	require.NoError(t, err)
	assert.Empty(t, ahead)
}
