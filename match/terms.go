package match

import (
	"math/bits"
	"math/rand/v2"
	"sync/atomic"
	"unsafe"

	"github.com/millrace/millrace/internal/base/hugepage"
	"github.com/millrace/millrace/internal/base/prefetch"
	"github.com/millrace/millrace/internal/text/clause"
	"github.com/millrace/millrace/internal/text/words"
)

// termID numbers a term. Zero is no term; in an entry, it is a test that always passes.
type termID = uint32

// slot is half a cache line. term is written before id, and never again.
type slot struct {
	term words.Term
	id   atomic.Uint32
	// seen counts the sampled posts that had the term.
	seen atomic.Uint32
	list atomic.Uint64
}

func (s *slot) entries() postingList { return postingList(s.list.Load()) }

// table is a hash table with linear probing, at most 5/8 full. Terms leave it only when it is replaced.
type table struct {
	slots []slot
	seed  [2]uint64
	// derived has the prefixes, the words with their case and the derived terms, of which a post offers many and rules
	// know few.
	derived *filter
}

// filter is a blocked Bloom filter, small enough to stay in a core's cache.
type filter [1 << filterWordBits]atomic.Uint64

const filterWordBits = 15

// bitsOf returns a term's word, and its three bits there.
func (f *filter) bitsOf(term words.Term) (word *atomic.Uint64, mask uint64) {
	hash := (term.Lo + term.Hi*0xD6E8FEB86659FD93) * 0x9E3779B97F4A7C15
	return &f[hash>>(64-filterWordBits)], 1<<(hash>>43&63) | 1<<(hash>>37&63) | 1<<(hash>>31&63)
}

func (f *filter) add(term words.Term) {
	word, mask := f.bitsOf(term)
	word.Or(mask)
}

func (f *filter) mayHave(term words.Term) bool {
	word, mask := f.bitsOf(term)
	return word.Load()&mask == mask
}

// place puts a term in an empty slot, which is yet to get its id.
func (t *table) place(s *slot, term words.Term) {
	s.term = term
	if term.IsPrefix() || term.Field() == clause.Cased || term.Field() >= clause.Contains {
		t.derived.add(term)
	}
	if term.Field() >= clause.Contains && term.Field() <= clause.Written && term.Size() >= headBytes {
		t.derived.add(headOf(term.Field(), term.Lo))
	}
}

const minSlots = 256

func (t *table) bucket(term words.Term) uint32 {
	hi, lo := bits.Mul64(term.Lo^t.seed[0], term.Hi^t.seed[1])
	return uint32(((hi^lo)*0x9E3779B97F4A7C15)>>32) & uint32(len(t.slots)-1)
}

func (t *table) prefetch(i uint32) { prefetch.Memory(unsafe.Pointer(&t.slots[i].id), 1) }

// find probes from slot i. It returns the term's slot and id, or the empty slot where it belongs and zero.
func (t *table) find(term words.Term, i uint32) (uint32, termID) {
	for mask := uint32(len(t.slots) - 1); ; i = (i + 1) & mask {
		s := &t.slots[i]
		if id := s.id.Load(); id == 0 || s.term == term {
			return i, id
		}
	}
}

// dictionary numbers the terms of all rules. Matchers use table, inUse and samples.
type dictionary struct {
	table atomic.Pointer[table]
	inUse fieldsInUse
	// samples counts the posts behind every slot's seen.
	samples atomic.Uint32

	byID    []termRecord
	freeIDs []termID
}

// termRecord is what only the writer needs of a term.
type termRecord struct {
	slot uint32
	// uses counts the programs and entries that name the term.
	uses uint32
}

func (d *dictionary) init() {
	d.byID = make([]termRecord, 1)
	d.table.Store(newTable(minSlots))
}

func newTable(slots int) *table {
	return &table{slots: hugepage.Make[slot](slots), seed: [2]uint64{rand.Uint64(), rand.Uint64()}, derived: new(filter)}
}

func (d *dictionary) len() int { return len(d.byID) - 1 - len(d.freeIDs) }

func (d *dictionary) slot(id termID) *slot { return &d.table.Load().slots[d.byID[id].slot] }

// intern returns the term's number, giving it one if need be.
func (d *dictionary) intern(term words.Term) termID {
	t := d.table.Load()
	i, id := t.find(term, t.bucket(term))
	if id != 0 {
		prefetch.Memory(unsafe.Pointer(&d.byID[id]), 1)
		return id
	}
	if d.len()*8 >= len(t.slots)*5 {
		d.rebuild(2*len(t.slots), func(termID) bool { return true })
		return d.intern(term)
	}
	if n := len(d.freeIDs); n > 0 {
		id = d.freeIDs[n-1]
		d.freeIDs = d.freeIDs[:n-1]
		d.byID[id].slot = i
	} else {
		id = termID(len(d.byID))
		d.byID = append(d.byID, termRecord{slot: i})
	}
	s := &t.slots[i]
	t.place(s, term)
	s.seen.Store(uint32(priorFrequency(term) * float32(d.samples.Load()))) // it missed the samples so far
	s.id.Store(id)
	return id
}

// use adds change to a term's uses.
func (d *dictionary) use(id termID, change int32) {
	if id == 0 {
		return
	}
	if d.byID[id].uses == 0 {
		d.inUse.add(d.slot(id).term)
	}
	d.byID[id].uses += uint32(change)
}

// rebuild replaces the table by one with the terms that keep accepts, and returns the other ids.
func (d *dictionary) rebuild(slots int, keep func(termID) bool) (dropped []termID) {
	old := d.table.Load()
	t := newTable(slots)
	for i := range old.slots {
		from := &old.slots[i]
		id := from.id.Load()
		if id == 0 {
			continue
		}
		if !keep(id) {
			dropped = append(dropped, id)
			continue
		}
		d.byID[id].slot, _ = t.find(from.term, t.bucket(from.term))
		to := &t.slots[d.byID[id].slot]
		t.place(to, from.term)
		to.id.Store(id)
		to.list.Store(from.list.Load())
		to.seen.Store(from.seen.Load())
	}
	d.table.Store(t)
	return dropped
}

// forgetUnused stops posts being read for fields that no rule uses any more, and
// drops unused terms once they are many.
func (d *dictionary) forgetUnused(g *grace) {
	t := d.table.Load()
	var live fieldsInUse
	used := 0
	for i := range t.slots {
		if s := &t.slots[i]; d.byID[s.id.Load()].uses > 0 {
			live.add(s.term)
			used++
		}
	}
	d.inUse.set(&live)
	if used*4 >= d.len()*3 {
		return
	}
	// The table does not shrink: a matcher's bitmap is sized by it, and must cover every id.
	dropped := d.rebuild(len(t.slots), func(id termID) bool { return d.byID[id].uses > 0 })
	g.wait()
	d.freeIDs = append(d.freeIDs, dropped...)
}
