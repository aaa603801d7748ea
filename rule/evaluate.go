package rule

import (
	"bytes"
	"slices"

	"github.com/millrace/millrace/internal/text/clause"
	"github.com/millrace/millrace/internal/text/words"
	"github.com/millrace/millrace/post"
)

// Matches reports whether p satisfies the rule.
func (r *Rule) Matches(p *post.Post) bool {
	return combine(r.root(), read(p).holds)
}

// combine evaluates the ANDs, ORs and negations of n, and calls leaf for every other clause.
func combine(n *clause.Node, leaf func(*clause.Node) bool) bool {
	switch n.Op {
	case clause.Not:
		return !combine(&n.Kids[0], leaf)
	case clause.And, clause.Or:
		decisive := n.Op == clause.Or
		for i := range n.Kids {
			if combine(&n.Kids[i], leaf) == decisive {
				return decisive
			}
		}
		return !decisive
	default:
		return leaf(n)
	}
}

// subject is a post made ready for evaluation.
type subject struct {
	clause.Document
	// indexes lists where each bare term stands in Terms.
	indexes map[words.Term][]int
	// places has the position of each of Terms, with every gap counted at its full width.
	places []int
}

func read(p *post.Post) *subject {
	s := &subject{indexes: map[words.Term][]int{}}
	s.Read(p, clause.AllFields)
	place := 0
	for i, term := range s.Terms {
		s.indexes[term.Bare()] = append(s.indexes[term.Bare()], i)
		s.places = append(s.places, place)
		place++
		if term == words.Gap {
			place += clause.GapWidth
		}
	}
	return s
}

func (s *subject) holds(n *clause.Node) bool {
	switch n.Op {
	case clause.Substring:
		return bytes.Contains(s.Haystack(n.Field), []byte(n.Arg.Substring))
	case clause.Range:
		return n.Arg.Min <= s.Number(n.Field) && s.Number(n.Field) <= n.Arg.Max
	case clause.Within:
		return s.Located && n.Arg.Region.Contains(s.Area)
	}
	if n.Slop == 0 {
		return len(s.find(n.Terms)) > 0
	}
	units := clause.AppendUnits(nil, n.Terms, words.Term.Joined)
	for i, u := range units {
		if u.Twin >= 0 {
			units[i].Places = units[u.Twin].Places
			continue
		}
		units[i].Places = s.find(n.Terms[u.Offset:][:u.Len])
		if len(units[i].Places) == 0 {
			return false
		}
	}
	held, _ := clause.Near(units, int(n.Slop))
	return held
}

// find returns the places where the terms stand, adjacent and in order.
func (s *subject) find(terms []words.Term) (places []int) {
	fits := func(want, got words.Term) bool { return want == got || want == got.Bare() }
	for _, i := range s.indexes[terms[0]] {
		if slices.EqualFunc(terms, s.Terms[i:min(i+len(terms), len(s.Terms))], fits) {
			places = append(places, s.places[i])
		}
	}
	return places
}
