package segment

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestRenumberingEqualsAPlainList(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, unevenEvery := range []int{2, 300, 1 << 30} {
		var r renumbering
		var documents, want []uint32
		number := uint32(7)
		for document := range uint32(10*stretchDocuments + 5) {
			documents = append(documents, document)
			if rng.IntN(unevenEvery) == 0 {
				r.add(dropped)
				continue
			}
			if rng.IntN(unevenEvery) == 0 {
				number += 3 // those of another input
			}
			r.add(number)
			want = append(want, number)
			number++
		}
		r.closeStretch()
		require.Equal(t, want, r.apply(documents))
	}
}
