package segment

import (
	"cmp"
	"context"
	"encoding/binary"
	"hash/maphash"
	"slices"
)

// builder inverts the documents of one new segment in memory. It is reused, so it allocates little once it is warm.
type builder struct {
	indexer Indexer
	// add is addTerm, bound once, since a method value allocates.
	add  func(term []byte)
	seed maphash.Seed

	// table is an open-addressed hash table of one more than each term's place in terms.
	table []uint32
	terms []builtTerm
	text  []byte
	// occurrences lists each document's distinct terms, and ends says where each document's end.
	occurrences []uint32
	ends        []int

	order    []sortedTerm
	postings []uint32
}

type builtTerm struct {
	hash uint32
	// start and length place the term in text.
	start  uint32
	length uint8
	// last is one more than the last document that had it.
	last  uint32
	count uint32
}

// sortedTerm has a term's first bytes at hand, which decide nearly every comparison.
type sortedTerm struct {
	prefix uint64
	term   uint32
}

// minTableSize keeps the table of a transaction with one post quick to clear.
const minTableSize = 256

func newBuilder(indexer Indexer) *builder {
	b := &builder{indexer: indexer, seed: maphash.MakeSeed()}
	b.add = b.addTerm
	return b
}

// reset makes ready for so many documents.
func (b *builder) reset(documents int) {
	b.terms = b.terms[:0]
	b.text = b.text[:0]
	b.occurrences = b.occurrences[:0]
	b.ends = b.ends[:0]
	size := minTableSize
	for size < 8*documents {
		size *= 2
	}
	b.resize(size)
}

func (b *builder) resize(size int) {
	b.table = slices.Grow(b.table[:0], size)[:size]
	clear(b.table)
	mask := uint32(size - 1)
	for i := range b.terms {
		slot := b.terms[i].hash & mask
		for b.table[slot] != 0 {
			slot = (slot + 1) & mask
		}
		b.table[slot] = uint32(i + 1)
	}
}

// index takes the next document, and reports whether it is suspect.
func (b *builder) index(ctx context.Context, d *Document) (bool, error) {
	isSuspect, err := b.indexer.Index(ctx, d, b.add)
	b.ends = append(b.ends, len(b.occurrences))
	return isSuspect, err
}

func (b *builder) textOf(t *builtTerm) []byte { return b.text[t.start : t.start+uint32(t.length)] }

func (b *builder) addTerm(term []byte) {
	place := b.intern(term)
	t := &b.terms[place]
	if document := uint32(len(b.ends) + 1); t.last != document {
		t.last = document
		t.count++
		b.occurrences = append(b.occurrences, place)
	}
}

// intern returns a term's place in terms.
func (b *builder) intern(term []byte) uint32 {
	if len(term) == 0 || len(term) > MaxTermBytes {
		panic("segment: a term is empty or too long")
	}
	hash := uint32(maphash.Bytes(b.seed, term))
	mask := uint32(len(b.table) - 1)
	slot := hash & mask
	for ; b.table[slot] != 0; slot = (slot + 1) & mask {
		t := &b.terms[b.table[slot]-1]
		if t.hash == hash && string(b.textOf(t)) == string(term) {
			return b.table[slot] - 1
		}
	}
	b.terms = append(b.terms, builtTerm{hash: hash, start: uint32(len(b.text)), length: uint8(len(term))})
	b.text = append(b.text, term...)
	b.table[slot] = uint32(len(b.terms))
	if 2*len(b.terms) > len(b.table) {
		b.resize(2 * len(b.table))
	}
	return uint32(len(b.terms) - 1)
}

// writeTerms passes on every term, in order, with its documents.
func (b *builder) writeTerms(w *termWriter) {
	b.sortTerms()
	// A counting sort: each term's last now says where its next document goes.
	var next uint32
	for _, sorted := range b.order {
		t := &b.terms[sorted.term]
		t.last = next
		next += t.count
	}
	b.postings = slices.Grow(b.postings[:0], len(b.occurrences))[:len(b.occurrences)]
	start := 0
	for document, end := range b.ends {
		for _, place := range b.occurrences[start:end] {
			t := &b.terms[place]
			b.postings[t.last] = uint32(document)
			t.last++
		}
		start = end
	}
	for _, sorted := range b.order {
		t := &b.terms[sorted.term]
		w.add(b.textOf(t), b.postings[t.last-t.count:t.last])
	}
	w.flush()
}

func (b *builder) sortTerms() {
	b.order = b.order[:0]
	for i := range b.terms {
		var prefix [8]byte
		copy(prefix[:], b.textOf(&b.terms[i]))
		b.order = append(b.order, sortedTerm{binary.BigEndian.Uint64(prefix[:]), uint32(i)})
	}
	slices.SortFunc(b.order, func(x, y sortedTerm) int {
		if x.prefix != y.prefix {
			return cmp.Compare(x.prefix, y.prefix)
		}
		return slices.Compare(b.textOf(&b.terms[x.term]), b.textOf(&b.terms[y.term]))
	})
}
