package poststore

import (
	"hash/maphash"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/projection"
	"github.com/millrace/millrace/internal/store/sqldb"
)

func TestTheFilterGrowsWithItsContentsAndMissesNothing(t *testing.T) {
	const rounds, perRound, leastWords = 12, 500, 4
	ctx := t.Context()
	h := newHistory(t, 1, 0)
	db, err := sqldb.OpenSQLite(ctx, filepath.Join(t.TempDir(), "db"))
	require.NoError(t, err)
	defer db.Close()
	tracker := projection.NewTracker(db, h.log, 0)
	r, err := openRestrictions(ctx, db, tracker.Shared(), leastWords)
	require.NoError(t, err)
	idOf := func(n int) string { return "p" + strconv.Itoa(n) }
	check := func(r *Restrictions, deleted int) {
		for n := range deleted {
			require.NotZero(t, r.filter.suspects(maphash.String(r.filter.seed, idOf(n)))&Deleted, n)
		}
		const others = 10_000
		passed := 0
		for n := range others {
			if r.filter.suspects(maphash.String(r.filter.seed, idOf(-1-n)))&Deleted != 0 {
				passed++
			}
		}
		assert.Less(t, passed, others/25)
	}

	for round := range rounds {
		var batch eventlog.Batch
		for n := range perRound {
			batch.Add(Notice(eventlog.PostDeleted, idOf(round*perRound+n), false))
		}
		before := h.log.Head()
		require.NoError(t, h.sequencer.WriteBatch(ctx, &batch))
		f, err := h.log.After(ctx, before)
		require.NoError(t, err)
		// The frame comes while the filter is being built, or is pending by then. All earlier ones are only stored.
		built := make(chan error)
		go func() { built <- r.rebuildFilter(ctx) }()
		r.observe(f, func(*eventlog.Event) {})
		require.NoError(t, <-built)
		require.NoError(t, r.rebuildFilter(ctx))
		check(r, (round+1)*perRound)
		require.NoError(t, db.Transact(ctx, func(tx sqldb.Tx) error {
			changes := changeSet{}
			for e := range eventlog.Events(f) {
				changes.add(e)
			}
			return saveRestrictions(ctx, tx, changes)
		}))
		tracker.Advance(projection.Progress{Shared: f.End()})
	}
	reopened, err := openRestrictions(ctx, db, tracker.Shared(), leastWords)
	require.NoError(t, err)
	check(reopened, rounds*perRound)
}
