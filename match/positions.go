package match

import (
	"slices"

	"github.com/millrace/millrace/internal/text/clause"
	"github.com/millrace/millrace/internal/text/words"
)

// positions says where each term stands in the current post. It is built only
// when a phrase needs it: in a long post, or for proximity.
type positions struct {
	built bool
	// keys holds id<<32|index, sorted. indexes and distances run beside it;
	// a distance is an index with each gap counted at its full width.
	keys               []uint64
	indexes, distances []int

	// byIndex has the distance of each index.
	byIndex []int
	// bitmaps mark the indexes of each of mapped.
	mapped  []termID
	bitmaps []bitmap

	runs   []int
	starts bitmap
}

func (p *positions) reset() { p.built = false }

func (p *positions) build(sequence []termID, terms []words.Term) {
	if p.built {
		return
	}
	p.built = true
	p.keys = p.keys[:0]
	p.indexes = p.indexes[:0]
	p.distances = p.distances[:0]
	p.byIndex = p.byIndex[:0]
	p.mapped = p.mapped[:0]
	distance := 0
	for i, id := range sequence {
		id &^= joinedTerm
		if id != 0 {
			p.keys = append(p.keys, uint64(id)<<32|uint64(i))
		}
		p.byIndex = append(p.byIndex, distance)
		distance++
		if terms[i] == words.Gap {
			distance += clause.GapWidth
		}
	}
	slices.Sort(p.keys)
	for _, key := range p.keys {
		p.indexes = append(p.indexes, int(uint32(key)))
		p.distances = append(p.distances, p.byIndex[uint32(key)])
	}
}

// bitmapOf marks the indexes whose term fits want. It ends in a spare word.
func (p *positions) bitmapOf(want termID, sequence []termID) bitmap {
	n := slices.Index(p.mapped, want)
	if n >= 0 {
		return p.bitmaps[n]
	}
	n = len(p.mapped)
	p.mapped = append(p.mapped, want)
	if n == len(p.bitmaps) {
		p.bitmaps = append(p.bitmaps, nil)
	}
	size := len(sequence)/64 + 2
	p.bitmaps[n] = slices.Grow(p.bitmaps[n][:0], size)[:size]
	clear(p.bitmaps[n])
	indexes, _ := p.of(want &^ joinedTerm)
	for _, i := range indexes {
		if fits(sequence[i], want) {
			p.bitmaps[n].set(uint32(i))
		}
	}
	return p.bitmaps[n]
}

func (p *positions) of(id termID) (indexes, distances []int) {
	start, _ := slices.BinarySearch(p.keys, uint64(id)<<32)
	end, _ := slices.BinarySearch(p.keys, uint64(id+1)<<32)
	return p.indexes[start:end], p.distances[start:end]
}
