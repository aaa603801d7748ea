package match

import (
	"slices"

	"github.com/millrace/millrace/internal/clause"
	"github.com/millrace/millrace/internal/words"
)

// places says where each term stands in the current post. It is built only
// when a phrase needs it: in a long post, or for proximity.
type places struct {
	built bool
	// keys holds id<<32|index, sorted. indexes and distances run beside it;
	// a distance is an index with each gap counted at its full width.
	keys               []uint64
	indexes, distances []int

	byIndex, runs []int
}

func (p *places) reset() { p.built = false }

func (p *places) build(sequence []termID, terms []words.Term) {
	if p.built {
		return
	}
	p.built, p.keys, p.indexes, p.distances, p.byIndex = true, p.keys[:0], p.indexes[:0], p.distances[:0], p.byIndex[:0]
	distance := 0
	for i, id := range sequence {
		if id &^= joinedTerm; id != 0 {
			p.keys = append(p.keys, uint64(id)<<32|uint64(i))
		}
		p.byIndex = append(p.byIndex, distance)
		if distance++; terms[i] == words.Gap {
			distance += clause.GapWidth
		}
	}
	slices.Sort(p.keys)
	for _, key := range p.keys {
		p.indexes = append(p.indexes, int(uint32(key)))
		p.distances = append(p.distances, p.byIndex[uint32(key)])
	}
}

func (p *places) of(id termID) (indexes, distances []int) {
	start, _ := slices.BinarySearch(p.keys, uint64(id)<<32)
	end, _ := slices.BinarySearch(p.keys, uint64(id+1)<<32)
	return p.indexes[start:end], p.distances[start:end]
}
