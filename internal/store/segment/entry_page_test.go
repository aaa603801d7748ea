package segment

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzEntryPage(f *testing.F) {
	f.Add([]byte{5, 2, 0, 1, 0x80, 1, 4}, uint16(3))
	f.Fuzz(func(t *testing.T, data []byte, size uint16) {
		count := int(size) % (documentsPerPage + 1)
		entries, wantErr := decodeEntries(data, count)
		page, err := newEntryPage(data, count)
		require.Equal(t, wantErr, err)
		for i, e := range entries {
			require.Equal(t, e, page.at(uint32(i)))
			require.LessOrEqual(t, page.countBelow(e.key), count)
		}
	})
}
