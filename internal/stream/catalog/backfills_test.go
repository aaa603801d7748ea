package catalog

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/store/sqldb"
	"github.com/millrace/millrace/internal/stream"
)

// A worker whose batch got no answer writes that step again as a pause, and a new sequencer takes it.
func TestAStepThatIsLoggedAgainDoesNotMoveABackfillBack(t *testing.T) {
	ctx := t.Context()
	db, err := sqldb.OpenSQLite(ctx, filepath.Join(t.TempDir(), "test.db"))
	require.NoError(t, err)
	defer db.Close()
	_, err = db.Writer.ExecContext(ctx,
		`INSERT INTO backfills (id, stream_id, since_key, until_key, payer, through_key) VALUES (7, 1, 10, 100, '', 10)`)
	require.NoError(t, err)

	batch := stream.BackfillProgress{Step: 1, Through: 50, Posts: 500}
	pause := stream.BackfillProgress{Step: 1, Through: 10, Paused: "cluster_unavailable"}
	for _, progress := range []stream.BackfillProgress{batch, pause} {
		b := stream.Backfill{ID: 7, Stream: 1, BackfillProgress: progress}
		require.NoError(t, db.Transact(ctx, func(tx sqldb.Tx) error { return advanceBackfill(ctx, tx, b.ProgressEvent(0)) }))
	}
	current, err := New(db).CurrentBackfills(ctx)
	require.NoError(t, err)
	require.Len(t, current, 1)
	assert.Equal(t, batch, current[0].BackfillProgress)
}
