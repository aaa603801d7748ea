package match

import (
	"math"
	"unsafe"

	"github.com/millrace/millrace/internal/text/clause"
	"github.com/millrace/millrace/internal/text/words"
)

// program is a clause in prefix form. Its first word holds an opcode, a
// negation bit and a number: a term for opTerm, and otherwise how many words follow.
// Only leaves are negated.
type program []uint32

// Opcodes rise with their cost, so sorting the parts of an AND or an OR puts the cheap ones first.
const (
	opTerm      uint32 = iota << 28
	opPhrase           // terms
	opRange            // field, least (2), most (2)
	opOr               // programs
	opAnd              // programs
	opWithin           // west, south, east, north, radius (2 each)
	opMeta             // key (2), least (2), most (2)
	opNear             // slop, terms
	opPrefixed         // slop, then each words.Term (4)
	opSubstring        // field, length, bytes
	opRegex            // the term of its source, and then its packed form if it has one

	opMask     = 15 << 28
	negated    = 1 << 27
	numberMask = negated - 1
	// joinedTerm marks a term of a phrase, or of a post, as words.Term.Joined does.
	joinedTerm = 1 << 31
)

func (p program) op() uint32    { return p[0] & opMask }
func (p program) negated() bool { return p[0]&negated != 0 }

// cut splits off the first of a run of programs.
func (p program) cut() (first, rest program) {
	size := uint32(1)
	if p.op() != opTerm {
		size += p[0] & numberMask
	}
	return p[:size], p[size:]
}

// phrase returns the terms of an opPhrase or an opNear.
func (p program) phrase() []termID {
	if p.op() == opNear {
		return p[2:]
	}
	return p[1:]
}

func (p program) field() words.Field { return words.Field(p[1]) }

func (p program) bounds() (least, most int64) {
	return int64(fromHalves(p[2:])), int64(fromHalves(p[4:]))
}

func (p program) metaBounds() (key uint64, least, most int64) {
	return fromHalves(p[1:]), int64(fromHalves(p[3:])), int64(fromHalves(p[5:]))
}

// appendPrefixed appends the terms of an opPrefixed.
func (p program) appendPrefixed(dst []words.Term) []words.Term {
	for rest := p[2:]; len(rest) > 0; rest = rest[4:] {
		dst = append(dst, words.Term{Lo: fromHalves(rest), Hi: fromHalves(rest[2:])})
	}
	return dst
}

func (p program) substring() []byte { return bytesOf(p[3:])[:p[2]] }

func (p program) region() clause.Region {
	f := func(i int) float64 { return math.Float64frombits(fromHalves(p[1+2*i:])) }
	return clause.Region{Box: clause.Box{West: f(0), South: f(1), East: f(2), North: f(3)}, RadiusKM: f(4)}
}

// eachLeaf calls visit for every clause of p that is not an AND or an OR.
func (p program) eachLeaf(visit func(program)) {
	for len(p) > 0 {
		if op := p.op(); op == opAnd || op == opOr {
			p = p[1:]
			continue
		}
		var leaf program
		leaf, p = p.cut()
		visit(leaf)
	}
}

func appendHalves(dst []uint32, n uint64) []uint32 { return append(dst, uint32(n), uint32(n>>32)) }

func fromHalves(halves []uint32) uint64 { return uint64(halves[0]) | uint64(halves[1])<<32 }

func bytesOf(w []uint32) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(w))), 4*len(w))
}
