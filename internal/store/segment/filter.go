package segment

import (
	"encoding/binary"
	"math/bits"
	"unsafe"

	"github.com/cespare/xxhash/v2"

	"github.com/millrace/millrace/internal/base/prefetch"
)

const (
	// A term sets one bit in each of the eight words of one cache line.
	filterLineBytes = 64
	// termsPerLine gives a term 16 bits, at which one absent term in a thousand passes.
	termsPerLine = 32
)

// FirstFilteredKind is the lowest first byte of the terms that filters hold. A filter pays for terms that are looked up
// often and mostly in vain, such as ids. It would triple in size for words, which nearly every segment has.
const FirstFilteredKind = 64

// filter is a blocked Bloom filter of a segment's terms.
type filter []byte

func newFilter(terms int) filter { return make(filter, (terms/termsPerLine+1)*filterLineBytes) }

// termHash is what a filter needs of a term. It is part of the stored format.
type termHash struct {
	line, bits uint64
	// unfiltered is 1 for a term that passes every filter.
	unfiltered uint64
}

// hashTerm leaves a term's first byte, which is its kind, out of the choice of a line. Asking several things about one
// id then costs one cache miss.
func hashTerm(term []byte) termHash {
	const spread = 0x9E3779B97F4A7C15
	if term[0] < FirstFilteredKind {
		return termHash{unfiltered: 1}
	}
	line := xxhash.Sum64(term[1:])
	mixed := (line + uint64(term[0])) * spread
	return termHash{line: line, bits: (mixed ^ mixed>>32) * spread >> 16}
}

func (f filter) lineOf(h termHash) *[filterLineBytes]byte {
	line, _ := bits.Mul64(h.line, uint64(len(f)/filterLineBytes))
	return (*[filterLineBytes]byte)(f[line*filterLineBytes:])
}

func (f filter) prefetch(h termHash) { prefetch.Memory(unsafe.Pointer(f.lineOf(h)), 1) }

func (f filter) add(h termHash) {
	line := f.lineOf(h)
	for at, bits := 0, h.bits; at < filterLineBytes; at, bits = at+8, bits>>6 {
		binary.LittleEndian.PutUint64(line[at:], binary.LittleEndian.Uint64(line[at:])|1<<(bits&63))
	}
}

// mayHave does not branch on what it reads, so that the cache misses of several filters overlap.
func (f filter) mayHave(h termHash) bool {
	line := f.lineOf(h)
	set := binary.LittleEndian.Uint64(line[0:]) >> (h.bits & 63)
	set &= binary.LittleEndian.Uint64(line[8:]) >> (h.bits >> 6 & 63)
	set &= binary.LittleEndian.Uint64(line[16:]) >> (h.bits >> 12 & 63)
	set &= binary.LittleEndian.Uint64(line[24:]) >> (h.bits >> 18 & 63)
	set &= binary.LittleEndian.Uint64(line[32:]) >> (h.bits >> 24 & 63)
	set &= binary.LittleEndian.Uint64(line[40:]) >> (h.bits >> 30 & 63)
	set &= binary.LittleEndian.Uint64(line[48:]) >> (h.bits >> 36 & 63)
	set &= binary.LittleEndian.Uint64(line[56:]) >> (h.bits >> 42 & 63)
	return (set|h.unfiltered)&1 != 0
}
