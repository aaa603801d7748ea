package match

import "sync/atomic"

// A term's list is a block of the arena: its length in words, its size, and then entries.
const (
	listLen = iota
	listSize
	listHeader
)

// entry files a branch under a term: two more terms that the post must have, and the branch.
type entry [3]uint32

const entryWords = uint32(len(entry{}))

func (e entry) branch() ref { return ref(e[2]) }

// entriesOf returns the entries that a list holds now, as words.
func entriesOf(list []uint32) []uint32 {
	return list[listHeader:][:atomic.LoadUint32(&list[listLen])]
}

// file appends an entry to a term's list.
func (a *arena) file(s *slot, e entry) {
	var entries []uint32
	if r := ref(s.list.Load()); r != 0 {
		list := a.at(r)
		entries = entriesOf(list)
		if end := uint32(len(entries)) + entryWords; listHeader+end <= list[listSize] {
			copy(list[listHeader+len(entries):], e[:])
			atomic.StoreUint32(&list[listLen], end)
			return
		}
	}
	a.replaceList(s, entries, uint32(len(entries))/2+entryWords)
	a.file(s, e)
}

// replaceList gives a term a new list with the given entries and room for more words.
func (a *arena) replaceList(s *slot, entries []uint32, room uint32) {
	var r ref
	if words := uint32(len(entries)) + room; words > 0 {
		var list []uint32
		r, list = a.alloc(listHeader + words)
		list[listLen], list[listSize] = uint32(len(entries)), uint32(len(list))
		copy(list[listHeader:], entries)
	}
	if old := ref(s.list.Swap(uint32(r))); old != 0 {
		a.retire(old, a.at(old)[listSize])
	}
}

// unfile removes the entries of a term for which drop is true, using kept as scratch space.
func (a *arena) unfile(s *slot, kept *[]uint32, drop func(entry) bool) {
	entries := entriesOf(a.at(ref(s.list.Load())))
	*kept = (*kept)[:0]
	for rest := entries; len(rest) > 0; rest = rest[entryWords:] {
		if !drop(entry(rest)) {
			*kept = append(*kept, rest[:entryWords]...)
		}
	}
	if len(*kept) < len(entries) {
		a.replaceList(s, *kept, 0)
		a.reclaim()
	}
}
