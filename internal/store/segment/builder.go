package segment

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"math/rand/v2"
	"slices"
	"unsafe"

	"github.com/millrace/millrace/internal/base/prefetch"
)

// Inverting mostly waits for memory. So a term's text and counts share one slot of the hash table, and the slots of
// several documents' terms are fetched together before any is used.

const (
	// keyBytes of a term are in its key.
	keyBytes = 15
	// pendingTerms are looked up at a time.
	pendingTerms = 64
	// minSlots keeps the table of a transaction with one post quick to clear.
	minSlots = 256
	// slotsPerDocument is room for the distinct terms of ordinary posts, so that the table seldom grows.
	slotsPerDocument = 6
)

// termKey holds a term's first bytes, big-endian and padded with zeros, and then its length. Keys sort as terms do, and
// only those that are longer than keyBytes can share one.
type termKey struct {
	hi, lo uint64
}

func keyOf(term []byte) termKey {
	var b [keyBytes + 1]byte
	copy(b[:keyBytes], term)
	b[keyBytes] = byte(min(len(term), keyBytes+1))
	return termKey{binary.BigEndian.Uint64(b[:]), binary.BigEndian.Uint64(b[8:])}
}

func (k termKey) isLong() bool { return byte(k.lo) > keyBytes }

// slot is a term in the hash table. It is empty if its count is zero.
type slot struct {
	key termKey
	// long says where in the builder's text a long term is, behind its length.
	long uint32
	// number counts the terms in the order in which they came.
	number uint32
	// last is the last document that had it, of count.
	last, count uint32
}

// occurrence is a term of a document that has yet to be looked up.
type occurrence struct {
	key      termKey
	long     uint32
	document uint32
	hash     uint64
}

type posting struct {
	term, document uint32
}

// builder inverts the documents of one new segment in memory. It is reused, so it allocates little once it is warm.
type builder struct {
	indexer Indexer
	// add is addTerm, bound once, since a method value allocates.
	add func(term []byte)
	// The hash is seeded, so that nobody can craft collisions.
	seeds    [2]uint64
	longSeed maphash.Seed

	// document is the one that is being indexed.
	document uint32
	suspects []uint32
	pending  []occurrence
	// slots is an open-addressed hash table of terms.
	slots, spare []slot
	terms        int
	text         []byte
	postings     []posting

	// Once it is finished, a builder is read term by term. term is nil after the last, and documents are its postings.
	term          []byte
	documents     []uint32
	filteredTerms int
	unread        []slot
	unreadSorted  []uint32

	starts, sorted []uint32
	short          [keyBytes + 1]byte
}

func newBuilder(indexer Indexer) *builder {
	b := &builder{indexer: indexer, seeds: [2]uint64{rand.Uint64(), rand.Uint64()}, longSeed: maphash.MakeSeed()}
	b.add = b.addTerm
	return b
}

// reset makes ready for so many documents.
func (b *builder) reset(documents int) {
	b.suspects = b.suspects[:0]
	b.terms = 0
	b.pending = b.pending[:0]
	b.text = b.text[:0]
	b.postings = b.postings[:0]
	b.slots = cleared(b.slots, max(minSlots, 1<<bits.Len(uint(slotsPerDocument*documents))))
}

func cleared[T any](space []T, length int) []T {
	space = slices.Grow(space[:0], length)[:length]
	clear(space)
	return space
}

func (b *builder) addTerm(term []byte) {
	if len(term) == 0 || len(term) > MaxTermBytes {
		panic("segment: a term is empty or too long")
	}
	o := occurrence{key: keyOf(term), document: b.document}
	if o.key.isLong() {
		o.long = uint32(len(b.text))
		b.text = append(append(b.text, byte(len(term))), term...)
	}
	o.hash = b.hash(o.key, o.long)
	prefetch.Memory(unsafe.Pointer(&b.slots[o.hash&uint64(len(b.slots)-1)]), 1)
	b.pending = append(b.pending, o)
	if len(b.pending) == pendingTerms {
		b.lookUpPending()
	}
}

func (b *builder) longText(at uint32) []byte { return b.text[at+1:][:b.text[at]] }

func (b *builder) hash(key termKey, long uint32) uint64 {
	if key.isLong() {
		return maphash.Bytes(b.longSeed, b.longText(long))
	}
	hi, lo := bits.Mul64(key.hi^b.seeds[0], key.lo^b.seeds[1])
	hi, lo = bits.Mul64(hi^b.seeds[1], lo^b.seeds[0])
	return hi ^ lo
}

func (b *builder) lookUpPending() {
	if 4*(b.terms+len(b.pending)) > 3*len(b.slots) {
		b.grow()
	}
	mask := uint64(len(b.slots) - 1)
	for i := range b.pending {
		o := &b.pending[i]
		s := &b.slots[o.hash&mask]
		for next := o.hash + 1; s.count != 0 && !b.holds(s, o); next++ {
			s = &b.slots[next&mask]
		}
		if s.count == 0 {
			*s = slot{key: o.key, long: o.long, number: uint32(b.terms)}
			b.terms++
		} else if s.last == o.document {
			continue
		}
		s.last = o.document
		s.count++
		b.postings = append(b.postings, posting{s.number, o.document})
	}
	b.pending = b.pending[:0]
}

func (b *builder) holds(s *slot, o *occurrence) bool {
	return s.key == o.key && (!o.key.isLong() || bytes.Equal(b.longText(s.long), b.longText(o.long)))
}

func (b *builder) grow() {
	old := b.slots
	b.slots = cleared(b.spare, 2*len(old))
	b.spare = old
	mask := uint64(len(b.slots) - 1)
	for _, s := range old {
		if s.count == 0 {
			continue
		}
		at := b.hash(s.key, s.long)
		for b.slots[at&mask].count != 0 {
			at++
		}
		b.slots[at&mask] = s
	}
}

// sortedTerms ends the table's use, and returns its terms in order.
func (b *builder) sortedTerms() []slot {
	b.lookUpPending()
	terms := slices.DeleteFunc(b.slots, func(s slot) bool { return s.count == 0 })
	b.spare = slices.Grow(b.spare[:0], len(terms))[:len(terms)]
	b.sort(terms, b.spare, 0)
	return terms
}

// sort is a radix sort from the first byte on, for terms that agree before a depth. spare is as long as they are.
func (b *builder) sort(terms, spare []slot, depth int) {
	const fewTerms = 48
	if len(terms) <= fewTerms || depth == 8 {
		slices.SortFunc(terms, b.compare)
		return
	}
	shift := 56 - 8*depth
	var ends [256]int
	for i := range terms {
		ends[byte(terms[i].key.hi>>shift)]++
	}
	start := 0
	for i, count := range ends {
		ends[i] = start
		start += count
	}
	for i := range terms {
		end := &ends[byte(terms[i].key.hi>>shift)]
		spare[*end] = terms[i]
		*end++
	}
	copy(terms, spare)
	start = 0
	for _, end := range ends {
		if end-start > 1 {
			b.sort(terms[start:end], spare[start:end], depth+1)
		}
		start = end
	}
}

func (b *builder) compare(x, y slot) int {
	switch {
	case x.key == y.key && !x.key.isLong():
		return 0
	case x.key == y.key:
		return bytes.Compare(b.longText(x.long), b.longText(y.long))
	case x.key.hi < y.key.hi || x.key.hi == y.key.hi && x.key.lo < y.key.lo:
		return -1
	default:
		return 1
	}
}

// finish sorts the terms and their postings, and goes to the first.
func (b *builder) finish() {
	b.unread = b.sortedTerms()
	// A counting sort of the postings: starts says where each term's next document goes.
	b.starts = cleared(b.starts, len(b.unread))
	b.filteredTerms = 0
	var start uint32
	for i := range b.unread {
		s := &b.unread[i]
		b.starts[s.number] = start
		start += s.count
		if s.key.hi>>56 >= FirstFilteredKind {
			b.filteredTerms++
		}
	}
	b.sorted = cleared(b.sorted, len(b.postings))
	for _, p := range b.postings {
		b.sorted[b.starts[p.term]] = p.document
		b.starts[p.term]++
	}
	b.unreadSorted = b.sorted
	b.next()
}

func (b *builder) next() {
	if len(b.unread) == 0 {
		b.term = nil
		return
	}
	s := &b.unread[0]
	b.unread = b.unread[1:]
	b.documents = b.unreadSorted[:s.count]
	b.unreadSorted = b.unreadSorted[s.count:]
	if s.key.isLong() {
		b.term = b.longText(s.long)
		return
	}
	binary.BigEndian.PutUint64(b.short[:], s.key.hi)
	binary.BigEndian.PutUint64(b.short[8:], s.key.lo)
	b.term = b.short[:b.short[keyBytes]]
}
