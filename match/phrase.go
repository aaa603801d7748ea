package match

import (
	"math/bits"
	"slices"

	"github.com/millrace/millrace/internal/text/clause"
)

// Up to this many terms, a phrase is sought by a scan of the post.
const scannedTerms = 96

func (m *Matcher) hasAll(phrase []termID) bool {
	for _, id := range phrase {
		if !m.present.has(id &^ joinedTerm) {
			return false
		}
	}
	return true
}

// hasPhrase takes, for each term of the phrase, about one step for every 32 terms of a long post at worst.
func (m *Matcher) hasPhrase(phrase []termID) bool {
	if len(m.sequence) <= scannedTerms {
		for i, id := range m.sequence {
			if id&^joinedTerm == phrase[0] && m.phraseAt(phrase, i) {
				return true
			}
		}
		return false
	}
	m.positions.build(m.sequence, m.doc.Terms)
	indexes, offset := m.rarest(phrase)
	for tries, i := range indexes {
		if tries == m.frequent() {
			return slices.ContainsFunc(m.startsOf(phrase), func(word uint64) bool { return word != 0 })
		}
		if m.phraseAt(phrase, i-offset) {
			return true
		}
	}
	return false
}

// rarest returns where the phrase's least frequent term stands in the post, and its offset in the phrase.
func (m *Matcher) rarest(phrase []termID) (fewest []int, offset int) {
	for i, id := range phrase {
		if i > 0 && id == phrase[i-1] {
			continue
		}
		if indexes, _ := m.positions.of(id &^ joinedTerm); i == 0 || len(indexes) < len(fewest) {
			fewest, offset = indexes, i
		}
	}
	return fewest, offset
}

// frequent is the number of occurrences above which startsOf is faster than trying each.
// Fewer than 64 terms can occur more often, which bounds the number of bitmaps.
func (m *Matcher) frequent() int { return 8 + len(m.sequence)/64 }

// startsOf marks each index at which a phrase of frequent terms stands, trying 64 at once. The result is valid until
// the next call.
func (m *Matcher) startsOf(phrase []termID) bitmap {
	starts := append(m.positions.starts[:0], m.positions.bitmapOf(phrase[0], m.sequence)...)
	m.positions.starts = starts
	for i := 1; i < len(phrase); i++ {
		at := m.positions.bitmapOf(phrase[i], m.sequence)
		shift := uint(i % 64)
		starts = starts[:max(0, min(len(starts), len(at)-i/64-1))] // the rest are too near the end
		for w := range starts {
			starts[w] &= at[w+i/64]>>shift | at[w+i/64+1]<<(64-shift)
		}
		m.steps += len(starts)
	}
	return starts
}

// fits reports whether a term of the post matches one of a phrase. If the phrase's is joined, the post's must be too.
func fits(got, want termID) bool { return got&(want|^uint32(joinedTerm)) == want }

func (m *Matcher) phraseAt(phrase []termID, start int) bool {
	if start < 0 || start+len(phrase) > len(m.sequence) {
		return false
	}
	for i, want := range phrase {
		m.steps++
		if !fits(m.sequence[start+i], want) {
			return false
		}
	}
	return true
}

func (m *Matcher) hasNear(phrase []termID, slop int) bool {
	m.positions.build(m.sequence, m.doc.Terms)
	m.units = clause.AppendUnits(m.units[:0], phrase, func(id termID) bool { return id&joinedTerm != 0 })
	m.positions.runs = m.positions.runs[:0]
	for i := range m.units {
		u := &m.units[i]
		if u.SameAs >= 0 {
			u.Places = m.units[u.SameAs].Places
			continue
		}
		u.Places = m.positionsOf(phrase[u.Offset:][:u.Len])
		if len(u.Places) == 0 {
			return false
		}
	}
	held, steps := clause.Near(m.units, slop)
	m.steps += steps
	return held
}

// positionsOf returns the distances at which a word, or a run of joined terms, starts.
func (m *Matcher) positionsOf(unit []termID) []int {
	if len(unit) == 1 {
		_, distances := m.positions.of(unit[0])
		return distances
	}
	start := len(m.positions.runs)
	indexes, offset := m.rarest(unit)
	if len(indexes) > m.frequent() {
		for w, word := range m.startsOf(unit) {
			for ; word != 0; word &= word - 1 {
				m.positions.runs = append(m.positions.runs, m.positions.byIndex[64*w+bits.TrailingZeros64(word)])
			}
		}
		return m.positions.runs[start:]
	}
	for _, i := range indexes {
		if m.phraseAt(unit, i-offset) {
			m.positions.runs = append(m.positions.runs, m.positions.byIndex[i-offset])
		}
	}
	return m.positions.runs[start:]
}
