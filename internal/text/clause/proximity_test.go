package clause

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// nearByTrial tries every way to give the phrase's words distinct places in the text.
func nearByTrial(phrase, text, places []int, slop int) bool {
	if len(places) == len(phrase) {
		shifts := slices.Clone(places)
		for i := range shifts {
			shifts[i] -= i
		}
		return slices.Max(shifts)-slices.Min(shifts) <= slop
	}
	for place, word := range text {
		if word == phrase[len(places)] && !slices.Contains(places, place) && nearByTrial(phrase, text, append(places, place), slop) {
			return true
		}
	}
	return false
}

func TestNearEqualsTryingEveryPlacement(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	draw := func(n int) (words []int) {
		for range n {
			words = append(words, rng.IntN(4))
		}
		return words
	}
	for range 20_000 {
		phrase := draw(2 + rng.IntN(3))
		text := draw(rng.IntN(12))
		slop := rng.IntN(6)
		units := AppendUnits(nil, phrase, func(int) bool { return false })
		complete := true
		for i := range units {
			for place, word := range text {
				if word == phrase[i] {
					units[i].Places = append(units[i].Places, place)
				}
			}
			complete = complete && len(units[i].Places) > 0
		}
		held := false
		if complete {
			held, _ = Near(units, slop)
		}
		require.Equal(t, nearByTrial(phrase, text, nil, slop), held, "%v~%d in %v", phrase, slop, text)
	}
}
