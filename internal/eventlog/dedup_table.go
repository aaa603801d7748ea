package eventlog

import (
	"encoding/binary"
	"math/rand/v2"
	"unsafe"

	"github.com/millrace/millrace/internal/base/hugepage"
	"github.com/millrace/millrace/internal/base/prefetch"
)

// minCells is a power of two.
const minCells = 1024

// slotTable finds an id's slot in the ring of a dedup window. It is a hash table with linear probing, at most half
// full. Unlike a map it can be prefetched, and a window that turns over for ever leaves no tombstones in it.
type slotTable struct {
	cells []cell
	used  int
	// seed is odd and random, so that nobody can craft ids that crowd together.
	seed uint64
}

// cell is empty if its hash is zero.
type cell struct{ hash, slot uint32 }

func newSlotTable() slotTable {
	return slotTable{cells: make([]cell, minCells), seed: rand.Uint64() | 1}
}

func (t *slotTable) hashOf(f *Fingerprint) uint32 {
	return uint32(binary.LittleEndian.Uint64(f[:])*t.seed>>32) | 1<<31
}

func (t *slotTable) wrap(at uint32) uint32 { return at & uint32(len(t.cells)-1) }

func (t *slotTable) prefetch(f *Fingerprint) {
	prefetch.Memory(unsafe.Pointer(&t.cells[t.wrap(t.hashOf(f))]), 1)
}

// find returns the cell of a fingerprint's id, or the empty one where it belongs.
func (t *slotTable) find(f *Fingerprint, ring []Fingerprint) (at uint32, found bool) {
	hash := t.hashOf(f)
	for at = t.wrap(hash); t.cells[at].hash != 0; at = t.wrap(at + 1) {
		if c := t.cells[at]; c.hash == hash && ring[c.slot].id() == f.id() {
			return at, true
		}
	}
	return at, false
}

// set makes a slot of the ring the one for its id.
func (t *slotTable) set(slot uint32, ring []Fingerprint) {
	if 2*t.used >= len(t.cells) {
		t.grow()
	}
	at, found := t.find(&ring[slot], ring)
	if !found {
		t.used++
	}
	t.cells[at] = cell{t.hashOf(&ring[slot]), slot}
}

// remove forgets the id in a slot of the ring, unless a later slot has it too.
func (t *slotTable) remove(slot uint32, ring []Fingerprint) {
	hole, found := t.find(&ring[slot], ring)
	if !found || t.cells[hole].slot != slot {
		return
	}
	t.used--
	// A cell that was reached by way of the hole moves back into it.
	for at := t.wrap(hole + 1); t.cells[at].hash != 0; at = t.wrap(at + 1) {
		if t.wrap(at-t.cells[at].hash) >= t.wrap(at-hole) {
			t.cells[hole] = t.cells[at]
			hole = at
		}
	}
	t.cells[hole] = cell{}
}

func (t *slotTable) grow() {
	old := t.cells
	t.cells = hugepage.Make[cell](2 * len(old))
	for _, c := range old {
		if c.hash == 0 {
			continue
		}
		at := t.wrap(c.hash)
		for t.cells[at].hash != 0 {
			at = t.wrap(at + 1)
		}
		t.cells[at] = c
	}
}
