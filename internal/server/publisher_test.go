package server

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzMessage(f *testing.F) {
	f.Add(message{partition: 1, session: "s", greeter: "g", isFirst: true, report: []byte{1}, fanout: []byte{2}}.encode())
	f.Fuzz(func(t *testing.T, data []byte) {
		if read, err := decodeMessage(data); err == nil {
			again, err := decodeMessage(read.encode())
			require.NoError(t, err)
			require.Equal(t, read.encode(), again.encode())
		}
	})
}
