package match

import (
	"math"
	"slices"
	"sync/atomic"

	"github.com/millrace/millrace/internal/text/clause"
	"github.com/millrace/millrace/internal/text/words"
)

// compiler turns rules into canonical programs: negations are pushed to the
// leaves, nested ANDs and ORs are flattened, and their parts are sorted and
// made distinct. Rules that differ only in such ways get the same program.
type compiler struct {
	terms    *dictionary
	patterns *patterns
	// lists has every index of lists that a rule has used. Matchers read it.
	lists *atomic.Pointer[[]*clause.Lists]

	code   program
	parts  []program
	sorted program
}

// compile returns a program that is valid until the next call.
func (c *compiler) compile(root *clause.Node) program {
	c.code = c.code[:0]
	c.prefetch(c.terms.table.Load(), root)
	c.emit(root, 0)
	return c.code
}

// prefetch starts loading the slots of all of a rule's terms at once.
func (c *compiler) prefetch(t *table, n *clause.Node) {
	for _, term := range n.Terms {
		t.prefetch(t.bucket(term.Bare()))
	}
	for i := range n.Kids {
		c.prefetch(t, &n.Kids[i])
	}
}

// emit appends the program for n. sign is negated or zero.
func (c *compiler) emit(n *clause.Node, sign uint32) {
	switch {
	case n.Op == clause.Not:
		c.emit(&n.Kids[0], sign^negated)
	case n.Op == clause.And && sign == 0, n.Op == clause.Or && sign != 0:
		c.emitGroup(opAnd, n.Kids, sign)
	case n.Op == clause.And, n.Op == clause.Or:
		c.emitGroup(opOr, n.Kids, sign)
	case len(n.Terms) == 1:
		c.code = append(c.code, opTerm|sign|c.terms.intern(n.Terms[0]))
	case n.Op == clause.InList:
		c.code = append(c.code, opTerm|sign|c.terms.intern(c.listTerm(n)))
	case n.Op == clause.Prefixed, n.Op == clause.Regex && n.Arg.Implied != nil:
		c.emitGuarded(n, sign)
	default:
		c.emitLeaf(n, sign)
	}
}

func (c *compiler) emitLeaf(n *clause.Node, sign uint32) {
	start := len(c.code)
	c.code = append(c.code, 0)
	op := c.emitOperands(n)
	c.code[start] = op | sign | uint32(len(c.code)-start-1)
}

// emitGuarded joins a costly clause to the cheap ones that it implies. They file the branch, and are tried first.
func (c *compiler) emitGuarded(n *clause.Node, sign uint32) {
	start := len(c.code)
	if n.Op == clause.Regex {
		c.emit(n.Arg.Implied, sign)
	}
	for _, term := range n.Terms {
		c.code = append(c.code, opTerm|sign|c.terms.intern(term.Bare()))
	}
	c.emitLeaf(n, sign)
	if sign == 0 {
		c.join(opAnd, start)
	} else {
		c.join(opOr, start)
	}
}

func (c *compiler) listTerm(n *clause.Node) words.Term {
	if n.Arg.List == nil {
		return words.NewTerm(clause.Keyword, nil) // no post has it
	}
	var known []*clause.Lists
	if all := c.lists.Load(); all != nil {
		known = *all
	}
	if lists := n.Arg.List.Lists(); !slices.Contains(known, lists) {
		c.lists.Store(new(append(known, lists)))
	}
	return n.Arg.List.Term(n.Field)
}

func (c *compiler) emitOperands(n *clause.Node) (op uint32) {
	switch n.Op {
	case clause.Range:
		c.code = append(c.code, uint32(n.Field))
		c.code = appendHalves(c.code, uint64(n.Arg.Min))
		c.code = appendHalves(c.code, uint64(n.Arg.Max))
		return opRange
	case clause.MetaRange:
		c.code = appendHalves(c.code, n.Arg.Key)
		c.code = appendHalves(c.code, uint64(n.Arg.Min))
		c.code = appendHalves(c.code, uint64(n.Arg.Max))
		return opMeta
	case clause.Prefixed:
		c.code = append(c.code, uint32(n.Slop))
		for _, term := range n.Terms {
			c.code = appendHalves(appendHalves(c.code, term.Lo), term.Hi)
		}
		return opPrefixed
	case clause.Regex:
		c.code = append(c.code, c.patterns.intern(c.terms, n.Arg.Pattern))
		c.code = appendPacked(c.code, n.Arg.Pattern)
		return opRegex
	case clause.Within:
		r := n.Arg.Region
		for _, f := range [...]float64{r.West, r.South, r.East, r.North, r.RadiusKM} {
			c.code = appendHalves(c.code, math.Float64bits(f))
		}
		return opWithin
	case clause.Substring:
		text := n.Arg.Substring
		c.code = append(c.code, uint32(n.Field), uint32(len(text)))
		start := len(c.code)
		c.code = append(c.code, make([]uint32, (len(text)+3)/4)...)
		copy(bytesOf(c.code[start:]), text)
		return opSubstring
	}
	op = opPhrase
	if n.Slop > 0 {
		op = opNear
		c.code = append(c.code, uint32(n.Slop))
	}
	for _, term := range n.Terms {
		id := c.terms.intern(term.Bare())
		if term.Joined() {
			id |= joinedTerm
		}
		c.code = append(c.code, id)
	}
	return op
}

func (c *compiler) emitGroup(op uint32, kids []clause.Node, sign uint32) {
	start := len(c.code)
	for i := range kids {
		c.emit(&kids[i], sign)
	}
	c.join(op, start)
}

// join makes one group of the programs from start on.
func (c *compiler) join(op uint32, start int) {
	c.parts = c.parts[:0]
	for rest := c.code[start:]; len(rest) > 0; {
		if rest.op() == op {
			rest = rest[1:] // its parts become ours
			continue
		}
		var part program
		part, rest = rest.cut()
		c.parts = append(c.parts, part)
	}
	slices.SortFunc(c.parts, slices.Compare)
	c.parts = slices.CompactFunc(c.parts, slices.Equal)
	c.sorted = c.sorted[:0]
	for _, part := range c.parts {
		c.sorted = append(c.sorted, part...)
	}
	c.code = c.code[:start]
	if len(c.parts) > 1 {
		c.code = append(c.code, op|uint32(len(c.sorted)))
	}
	c.code = append(c.code, c.sorted...)
}
