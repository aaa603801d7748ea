package match

import (
	"encoding/binary"
	"math/bits"

	"github.com/millrace/millrace/internal/text/clause"
	"github.com/millrace/millrace/internal/text/words"
)

// lookUpDerived marks the terms that a post offers beyond its own. derived.go says what they are.
func (m *Matcher) lookUpDerived(want clause.Fields) {
	for f := clause.Contains; f <= clause.Location; f++ {
		if want.Has(f) {
			m.scales = m.ix.terms.inUse.appendScales(m.scales[:0], f)
			m.offerScales(f)
		}
	}
	if want.Has(clause.Spelled) {
		m.offerPrefixes()
	}
	for _, use := range listUses {
		if want.Has(use) {
			m.offerLists(use)
		}
	}
	m.lookUpOffered()
}

// offer has a term looked up, unless the table's filter rules it out. Most are ruled out, without a cache miss.
func (m *Matcher) offer(term words.Term) {
	if m.table.derived.mayHave(term) {
		m.enqueue(term)
	}
}

func (m *Matcher) offerAll(terms []words.Term) {
	m.spareTerms = terms
	for _, term := range terms {
		m.offer(term)
	}
}

func (m *Matcher) enqueue(term words.Term) {
	m.table.prefetch(m.table.bucket(term))
	m.offered = append(m.offered, term)
	if len(m.offered) == probeBatch {
		m.lookUpOffered()
	}
}

func (m *Matcher) lookUpOffered() {
	m.sequence = m.lookUp(m.sequence, m.offered)[:len(m.sequence)]
	m.offered = m.offered[:0]
}

func (m *Matcher) offerScales(f words.Field) {
	switch {
	case f == clause.Location:
		if m.doc.Located {
			m.offerAll(appendCellsHolding(m.spareTerms[:0], m.scales, m.doc.Area))
		}
	case f == clause.MetaNumber:
		for _, value := range m.doc.MetaValues() {
			m.offerAll(appendMetaBlocksHolding(m.spareTerms[:0], m.scales, value))
		}
	case f >= clause.Followers:
		if n := m.doc.Number(f); n != clause.Absent {
			m.offerAll(appendBlocksHolding(m.spareTerms[:0], f, m.scales, uint64(n)))
		}
	default:
		m.offerGrams(f)
	}
}

// The filter also has the first headBytes of each gram that long, so one test at an offset rules out all those sizes.
const headBytes = 5

func headOf(f words.Field, gram uint64) words.Term {
	return words.NumberTerm(f, 0, gram&(1<<(8*headBytes)-1))
}

func gramOf(f words.Field, size uint8, eight uint64) words.Term {
	return words.NumberTerm(f, size, eight&(1<<(8*size)-1))
}

func (m *Matcher) offerGrams(f words.Field) {
	// No rule's text has the padding, which lets eight bytes be read at every offset.
	text := append(append(m.padded[:0], m.doc.Haystack(f)...), "\xff\xff\xff\xff\xff\xff\xff"...)
	m.padded = text
	sizes := m.scales
	for ; len(sizes) > 0 && sizes[0] < headBytes; sizes = sizes[1:] {
		for rest := text; len(rest) >= 8; rest = rest[1:] {
			m.offer(gramOf(f, sizes[0], binary.LittleEndian.Uint64(rest)))
		}
	}
	for rest := text; len(rest) >= 8 && len(sizes) > 0; rest = rest[min(64, len(rest)):] {
		for heads := m.table.derived.heads(f, rest[:min(64+7, len(rest))]); heads != 0; heads &= heads - 1 {
			eight := binary.LittleEndian.Uint64(rest[bits.TrailingZeros64(heads):])
			for _, size := range sizes {
				m.offer(gramOf(f, size, eight))
			}
		}
	}
}

// heads has a bit for each of up to 64 offsets at which a gram may start. It has no branch to mispredict, so the waits
// for the filter's words overlap.
func (f *filter) heads(field words.Field, text []byte) (offsets uint64) {
	for i := len(text) - 8; i >= 0; i-- {
		word, mask := f.bitsOf(headOf(field, binary.LittleEndian.Uint64(text[i:])))
		_, allSet := bits.Sub64(mask&^word.Load(), 1, 0)
		offsets = offsets<<1 | allSet
	}
	return offsets
}

func (m *Matcher) offerPrefixes() {
	inUse := &m.ix.terms.inUse
	for _, term := range m.doc.Terms {
		if sizes := inUse.prefixSizes[term.Field()].Load(); sizes != 0 {
			m.offerAll(m.doc.AppendPrefixes(m.spareTerms[:0], term, sizes))
		}
	}
}

var listUses = [...]words.Field{clause.AuthorList, clause.WordList}

// listStepCost is a look-up among the items of lists, in steps. It mostly misses the cache.
const listStepCost = 10

// offerLists offers the term of each list that the post satisfies.
func (m *Matcher) offerLists(use words.Field) {
	all := m.ix.lists.Load()
	if all == nil {
		return
	}
	for _, lists := range *all {
		m.steps += listStepCost * lists.Find(&m.doc, use, func(l *clause.List, _, _ int) { m.offer(l.Term(use)) })
	}
}
