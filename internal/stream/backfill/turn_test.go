package backfill

import (
	"context"
	"log/slog"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/projection"
	"github.com/millrace/millrace/internal/store/sqldb"
	"github.com/millrace/millrace/internal/stream"
)

// The worker has no catalog and no posts, so a turn that reads anything panics.
func TestATurnReadsNothingUntilEveryPartitionHasReachedItsRequest(t *testing.T) {
	quiet := slog.New(slog.DiscardHandler)
	nats, err := eventlog.StartUnsynced(t.TempDir(), quiet)
	require.NoError(t, err)
	defer nats.Close()
	log, err := eventlog.Open(t.Context(), nats.Broker, eventlog.Checkpoint{}, time.Now, quiet)
	require.NoError(t, err)
	db, err := sqldb.OpenSQLite(t.Context(), filepath.Join(t.TempDir(), "test.db"))
	require.NoError(t, err)
	defer db.Close()
	stored := log.Head()
	w := &Worker{Stage: projection.NewTracker(db, log, stored).Shared()}

	impatient, cancel := context.WithCancel(t.Context())
	cancel()
	err = (&turn{Worker: w, backfill: stream.Backfill{ID: stored + 1}}).run(impatient, nil)
	var refusal *fault.Error
	require.ErrorAs(t, err, &refusal)
	require.Equal(t, "store_behind", refusal.Code)
}
