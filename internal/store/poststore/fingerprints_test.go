package poststore

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzFingerprintRow(f *testing.F) {
	f.Add(int64(9), make([]byte, 2*fingerprintBytes), []byte{1, 0, 3})
	f.Fuzz(func(t *testing.T, total int64, packed, gaps []byte) {
		require.Len(t, appendNumbered(nil, total, packed, gaps), len(packed)/fingerprintBytes)
	})
}
