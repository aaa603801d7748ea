package match

import (
	"math/bits"
	"math/rand/v2"
	"unsafe"

	"github.com/millrace/millrace/internal/base/hugepage"
	"github.com/millrace/millrace/internal/base/prefetch"
)

// refTable is the writer's hash table from keys to blocks, with linear probing. A key may have several blocks.
// Unlike a map it takes one cache miss a look-up, which can be started early.
type refTable struct {
	cells []refCell
	len   int
	seed  uint64
}

type refCell struct {
	key uint32
	at  ref // zero in an empty cell
}

func newRefTable() refTable { return refTable{cells: make([]refCell, 16), seed: rand.Uint64()} }

// bucket takes the top bits of the hash, so that growing reads and writes cells in order.
func (t *refTable) bucket(key uint32) int {
	hash := (uint64(key) ^ t.seed) * 0x9E3779B97F4A7C15
	i, _ := bits.Mul64((hash^hash>>32)*0xD6E8FEB86659FD93, uint64(len(t.cells)))
	return int(i)
}

func (t *refTable) next(i int) int { return (i + 1) & (len(t.cells) - 1) }

func (t *refTable) prefetch(key uint32) { prefetch.Memory(unsafe.Pointer(&t.cells[t.bucket(key)]), 32) }

// find returns the first of a key's blocks that is wanted, or zero.
func (t *refTable) find(key uint32, wanted func(ref) bool) ref {
	for i := t.bucket(key); t.cells[i].at != 0; i = t.next(i) {
		if c := t.cells[i]; c.key == key && wanted(c.at) {
			return c.at
		}
	}
	return 0
}

func (t *refTable) add(key uint32, at ref) {
	t.len++
	if t.len > len(t.cells)/4*3 {
		old := t.cells
		t.cells = hugepage.Make[refCell](2 * len(old))
		for _, c := range old {
			if c.at != 0 {
				t.place(c)
			}
		}
	}
	t.place(refCell{key, at})
}

func (t *refTable) place(c refCell) {
	i := t.bucket(c.key)
	for t.cells[i].at != 0 {
		i = t.next(i)
	}
	t.cells[i] = c
}

// remove takes out a pair that is there, and moves back the cells that had probed past it.
func (t *refTable) remove(key uint32, at ref) {
	hole := t.bucket(key)
	mask := len(t.cells) - 1
	for t.cells[hole] != (refCell{key, at}) {
		hole = t.next(hole)
	}
	for i := t.next(hole); t.cells[i].at != 0; i = t.next(i) {
		if (i-t.bucket(t.cells[i].key))&mask >= (i-hole)&mask {
			t.cells[hole], hole = t.cells[i], i
		}
	}
	t.cells[hole] = refCell{}
	t.len--
}
