package segment

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/store/sqldb"
)

// The merge is large enough to take two transactions, and the disk fills in the first and then in the second.
func TestAMergeOnAFullDiskLosesNothing(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	f := newFixture(t, openSQLite(t), 1)
	const wordBytes, pageBytes = 60, 4096
	for range mergeWidth {
		words := make([]string, 3*longTurnBytes/2/mergeWidth/wordBytes)
		for i := range words {
			words[i] = fmt.Sprintf("%x%0*d", f.rng.Uint64(), wordBytes-16, 0)
		}
		f.add(2, words...)
	}
	f.remove(func(d plainDocument) bool { return d.id == "#1" })
	f.noteAdded(documentsPerBuilder) // as in bulk, so that the merge takes long turns
	used := f.numbers(`PRAGMA page_count`)[0]
	leaveRoom := func(bytes int64) {
		_, err := f.DB.Writer.ExecContext(ctx, fmt.Sprint(`PRAGMA max_page_count = `, used+bytes/pageBytes))
		require.NoError(t, err)
	}
	inState := func(state int) int { return len(f.numbers(`SELECT id FROM @segments WHERE state = $1`, state)) }

	for givenUp, room := range []int64{longTurnBytes / 8, longTurnBytes * 11 / 8} {
		leaveRoom(room)
		err := f.MergeAll(ctx)
		require.True(t, sqldb.IsDiskFull(err), "%v", err)
		assert.Equal(t, mergeWidth, inState(live))
		assert.Equal(t, givenUp, inState(retired))
		require.NoError(t, f.DeleteRetired(ctx))
		require.NoError(t, f.readAll())
	}
	leaveRoom(1 << 30)
	f.mergeAll()
	assert.Equal(t, 1, inState(live))
	f.reopen()
	require.NoError(t, f.readAll())
}
