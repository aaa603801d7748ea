package segment

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/store/sqldb"
)

func FuzzListing(f *testing.F) {
	f.Add(int64(3), listing{1: {born: 1, directoryID: 2}, 9: {born: 3, directoryID: 10, markSum: 300}}.encode())
	f.Add(int64(0), []byte{})
	f.Fuzz(func(t *testing.T, serial int64, data []byte) {
		ix := &Index{Config: Config{DB: new(sqldb.DB)}}
		// The second has a valid checksum, which lets the fuzzer reach the entries.
		for _, row := range [][]byte{data, ix.seal(serial, 0, data)} {
			read, err := ix.decodeListing(serial, row)
			if err != nil {
				continue
			}
			again, err := ix.decodeListing(serial, ix.seal(serial, 0, read.encode()))
			require.NoError(t, err)
			require.Equal(t, read, again)
		}
	})
}
