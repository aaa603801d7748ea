package match

import (
	"math/bits"
	"unsafe"

	"github.com/millrace/millrace/internal/base/prefetch"
)

// entry files a branch under a term: two more terms that the post must have, and the branch.
type entry [3]uint32

const entryWords = uint32(len(entry{}))

func (e entry) branch() ref { return ref(e[2]) }

// postingList locates a term's entries, and counts them. The count is here and not in the
// block, so that a matcher can prefetch the whole block without reading any of it.
type postingList uint64

func newList(at ref, count uint32) postingList { return postingList(at) | postingList(count)<<32 }

func (l postingList) at() ref       { return ref(l) }
func (l postingList) count() uint32 { return uint32(l >> 32) }

// listWords returns the size of the block for so many entries. It grows by a half and a third in turn.
func listWords(count uint32) uint32 {
	step := max(1, uint32(1)<<bits.Len32(count)/4)
	return blockSize(entryWords * ((count + step - 1) &^ (step - 1)))
}

// entries returns a list's entries, as words.
func (a *arena) entries(l postingList) []uint32 { return a.at(l.at())[:l.count()*entryWords] }

// prefetchList starts loading the start of a list. The hardware prefetcher takes over in a longer one.
func (a *arena) prefetchList(l postingList) {
	if l != 0 {
		a.prefetch(l.at(), min(l.count()*entryWords, 256))
	}
}

// prefetchEnd starts loading the memory where addEntry will write.
func (a *arena) prefetchEnd(l postingList) {
	if l != 0 {
		prefetch.Memory(unsafe.Pointer(&a.entries(l)[(l.count()-1)*entryWords]), uintptr(8*entryWords))
	}
}

// addEntry appends an entry to a term's list.
func (a *arena) addEntry(s *slot, e entry) {
	l := s.entries()
	at := l.at()
	count := l.count()
	if listWords(count+1) > listWords(count) {
		at = a.moveList(l, a.entries(l), count+1)
	}
	*(*entry)(a.at(at)[count*entryWords:]) = e
	s.list.Store(uint64(newList(at, count+1)))
}

// removeEntries removes the entries of a term for which drop is true, using kept as scratch space.
func (a *arena) removeEntries(s *slot, kept *[]uint32, drop func(entry) bool) {
	l := s.entries()
	if l == 0 {
		return
	}
	*kept = (*kept)[:0]
	for rest := a.entries(l); len(rest) > 0; rest = rest[entryWords:] {
		if !drop(entry(rest)) {
			*kept = append(*kept, rest[0], rest[1], rest[2])
		}
	}
	if count := uint32(len(*kept)) / entryWords; count < l.count() {
		s.list.Store(uint64(newList(a.moveList(l, *kept, count), count)))
		a.reclaim()
	}
}

// moveList retires a list's block, and returns one for count entries that starts with the given ones.
func (a *arena) moveList(old postingList, entries []uint32, count uint32) ref {
	if old != 0 {
		a.retire(old.at(), listWords(old.count()))
	}
	if count == 0 {
		return 0
	}
	at, block := a.alloc(listWords(count))
	copy(block, entries)
	return at
}
