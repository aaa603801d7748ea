package percolator

import (
	"slices"
	"strings"
)

// expr is a rule or a part of one. The zero value holds for every post.
type expr struct {
	op op
	// text is that of an opTerm.
	text string
	kids []expr
}

type op uint8

const (
	opAnd op = iota
	opOr
	opNot
	opTerm
)

func everything() expr { return expr{op: opAnd} }
func nothing() expr    { return expr{op: opOr} }

func term(text string) expr { return expr{op: opTerm, text: text} }

func and(kids ...expr) expr { return group(opAnd, kids) }
func or(kids ...expr) expr  { return group(opOr, kids) }

func (e expr) isConstant() bool { return e.op <= opOr && len(e.kids) == 0 }

// group flattens groups of its own kind, and leaves no constant inside.
func group(kind op, kids []expr) expr {
	g := expr{op: kind}
	for _, kid := range kids {
		switch {
		case kid.op == kind:
			g.kids = append(g.kids, kid.kids...)
		case kid.isConstant():
			return kid
		default:
			g.kids = append(g.kids, kid)
		}
	}
	if len(g.kids) == 1 {
		return g.kids[0]
	}
	return g
}

func not(e expr) expr {
	switch {
	case e.op == opNot:
		return e.kids[0]
	case !e.isConstant():
		return expr{op: opNot, kids: []expr{e}}
	case e.op == opAnd:
		return nothing()
	}
	return everything()
}

// maxCombinations bounds what atLeast writes out.
const maxCombinations = 500

// atLeast holds where count of the kids do. It is not ok if that takes too many combinations.
func atLeast(count int, kids []expr) (_ expr, ok bool) {
	switch {
	case count <= 0:
		return everything(), true
	case count == 1:
		return or(kids...), true
	case count > len(kids):
		return nothing(), true
	case count == len(kids):
		return and(kids...), true
	}
	var choices []expr
	var choose func(chosen, rest []expr) bool
	choose = func(chosen, rest []expr) bool {
		if len(chosen) == count {
			choices = append(choices, and(chosen...))
			return len(choices) <= maxCombinations
		}
		for i := 0; len(chosen)+len(rest)-i >= count; i++ {
			if !choose(append(slices.Clip(chosen), rest[i]), rest[i+1:]) {
				return false
			}
		}
		return true
	}
	ok = len(kids) <= maxCombinations && choose(nil, kids)
	return or(choices...), ok
}

// write spells an expression that is no constant. It stops soon after limit bytes, as combinations multiply.
func (e expr) write(b *strings.Builder, grouped bool, limit int) {
	switch {
	case b.Len() > limit:
	case e.op == opTerm:
		b.WriteString(e.text)
	case e.op == opNot:
		b.WriteByte('-')
		e.kids[0].write(b, true, limit)
	case grouped:
		b.WriteByte('(')
		e.write(b, false, limit)
		b.WriteByte(')')
	default:
		separator := " "
		if e.op == opOr {
			separator = " OR "
		}
		for i, kid := range e.kids {
			if i > 0 {
				b.WriteString(separator)
			}
			kid.write(b, true, limit)
		}
	}
}
