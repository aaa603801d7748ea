package rule

import (
	"bytes"
	"slices"
	"sync"

	"github.com/millrace/millrace/internal/text/clause"
	"github.com/millrace/millrace/internal/text/words"
	"github.com/millrace/millrace/post"
)

// Matches reports whether p satisfies the rule.
func (r *Rule) Matches(p *post.Post) bool { return r.MatchesWith(p, nil) }

// MatchesWith is Matches for a caller that shares a core, or may give up. A large regular expression can take seconds
// on a long post, so it calls proceed every few milliseconds. Once that returns false, the result means nothing.
func (r *Rule) MatchesWith(p *post.Post, proceed func() bool) bool {
	s := subjects.Get().(*subject)
	s.proceed = proceed
	defer func() {
		s.proceed = nil
		subjects.Put(s)
	}()
	s.read(p, fieldsOf(r.root()))
	return combine(r.root(), s.holds)
}

// subjects are reused, since a search evaluates one rule on many posts.
var subjects = sync.Pool{New: func() any { return new(subject) }}

// fieldsOf returns the fields that a clause asks about.
func fieldsOf(n *clause.Node) clause.Fields {
	fields := clause.Fields(0).With(n.Field)
	for _, term := range n.Terms {
		fields = fields.With(term.Field())
	}
	if n.Op == clause.Prefixed {
		fields = fields.With(clause.Spelled)
	}
	for i := range n.Kids {
		fields |= fieldsOf(&n.Kids[i])
	}
	return fields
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
	// first says where each bare term first stands in Terms, and next where the same one stands again, or zero.
	first map[words.Term]int
	next  []int
	// places has the position of each of Terms, with every gap counted at its full width.
	places []int
	// proceed may be nil.
	proceed func() bool
}

// maxReusedTerms keeps one long post from leaving a map that is slow to clear.
const maxReusedTerms = 256

func (s *subject) read(p *post.Post, fields clause.Fields) {
	if s.first == nil || len(s.first) > maxReusedTerms {
		s.first = map[words.Term]int{}
	}
	clear(s.first)
	s.Read(p, fields)
	s.next = slices.Grow(s.next[:0], len(s.Terms))[:len(s.Terms)]
	for i, term := range slices.Backward(s.Terms) {
		s.next[i] = s.first[term.Bare()]
		s.first[term.Bare()] = i
	}
	s.places = s.places[:0]
	place := 0
	for _, term := range s.Terms {
		s.places = append(s.places, place)
		place++
		if term == words.Gap {
			place += clause.GapWidth
		}
	}
}

func (s *subject) holds(n *clause.Node) bool {
	switch n.Op {
	case clause.Substring:
		return bytes.Contains(s.Haystack(n.Field), []byte(n.Arg.Substring))
	case clause.Range:
		return n.Arg.Min <= s.Number(n.Field) && s.Number(n.Field) <= n.Arg.Max
	case clause.Within:
		return s.Located && n.Arg.Region.Contains(s.Area)
	case clause.Prefixed:
		held, _ := s.HasPrefixed(n.Terms, int(n.Slop))
		return held
	case clause.Regex:
		return s.Finds(n.Arg.Pattern, s.proceed)
	case clause.MetaRange:
		return s.HasMetaWithin(n.Arg.Key, n.Arg.Min, n.Arg.Max)
	case clause.InList:
		return n.Arg.List != nil && n.Arg.List.Holds(&s.Document, n.Field)
	}
	if n.Slop == 0 {
		return len(s.find(n.Terms)) > 0
	}
	units := clause.AppendUnits(nil, n.Terms, words.Term.Joined)
	for i, u := range units {
		if u.SameAs >= 0 {
			units[i].Places = units[u.SameAs].Places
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
	i, found := s.first[terms[0]]
	for ; found; found = i != 0 {
		if slices.EqualFunc(terms, s.Terms[i:min(i+len(terms), len(s.Terms))], fits) {
			places = append(places, s.places[i])
		}
		i = s.next[i]
	}
	return places
}
