package match

import (
	"encoding/binary"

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
	for _, use := range [...]words.Field{clause.AuthorList, clause.WordList} {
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
		for _, size := range m.scales {
			m.offerGrams(f, m.doc.Haystack(f), int(size))
		}
	}
}

func (m *Matcher) offerGrams(f words.Field, text []byte, size int) {
	gram := words.NumberTerm(f, uint8(size), 0)
	mask := uint64(1)<<(8*uint(size)) - 1
	filter := m.table.derived
	for ; len(text) >= 8; text = text[1:] {
		gram.Lo = binary.LittleEndian.Uint64(text) & mask
		if filter.mayHave(gram) {
			m.enqueue(gram)
		}
	}
	for ; len(text) >= size; text = text[1:] {
		m.offer(words.ShortTerm(f, text, size))
	}
}

func (m *Matcher) offerPrefixes() {
	inUse := &m.ix.terms.inUse
	for _, term := range m.doc.Terms {
		if sizes := inUse.prefixSizes[term.Field()].Load(); sizes != 0 {
			m.offerAll(m.doc.AppendPrefixes(m.spareTerms[:0], term, sizes))
		}
	}
}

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
