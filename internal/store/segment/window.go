package segment

import (
	"math/bits"
	"slices"
	"sync"
)

// window is a bitmap of a run of a segment's documents.
type window struct {
	// base is the document of the first bit, and a multiple of 64.
	base  uint32
	words []uint64
}

var spareWindows = sync.Pool{New: func() any { return new(window) }}

// newWindow returns an empty set with room for the documents from lo up to hi.
func newWindow(lo, hi uint32) *window {
	w := spareWindows.Get().(*window)
	w.base = lo &^ 63
	size := int(hi-w.base+63) / 64
	w.words = slices.Grow(w.words[:0], size)[:size]
	clear(w.words)
	return w
}

func (w *window) release() { spareWindows.Put(w) }

func (w *window) bounds() (lo, hi uint32) { return w.base, w.base + uint32(64*len(w.words)) }

func (w *window) emptyCopy() *window { return newWindow(w.bounds()) }

// fill adds the documents that the window was made for.
func (w *window) fill(lo, hi uint32) {
	for i := range w.words {
		w.words[i] = ^uint64(0)
	}
	w.words[0] <<= lo % 64
	w.words[len(w.words)-1] &= ^uint64(0) >> (-hi % 64)
}

func (w *window) isEmpty() bool { return allZero(w.words) }

// hasAny may also be true for a document within 64 of the range.
func (w *window) hasAny(lo, hi uint32) bool {
	return !allZero(w.words[(lo-w.base)/64 : (hi-w.base+63)/64])
}

func allZero(words []uint64) bool {
	for _, word := range words {
		if word != 0 {
			return false
		}
	}
	return true
}

// addSorted adds those of the documents that fall in the window.
func (w *window) addSorted(documents []uint32) {
	lo, hi := w.bounds()
	first, _ := slices.BinarySearch(documents, lo)
	// A word is put together in a register, as each of its bits would otherwise wait for the one before to be stored.
	var at uint32
	var word uint64
	for _, document := range documents[first:] {
		if document >= hi {
			break
		}
		if next := (document - lo) / 64; next != at {
			w.words[at] |= word
			at, word = next, 0
		}
		word |= 1 << (document % 64)
	}
	w.words[at] |= word
}

func (w *window) add(other *window) {
	for i, word := range other.words[:len(w.words)] {
		w.words[i] |= word
	}
}

// addOverlap adds those of another window's documents that fall in this one.
func (w *window) addOverlap(other *window) {
	lo, hi := w.bounds()
	otherLo, otherHi := other.bounds()
	for at := max(lo, otherLo); at < min(hi, otherHi); at += 64 {
		w.words[(at-lo)/64] |= other.words[(at-otherLo)/64]
	}
}

func (w *window) keep(other *window) {
	for i, word := range other.words[:len(w.words)] {
		w.words[i] &= word
	}
}

func (w *window) remove(other *window) {
	for i, word := range other.words[:len(w.words)] {
		w.words[i] &^= word
	}
}

func (w *window) keepMarked(marked *documentSet) {
	for i := range w.words {
		w.words[i] &= marked.word(int(w.base/64) + i)
	}
}

// appendExcept appends the window's documents, in order, less those in a set.
func (w *window) appendExcept(dst []uint32, except *documentSet) []uint32 {
	for i, word := range w.words {
		if word == 0 {
			continue
		}
		for word &^= except.word(int(w.base/64) + i); word != 0; word &= word - 1 {
			dst = append(dst, w.base+uint32(64*i+bits.TrailingZeros64(word)))
		}
	}
	return dst
}
