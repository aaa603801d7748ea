package cluster

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// FuzzPieces puts any bytes between the pieces of a message.
func FuzzPieces(f *testing.F) {
	f.Add(append(startPiece(nil, "other", 0, 0), "whole"...))
	f.Add(append(startPiece(nil, "other", 0, 1), "half"...))
	f.Add(append(startPiece(nil, "other", 3, 0), "late"...))
	f.Fuzz(func(t *testing.T, stray []byte) {
		// The sender's id is longer than the stray piece, which so cannot pass for one of its own.
		sender := string(slices.Repeat([]byte("s"), len(stray)+1))
		var got []string
		handle := func(from string, data []byte) {
			if from == sender {
				got = append(got, string(data))
			}
		}
		underWay := partials{}
		require.NoError(t, underWay.add(append(startPiece(nil, sender, 0, 1), "first "...), handle))
		_ = underWay.add(stray, handle)
		require.NoError(t, underWay.add(append(startPiece(nil, sender, 1, 0), "second"...), handle))
		require.Equal(t, []string{"first second"}, got)
	})
}
