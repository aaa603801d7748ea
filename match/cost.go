package match

import (
	"sync/atomic"

	"github.com/millrace/millrace/internal/text/clause"
	"github.com/millrace/millrace/post"
	"github.com/millrace/millrace/rule"
)

// What each kind of work adds to a cost. The unit is about a nanosecond, when the memory involved is in a cache.
const (
	candidateCost = 2
	evaluatedCost = 30
	stepCost      = 3
	matchCost     = 30
)

// candidateStride is how many index entries Attribute takes one of to stand for.
const candidateStride = 8

// Cost returns the matcher's total work on rules, as one number that is roughly proportional to its time. It is counted
// and not measured, so it does not depend on the machine or its load. Reading the posts is not in it.
func (m *Matcher) Cost() int64 {
	w := m.work
	return int64(w.Candidates*candidateCost+w.Evaluated*evaluatedCost+w.Matches*matchCost) + int64(m.steps)*stepCost
}

// Attribute is [Matcher.Match], and also divides what that adds to [Matcher.Cost] among the rules. It may call charge
// several times for a rule. Rules that share a branch share its cost. charge must not change the index.
func (m *Matcher) Attribute(dst []ID, p *post.Post, charge func(id ID, cost float64)) []ID {
	// The lists and branches that match leaves behind are not reused while this is held.
	active := m.ix.arena.grace.enter(m.stripe)
	defer active.Add(-1)
	version := m.ix.version.Load()
	start := len(dst)
	dst = m.Match(dst, p)
	for _, id := range dst[start:] {
		charge(id, matchCost)
	}
	skip := 0
	for _, l := range m.lists {
		entries := m.ix.arena.entries(l)
		for ; skip < int(l.count()); skip += candidateStride {
			m.chargeBranch(entry(entries[skip*int(entryWords):]).branch(), candidateCost*candidateStride, charge)
		}
		skip -= int(l.count())
	}

	// Match has cleared the marks of the post's terms, which programs test.
	for _, id := range m.found {
		m.present.set(id)
	}
	steps := m.steps
	for _, at := range m.distinctBranches() {
		if fromHalves(m.ix.arena.at(at)[branchVersion:]) > version {
			continue // its terms may be past the end of the marks
		}
		before := m.steps
		m.run(programOf(m.ix.arena.at(at)))
		m.chargeBranch(at, evaluatedCost+float64(m.steps-before)*stepCost, charge)
	}
	m.steps = steps
	for _, id := range m.found {
		m.present[id/64] = 0
	}
	return dst
}

// AttributeLists divides among the lists what looking in them added to [Matcher.Cost] in the last match. That is no
// rule's doing: lists that are indexed together are all looked in, whether a rule names them or not. charge must not
// use the lists.
func (m *Matcher) AttributeLists(charge func(l *rule.List, cost float64)) {
	all := m.ix.lists.Load()
	if all == nil {
		return
	}
	want := clause.Fields(m.ix.terms.inUse.fields.Load())
	for _, lists := range *all {
		for _, use := range listUses {
			if want.Has(use) {
				lists.Attribute(&m.doc, use, func(l *clause.List, steps int) {
					charge((*rule.List)(l), float64(steps*listStepCost*stepCost))
				})
			}
		}
	}
}

func (m *Matcher) chargeBranch(at ref, cost float64, charge func(ID, float64)) {
	branch := m.ix.arena.at(at)
	ids := m.spareIDs[:0]
	if first := atomic.LoadUint32(&branch[branchFirst]); first != noRule {
		ids = append(ids, ID(first))
	}
	if more := ref(atomic.LoadUint32(&branch[branchOthers])); more != 0 {
		ids = appendOthers(ids, m.ix.arena.at(more))
	}
	for _, id := range ids {
		charge(id, cost/float64(len(ids)))
	}
	m.spareIDs = ids
}
