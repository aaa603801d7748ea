package match

import (
	"math/bits"
	"unsafe"

	"github.com/millrace/millrace/internal/base/hugepage"
	"github.com/millrace/millrace/internal/base/prefetch"
)

// ref locates a block in the arena: a page and an offset. It is a multiple of
// blockAlign, and zero is no block.
type ref uint32

const (
	pageBits     = 20
	pageWords    = 1 << pageBits
	maxPages     = 1 << (32 - pageBits)
	blockAlign   = 4
	maxSlabPages = 4
	// A block above this size has a page to itself.
	largeWords = pageWords / 8
	// Retired blocks are reclaimed once they add up to this many words.
	reclaimWords = 1 << 16
)

type block struct {
	at   ref
	size uint32
}

// arena allocates blocks of 32-bit words. Matchers may only read and prefetch.
type arena struct {
	pages [maxPages][]uint32
	grace grace

	used         uint32 // pages numbered so far
	next, end    ref    // the unused part of the newest shared page
	slab         []uint32
	free         map[uint32][]ref
	freePages    []uint32
	retired      []block
	retiredWords uint32
}

// at returns the words from r to the end of its page.
func (a *arena) at(r ref) []uint32 { return a.pages[r>>pageBits][r&(pageWords-1):] }

// prefetch starts loading the first words of a block.
func (a *arena) prefetch(r ref, words uint32) {
	prefetch.Memory(unsafe.Pointer(&a.pages[r>>pageBits][r&(pageWords-1)]), 4*uintptr(words))
}

// blockSize rounds up to one of a few sizes, wasting at most a quarter, so that freed blocks can be reused.
func blockSize(words uint32) uint32 {
	step := max(blockAlign, uint32(1)<<bits.Len32(words)/8)
	return (words + step - 1) &^ (step - 1)
}

// alloc returns a block of blockSize(words) words, whose contents are arbitrary.
func (a *arena) alloc(words uint32) (ref, []uint32) {
	size := blockSize(words)
	var r ref
	switch free := a.free[size]; {
	case size > largeWords:
		r = a.newPage(make([]uint32, size))
	case len(free) > 0:
		r = free[len(free)-1]
		a.free[size] = free[:len(free)-1]
	default:
		if uint32(a.end-a.next) < size {
			a.next = a.newPage(a.sharedPage())
			a.end = a.next + pageWords - blockAlign
		}
		r = a.next
		a.next += ref(size)
	}
	return r, a.at(r)[:size]
}

// sharedPage cuts a page from a slab. Slabs grow with the arena, so that few huge pages are lost at their ends.
func (a *arena) sharedPage() []uint32 {
	if len(a.slab) == 0 {
		if a.used == 0 {
			a.slab = make([]uint32, pageWords) // a small index touches little of it
		} else {
			a.slab = hugepage.Make[uint32](pageWords * int(min(1+a.used/2, maxSlabPages)))
		}
	}
	page := a.slab[:pageWords]
	a.slab = a.slab[pageWords:]
	return page
}

func (a *arena) newPage(words []uint32) ref {
	var page uint32
	if n := len(a.freePages); n > 0 {
		page = a.freePages[n-1]
		a.freePages = a.freePages[:n-1]
	} else {
		a.used++ // page zero stays empty
		page = a.used
		if page == maxPages {
			panic("match: the index has outgrown its 16 GiB of address space")
		}
	}
	a.pages[page] = words
	return ref(page << pageBits)
}

// retire gives up a block that new matches can no longer reach. words is as given to alloc.
func (a *arena) retire(r ref, words uint32) {
	a.retired = append(a.retired, block{r, blockSize(words)})
	a.retiredWords += words
}

// reclaim makes retired blocks available again, once there are enough to be worth the wait.
func (a *arena) reclaim() {
	if a.retiredWords < reclaimWords {
		return
	}
	a.grace.wait()
	for _, b := range a.retired {
		if b.size > largeWords {
			a.pages[b.at>>pageBits] = nil
			a.freePages = append(a.freePages, uint32(b.at>>pageBits))
		} else {
			a.free[b.size] = append(a.free[b.size], b.at)
		}
	}
	a.retired = a.retired[:0]
	a.retiredWords = 0
}
