package match

import (
	"bytes"

	"github.com/millrace/millrace/internal/clause"
)

// Up to this many terms, a phrase is sought by a scan of the post.
const scannedTerms = 96

// run reports whether the current post satisfies p.
func (m *Matcher) run(p program) bool {
	var held bool
	switch op := p.op(); op {
	case opTerm:
		held = m.present.has(p[0] & numberMask)
	case opAnd, opOr:
		decisive := op == opOr
		for parts := p[1:]; len(parts) > 0; {
			if word := parts[0]; word&opMask == opTerm {
				held, parts = m.present.has(word&numberMask) != (word&negated != 0), parts[1:]
			} else {
				var part program
				part, parts = parts.cut()
				held = m.run(part)
			}
			if held == decisive {
				break
			}
		}
	case opPhrase:
		held = m.hasAll(p[1:]) && m.hasPhrase(p[1:])
	case opNear:
		held = m.hasAll(p[2:]) && m.hasNear(p[2:], int(p[1]))
	case opRange:
		least, most := p.bounds()
		n := m.doc.Number(p.field())
		held = least <= n && n <= most
	case opWithin:
		held = m.doc.Located && p.region().Contains(m.doc.Area)
	case opSubstring:
		held = bytes.Contains(m.doc.Haystack(p.field()), p.substring())
	}
	return held != p.negated()
}

func (m *Matcher) hasAll(phrase []termID) bool {
	for _, id := range phrase {
		if !m.present.has(id &^ joinedTerm) {
			return false
		}
	}
	return true
}

func (m *Matcher) hasPhrase(phrase []termID) bool {
	if len(m.sequence) <= scannedTerms {
		for i, id := range m.sequence {
			if id&^joinedTerm == phrase[0] && m.standsAt(phrase, i) {
				return true
			}
		}
		return false
	}
	// Try the phrase only where its least frequent word stands.
	m.places.build(m.sequence, m.doc.Terms)
	var fewest []int
	var offset int
	for i, id := range phrase {
		if indexes, _ := m.places.of(id &^ joinedTerm); i == 0 || len(indexes) < len(fewest) {
			fewest, offset = indexes, i
		}
	}
	for _, i := range fewest {
		if m.standsAt(phrase, i-offset) {
			return true
		}
	}
	return false
}

func (m *Matcher) standsAt(phrase []termID, start int) bool {
	if start < 0 || start+len(phrase) > len(m.sequence) {
		return false
	}
	for i, want := range phrase {
		if m.sequence[start+i]&(want|^uint32(joinedTerm)) != want {
			return false
		}
	}
	return true
}

func (m *Matcher) hasNear(phrase []termID, slop int) bool {
	m.places.build(m.sequence, m.doc.Terms)
	m.units = clause.AppendUnits(m.units[:0], phrase, func(id termID) bool { return id&joinedTerm != 0 })
	runs := m.places.runs[:0]
	for i := range m.units {
		u := &m.units[i]
		indexes, places := m.places.of(phrase[u.Offset])
		if u.Len > 1 {
			start := len(runs)
			for j, index := range indexes {
				if m.standsAt(phrase[u.Offset:][:u.Len], index) {
					runs = append(runs, places[j])
				}
			}
			places, m.places.runs = runs[start:], runs
		}
		if u.Places = places; len(places) == 0 {
			return false
		}
	}
	return clause.Near(m.units, slop)
}
