package matcher

import (
	"hash/maphash"
	"strings"
	"unsafe"

	"github.com/millrace/millrace/internal/base/prefetch"
	"github.com/millrace/millrace/match"
)

// label says whose rule matched, and how the match is written.
type label struct {
	owner *streamRules
	// json is a native.MatchingRule, or empty for a rule that stands for a stream's kind.
	json string
	// saved is about how many bytes a match takes in a journal.
	saved int
}

// labelTable gives each rule a match.ID, and holds its label. Nothing in it has a pointer for
// each rule, or the garbage collector would spend most of its time here.
type labelTable struct {
	entries []labelEntry // by match.ID
	free    []match.ID
	// text is only appended to, so labels that have been handed out stay whole. dead counts its bytes that no entry has.
	text *strings.Builder
	dead int
	// owners are by slot. The first is nil, for ids that are free.
	owners    []*streamRules
	freeSlots []uint32
}

type labelEntry struct {
	start         int
	slot          uint32
	length, saved uint16
}

func newLabelTable() labelTable {
	return labelTable{text: new(strings.Builder), owners: []*streamRules{nil}}
}

// at returns the zero label for an id that no rule has.
func (t *labelTable) at(id match.ID) label {
	e := t.entries[id]
	return label{t.owners[e.slot], t.text.String()[e.start:][:e.length], int(e.saved)}
}

// prefetch prepares for at to be called with each of some ids.
func (t *labelTable) prefetch(ids []match.ID) {
	for _, id := range ids {
		prefetch.Memory(unsafe.Pointer(&t.entries[id]), 1)
	}
}

// join returns the slot under which a stream's labels are added.
func (t *labelTable) join(owner *streamRules) uint32 { return insert(&t.owners, &t.freeSlots, owner) }

// leave frees the slot of an owner that has no labels left.
func (t *labelTable) leave(slot uint32) {
	t.owners[slot] = nil
	t.freeSlots = append(t.freeSlots, slot)
}

func (t *labelTable) add(slot uint32, json []byte, saved int) match.ID {
	entry := labelEntry{start: t.text.Len(), slot: slot, length: uint16(len(json)), saved: uint16(saved)}
	t.text.Write(json)
	return insert(&t.entries, &t.free, entry)
}

func (t *labelTable) remove(id match.ID) {
	t.dead += int(t.entries[id].length)
	t.entries[id] = labelEntry{}
	t.free = append(t.free, id)
	// The pass over all entries is amortized over the bytes that it frees.
	if t.dead > t.text.Len()/2 && t.dead > len(t.entries) {
		t.compact()
	}
}

func (t *labelTable) compact() {
	old := t.text.String()
	t.text = new(strings.Builder)
	t.text.Grow(len(old) - t.dead)
	for i, e := range t.entries {
		t.entries[i].start = t.text.Len()
		t.text.WriteString(old[e.start:][:e.length])
	}
	t.dead = 0
}

// insert puts a value in a free place of a list, or else at its end.
func insert[T any, Place ~uint32](list *[]T, free *[]Place, value T) (place Place) {
	if n := len(*free); n > 0 {
		place = (*free)[n-1]
		*free = (*free)[:n-1]
		(*list)[place] = value
		return place
	}
	*list = append(*list, value)
	return Place(len(*list) - 1)
}

// ruleKey stands for a rule's id in its stream. Its 96 bits are seeded at random, so nobody can make two ids share one.
type ruleKey [3]uint32

var keySeeds = [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}

func keyOfRule(id string) ruleKey {
	first := maphash.String(keySeeds[0], id)
	return ruleKey{uint32(first), uint32(first >> 32), uint32(maphash.String(keySeeds[1], id))}
}
