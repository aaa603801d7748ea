package segment

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/store/sqldb"
)

func TestAnIndexWithAPrefixKeepsToItsOwnTables(t *testing.T) {
	db := openSQLite(t)
	f := newFixture(t, db, 1)
	f.Prefix = "reaction_"
	for range 2 * mergeWidth {
		f.add(20)
	}
	f.remove(func(d plainDocument) bool { return len(d.id) == 3 })
	f.mergeAll()
	require.NoError(t, f.PurgeDeleted(t.Context(), false))

	snapshot, err := f.Snapshot(t.Context())
	require.NoError(t, err)
	hits, err := snapshot.Lookup(t.Context(), []byte("all"), f.made)
	require.NoError(t, err)
	documents, err := snapshot.Documents(t.Context(), hits)
	require.NoError(t, err)
	assert.Len(t, documents, len(f.plain))

	others, err := sqldb.Column[int](t.Context(), db, `SELECT serial FROM segment_serial
		UNION ALL SELECT COUNT(*) FROM segments UNION ALL SELECT COUNT(*) FROM segment_marks
		UNION ALL SELECT COUNT(*) FROM segment_pages UNION ALL SELECT COUNT(*) FROM segment_blocks`)
	require.NoError(t, err)
	assert.Equal(t, []int{0, 0, 0, 0, 0}, others)
}
