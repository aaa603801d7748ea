package swar_test

import (
	"encoding/binary"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/base/swar"
)

func TestMarksEqualTestingEachByte(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 20_000 {
		x := rng.Uint64()
		least := byte(rng.IntN(128))
		most := byte(rng.IntN(128))
		c := byte(x >> (8 * rng.IntN(8)))
		var between, equal uint64
		for shift := 0; shift < 64; shift += 8 {
			if b := byte(x >> shift); least <= b && b <= most {
				between |= 0x80 << shift
			}
			if byte(x>>shift) == c {
				equal |= 0x80 << shift
			}
		}
		require.Equal(t, between, swar.Between(x, least, most))
		require.Equal(t, equal, swar.Equal(x, c))
	}
}

func TestLoadPadsWithZeros(t *testing.T) {
	const text = "abcdefghijklmnopq"
	for end := range len(text) + 1 {
		for i := range end + 1 {
			var want [8]byte
			copy(want[:], text[i:end])
			require.Equal(t, binary.LittleEndian.Uint64(want[:]), swar.Load(text[:end], i))
		}
	}
}
