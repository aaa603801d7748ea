package fanout

import (
	"testing"

	"github.com/klauspost/compress/s2"
	"github.com/stretchr/testify/require"
)

func FuzzBitmap(f *testing.F) {
	f.Add(s2.Encode(nil, make([]byte, len(queueBitmap{}))))
	f.Fuzz(func(t *testing.T, data []byte) {
		if read := decodeBitmap(data); read != nil {
			require.Equal(t, read, decodeBitmap(s2.Encode(nil, read[:])))
		}
	})
}
