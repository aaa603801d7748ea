package e2e_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/store/sqldb"
)

func TestAnAccountThatPostsAsItsHidingIsDroppedStaysHidden(t *testing.T) {
	t.Parallel()
	spread, db := onDatabases(t, 2)
	s := start(t, allowLoopback, spread)
	ctx := t.Context()
	s.sendThrough("none", skyFrame(1, "back", skyAccount("takendown")))
	s.skew.Add(int64(25 * day))
	s.eventually(func() bool { return !logHolds(s, "did:plc:back") })
	// Nothing is dropped while purges are behind, and the lock below would hold them up.
	s.eventually(func() bool {
		return slices.Min(column[int64](s, `SELECT archive_ms FROM purges`)) > time.Now().Add(20*day).UnixMilli()
	})

	// Whether a hidden user has a profile is the last that is asked before the drop, after the log and the store.
	lock, err := db.Writer.BeginTx(ctx, nil)
	require.NoError(t, err)
	defer lock.Rollback() //nolint:errcheck // it has ended already, unless the test fails
	_, err = lock.ExecContext(ctx, `LOCK TABLE profiles`)
	require.NoError(t, err)
	s.skew.Add(int64(4 * day))
	s.eventually(func() bool {
		// A purge may be waiting too.
		waiting, err := sqldb.Column[int](ctx, db, `SELECT 1 FROM pg_locks JOIN pg_stat_activity USING (pid)
			WHERE relation = 'profiles'::regclass AND NOT granted AND query LIKE '%FROM profiles%'`)
		require.NoError(t, err)
		if len(waiting) == 0 {
			s.skew.Add(int64(2 * time.Hour))
		}
		return len(waiting) > 0
	})
	require.Equal(t, 1, s.ingestAs("", skyPost(2, "back", "1", "otter")).Accepted)
	require.NoError(t, lock.Rollback())

	// Once a later hiding has been dropped, so would this one have been.
	s.sendThrough("none", skyFrame(3, "quiet", skyAccount("takendown")))
	s.skew.Add(int64(30 * day))
	s.eventually(func() bool {
		s.skew.Add(int64(2 * time.Hour))
		return len(column[string](s, `SELECT post_id FROM restrictions WHERE post_id LIKE '%quiet'`)) == 0
	})
	s.getPost(skyURI("back", "1")).refused(404, "post_hidden")
	copies, err := sqldb.ColumnOfAll[int](ctx, db, `SELECT 1 FROM restrictions`)
	require.NoError(t, err)
	assert.Len(t, copies, 2)
}
