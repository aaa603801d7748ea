package segment

import (
	"math"
	"slices"
)

const (
	// dropped stands for a document that a merge's output does not have.
	dropped = math.MaxUint32

	stretchDocuments = 128
)

// renumbering gives each document of a merge's input its number in the output. Inputs mostly follow each other in
// time, so one offset mostly serves a whole stretch, and the table fits in the processor's cache.
type renumbering struct {
	// count is how many documents have been numbered.
	count     int
	stretches []stretch
	// open has the numbers of the stretch that is being filled.
	open []uint32
}

type stretch struct {
	offset uint32
	// numbers is nil unless the stretch has lost a document, or has another input's among its own.
	numbers *[stretchDocuments]uint32
}

// add numbers the next document. The numbers must rise, but for dropped.
func (r *renumbering) add(number uint32) {
	r.count++
	r.open = append(r.open, number)
	if len(r.open) == stretchDocuments {
		r.closeStretch()
	}
}

// dropUpTo drops the next documents, until count have been numbered.
func (r *renumbering) dropUpTo(count int) {
	for r.count < count {
		r.add(dropped)
	}
}

// closeStretch must follow the last document too.
func (r *renumbering) closeStretch() {
	if len(r.open) == 0 {
		return
	}
	first, last := r.open[0], r.open[len(r.open)-1]
	s := stretch{offset: first - uint32(len(r.stretches)*stretchDocuments)}
	if slices.Contains(r.open, dropped) || int(last-first) != len(r.open)-1 {
		s.numbers = new([stretchDocuments]uint32)
		copy(s.numbers[:], r.open)
	}
	r.stretches = append(r.stretches, s)
	r.open = r.open[:0]
}

// apply turns an input's documents into the output's, in place.
func (r *renumbering) apply(documents []uint32) []uint32 {
	kept := documents[:0]
	for _, document := range documents {
		s := &r.stretches[document/stretchDocuments]
		if s.numbers == nil {
			kept = append(kept, document+s.offset)
		} else if number := s.numbers[document%stretchDocuments]; number != dropped {
			kept = append(kept, number)
		}
	}
	return kept
}
