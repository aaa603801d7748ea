package match

import (
	"cmp"
	"slices"

	"github.com/millrace/millrace/internal/text/words"
)

// An AND of ORs is multiplied out to maxProduct entries, or to maxGrowth times its largest group.
// Beyond that, the rarest groups alone file the branch and the program checks the others.
const maxProduct, maxGrowth = 16, 4

// requirement is up to three terms that a post must all have, the rarest first. Unused ids are zero.
type requirement struct {
	ids         [3]termID
	frequencies [3]float32
}

// add keeps a term if it is among the three rarest.
func (n *requirement) add(id termID, frequency float32) {
	if id == 0 || slices.Contains(n.ids[:], id) {
		return
	}
	for i := range n.ids {
		if n.ids[i] == 0 || frequency < n.frequencies[i] {
			n.ids[i], id = id, n.ids[i]
			n.frequencies[i], frequency = frequency, n.frequencies[i]
			if id == 0 {
				return
			}
		}
	}
}

// option is the run of requirements that covers one part of an AND, and how often a post would scan one of them.
type option struct {
	start, end int
	cost       float32
}

// planner chooses where to file a branch.
type planner struct {
	terms        *dictionary
	rarity       rarity
	requirements []requirement
	options      []option
	derived      []words.Term
}

// plan returns requirements such that a post that satisfies p meets at least one.
// There always are some, since no rule matches only for what a post lacks.
// The result is valid until the next call.
func (pl *planner) plan(p program, r rarity) []requirement {
	pl.requirements = pl.requirements[:0]
	pl.rarity = r
	pl.cover(p)
	return pl.requirements
}

// cover appends the requirements of p, or nothing if a post needs nothing to satisfy it.
func (pl *planner) cover(p program) {
	if p.negated() {
		return
	}
	var all requirement
	switch p.op() {
	case opAnd:
		pl.coverAnd(p[1:])
	case opOr:
		pl.coverOr(p[1:])
	case opRange:
		least, most := p.bounds()
		pl.coverOneOf(appendBlocks(pl.derived[:0], p.field(), uint64(least), uint64(most)))
	case opMeta:
		key, least, most := p.metaBounds()
		pl.coverOneOf(appendMetaBlocks(pl.derived[:0], key, least, most))
	case opWithin:
		pl.coverOneOf(appendCells(pl.derived[:0], p.region().Bounds()))
	case opTerm:
		pl.require(&all, p[0]&numberMask)
	case opPhrase, opNear:
		for _, id := range p.phrase() {
			pl.require(&all, id&^joinedTerm)
		}
	case opSubstring:
		pl.derived = appendTiles(pl.derived[:0], p.field(), p.substring())
		for _, tile := range pl.derived {
			pl.require(&all, pl.terms.intern(tile))
		}
	}
	if all.ids[0] != 0 {
		pl.requirements = append(pl.requirements, all)
	}
}

func (pl *planner) require(n *requirement, id termID) {
	n.add(id, pl.rarity.frequency(pl.terms.slot(id), pl.terms.byID[id].uses))
}

func (pl *planner) coverOneOf(terms []words.Term) {
	pl.derived = terms
	for _, term := range terms {
		var n requirement
		pl.require(&n, pl.terms.intern(term))
		pl.requirements = append(pl.requirements, n)
	}
}

func (pl *planner) coverOr(parts program) {
	for start := len(pl.requirements); len(parts) > 0; {
		var part program
		part, parts = parts.cut()
		before := len(pl.requirements)
		pl.cover(part)
		if len(pl.requirements) == before {
			pl.requirements = pl.requirements[:start]
			return
		}
	}
}

func (pl *planner) coverAnd(parts program) {
	start := len(pl.requirements)
	base := len(pl.options)
	limit := maxProduct
	size := len(parts) // size keeps nested groups from growing at every level
	for len(parts) > 0 {
		var part program
		part, parts = parts.cut()
		o := option{start: len(pl.requirements)}
		pl.cover(part)
		o.end = len(pl.requirements)
		for _, n := range pl.requirements[o.start:] {
			o.cost += n.frequencies[0]
		}
		if o.end > o.start {
			pl.options = append(pl.options, o)
			limit = max(limit, maxGrowth*min(o.end-o.start, size))
		}
	}
	options := pl.options[base:]
	pl.options = pl.options[:base]
	if len(options) == 0 {
		return
	}
	slices.SortFunc(options, func(a, b option) int { return cmp.Compare(a.cost, b.cost) })
	best := options[0]
	for _, o := range options[1:] {
		switch count := o.end - o.start; {
		case count == 1:
			for i := best.start; i < best.end; i++ {
				pl.requirements[i] = both(pl.requirements[i], pl.requirements[o.start])
			}
		case count*(best.end-best.start) <= limit:
			product := option{start: len(pl.requirements)}
			for i := best.start; i < best.end; i++ {
				for j := o.start; j < o.end; j++ {
					pl.requirements = append(pl.requirements, both(pl.requirements[i], pl.requirements[j]))
				}
			}
			product.end = len(pl.requirements)
			best = product
		}
	}
	pl.requirements = append(pl.requirements[:start], pl.requirements[best.start:best.end]...)
}

func both(a, b requirement) requirement {
	for i, id := range b.ids {
		a.add(id, b.frequencies[i])
	}
	return a
}
