package match

import (
	"cmp"
	"slices"

	"github.com/millrace/millrace/internal/text/words"
)

// An AND of ORs is multiplied out to maxProduct entries, or to maxGrowth times its largest group.
// Beyond that, the rarest groups alone file the branch and the program checks the others.
const maxProduct, maxGrowth = 16, 4

// need is up to three terms that a post must all have, the rarest first. Unused places are zero.
type need struct {
	ids    [3]termID
	shares [3]float32
}

// add keeps a term if it is among the three rarest.
func (n *need) add(id termID, share float32) {
	if id == 0 || slices.Contains(n.ids[:], id) {
		return
	}
	for i := range n.ids {
		if n.ids[i] == 0 || share < n.shares[i] {
			n.ids[i], id = id, n.ids[i]
			n.shares[i], share = share, n.shares[i]
			if id == 0 {
				return
			}
		}
	}
}

// option is the run of needs that covers one part of an AND, and how often a post would scan one of them.
type option struct {
	start, end int
	cost       float32
}

// planner chooses where to file a branch.
type planner struct {
	terms   *dictionary
	rarity  rarity
	needs   []need
	options []option
	derived []words.Term
}

// plan returns needs such that a post that satisfies p meets at least one.
// There always are some, since no rule matches only for what a post lacks.
// The result is valid until the next call.
func (pl *planner) plan(p program, r rarity) []need {
	pl.needs, pl.rarity = pl.needs[:0], r
	pl.cover(p)
	return pl.needs
}

// cover appends the needs of p, or nothing if a post needs nothing to satisfy it.
func (pl *planner) cover(p program) {
	if p.negated() {
		return
	}
	var all need
	switch p.op() {
	case opAnd:
		pl.coverAnd(p[1:])
	case opOr:
		pl.coverOr(p[1:])
	case opRange:
		least, most := p.bounds()
		pl.coverOneOf(appendBlocks(pl.derived[:0], p.field(), uint64(least), uint64(most)))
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
		pl.needs = append(pl.needs, all)
	}
}

func (pl *planner) require(n *need, id termID) {
	n.add(id, pl.rarity.share(pl.terms.slot(id), pl.terms.byID[id].uses))
}

func (pl *planner) coverOneOf(terms []words.Term) {
	pl.derived = terms
	for _, term := range terms {
		var n need
		pl.require(&n, pl.terms.intern(term))
		pl.needs = append(pl.needs, n)
	}
}

func (pl *planner) coverOr(parts program) {
	for start := len(pl.needs); len(parts) > 0; {
		var part program
		part, parts = parts.cut()
		before := len(pl.needs)
		pl.cover(part)
		if len(pl.needs) == before {
			pl.needs = pl.needs[:start]
			return
		}
	}
}

func (pl *planner) coverAnd(parts program) {
	start, base := len(pl.needs), len(pl.options)
	size, limit := len(parts), maxProduct // size keeps nested groups from growing at every level
	for len(parts) > 0 {
		var part program
		part, parts = parts.cut()
		o := option{start: len(pl.needs)}
		pl.cover(part)
		o.end = len(pl.needs)
		for _, n := range pl.needs[o.start:] {
			o.cost += n.shares[0]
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
				pl.needs[i] = both(pl.needs[i], pl.needs[o.start])
			}
		case count*(best.end-best.start) <= limit:
			product := option{start: len(pl.needs)}
			for i := best.start; i < best.end; i++ {
				for j := o.start; j < o.end; j++ {
					pl.needs = append(pl.needs, both(pl.needs[i], pl.needs[j]))
				}
			}
			product.end = len(pl.needs)
			best = product
		}
	}
	pl.needs = append(pl.needs[:start], pl.needs[best.start:best.end]...)
}

func both(a, b need) need {
	for i, id := range b.ids {
		a.add(id, b.shares[i])
	}
	return a
}
