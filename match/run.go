package match

import (
	"bytes"
)

// run reports whether the current post satisfies p.
func (m *Matcher) run(p program) bool {
	var held bool
	switch op := p.op(); op {
	case opTerm:
		held = m.present.has(p[0] & numberMask)
	case opAnd, opOr:
		decisive := op == opOr
		for parts := p[1:]; len(parts) > 0; {
			m.steps++
			if word := parts[0]; word&opMask == opTerm {
				held = m.present.has(word&numberMask) != (word&negated != 0)
				parts = parts[1:]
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
		m.steps += 8
		held = m.doc.Located && p.region().Contains(m.doc.Area)
	case opSubstring:
		text := m.doc.Haystack(p.field())
		m.steps += 2 + len(text)/32
		held = bytes.Contains(text, p.substring())
	default:
		held = m.runUnusual(p)
	}
	return held != p.negated()
}

// runUnusual leaves out the negation.
func (m *Matcher) runUnusual(p program) bool {
	switch p.op() {
	case opMeta:
		m.steps += len(m.doc.MetaValues())
		return m.doc.HasMetaWithin(p.metaBounds())
	case opPrefixed:
		m.spareTerms = p.appendPrefixed(m.spareTerms[:0])
		held, steps := m.doc.HasPrefixed(m.spareTerms, int(p[1]))
		m.steps += steps
		return held
	default:
		return m.hasRegex(p)
	}
}
