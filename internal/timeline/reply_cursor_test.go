package timeline

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/eventlog"
)

func FuzzReplyCursor(f *testing.F) {
	f.Add((&ReplyCursor{Order: Top, Started: true, Best: []eventlog.SortKey{9, 3}, Taken: 1, Past: 4}).Append(nil))
	f.Add([]byte{byte(Newest)})
	f.Fuzz(func(t *testing.T, data []byte) {
		read, ok := ParseReplyCursor(data)
		if !ok {
			return
		}
		again, ok := ParseReplyCursor(read.Append(nil))
		require.True(t, ok)
		require.Equal(t, read, again)
		require.LessOrEqual(t, read.Taken, len(read.Best))
	})
}
