package fulltext

import (
	"bytes"
	"slices"

	"github.com/millrace/millrace/internal/store/segment"
	"github.com/millrace/millrace/internal/text/clause"
	"github.com/millrace/millrace/internal/text/words"
	"github.com/millrace/millrace/rule"
)

// Plan is what postings can say about a rule. A post that is Possible but not Certain must be read, and confirmed by
// the rule's own evaluation: the index has no positions for phrases, and no terms for substrings, letter case,
// numbers or places.
type Plan struct {
	// Possible holds for every post that matches, and Certain only for posts that do. Unsure is the difference.
	Possible, Certain, Unsure segment.Query
	// IfRedacted holds for every post that could match once some of the posts inside it were taken out.
	IfRedacted segment.Query
}

// NewPlan plans a rule. withID must hold for the posts whose id is the given one, in any ASCII letter case.
func NewPlan(r *rule.Rule, withID func(id string) segment.Query) Plan {
	tree := (*clause.Tree)(r)
	p := planner{spellings: tree.Spellings(), withID: withID, exact: true, itemsLeft: maxListItems}
	b := p.bounds(tree.Root())
	unsure := segment.Or(segment.Outdated(), segment.Suspect())
	plan := Plan{
		Possible:   segment.Or(segment.Outdated(), b.upper, segment.And(segment.Suspect(), b.ifRedacted)),
		Certain:    segment.And(segment.Not(unsure), b.lower),
		IfRedacted: b.ifRedacted,
	}
	plan.Unsure = segment.And(plan.Possible, segment.Not(plan.Certain))
	if p.exact {
		// The same, but it reads no postings of a segment that has nothing to be unsure of.
		plan.Unsure = segment.And(unsure, plan.Possible)
	}
	return plan
}

type planner struct {
	spellings words.Spellings
	withID    func(string) segment.Query
	exact     bool
	itemsLeft int
}

// maxListItems of a rule's lists are looked up. A longer list is quicker to try on every post.
const maxListItems = 10_000

// bounds are those of the set of posts for which a clause holds.
type bounds struct {
	lower, upper segment.Query
	// ifRedacted is the upper bound for a post that is served with less than was indexed, as when the post that it
	// quotes has been deleted. A negation may then hold whatever the postings say.
	ifRedacted segment.Query
}

func (p *planner) bounds(n *clause.Node) bounds {
	switch n.Op {
	case clause.Not:
		kid := p.bounds(&n.Kids[0])
		return bounds{lower: segment.Not(kid.upper), upper: segment.Not(kid.lower), ifRedacted: segment.And()}
	case clause.And:
		return p.group(n, segment.And)
	case clause.Or:
		return p.group(n, segment.Or)
	case clause.Phrase, clause.Prefixed:
		if n.Field == clause.Cased {
			return p.atMost(p.bounds(n.Arg.Implied).upper)
		}
		return p.phrase(n.Terms)
	case clause.InList:
		return p.list(n)
	case clause.MetaRange:
		key := slices.Concat([]byte{byte(clause.Meta)}, []byte(n.Arg.Name), []byte{0xFF})
		return p.atMost(segment.Prefix(key[:min(len(key), maxTermBytes-termHashBytes)]))
	case clause.Within:
		return p.atMost(p.term(clause.Has, words.NewTerm(clause.Has, []byte("geo"))))
	default:
		return p.atMost(segment.And())
	}
}

func (p *planner) group(n *clause.Node, join func(...segment.Query) segment.Query) bounds {
	kids := make([]bounds, len(n.Kids))
	for i := range n.Kids {
		kids[i] = p.bounds(&n.Kids[i])
	}
	return joinBounds(kids, join)
}

func (p *planner) list(n *clause.Node) bounds {
	list := n.Arg.List
	if list == nil {
		return bounds{}
	}
	if list.Len() > p.itemsLeft {
		return p.atMost(segment.And())
	}
	ofRule := p.spellings
	var reader clause.ItemReader
	var kids []bounds
	for item := range list.Items() {
		p.itemsLeft--
		for _, terms := range reader.Read(item, n.Field) {
			p.spellings = reader.Spellings
			kids = append(kids, p.phrase(terms))
		}
	}
	p.spellings = ofRule
	return joinBounds(kids, segment.Or)
}

func joinBounds(kids []bounds, join func(...segment.Query) segment.Query) bounds {
	var lower, upper, ifRedacted []segment.Query
	for _, kid := range kids {
		lower = append(lower, kid.lower)
		upper = append(upper, kid.upper)
		ifRedacted = append(ifRedacted, kid.ifRedacted)
	}
	return bounds{join(lower...), join(upper...), join(ifRedacted...)}
}

// atMost returns the bounds of a clause that postings can only narrow down.
func (p *planner) atMost(q segment.Query) bounds {
	p.exact = false
	return bounds{lower: segment.Or(), upper: q, ifRedacted: q}
}

func (p *planner) phrase(phrase []words.Term) bounds {
	field := phrase[0].Field()
	terms := make([]segment.Query, len(phrase))
	for i, term := range phrase {
		terms[i] = p.word(term)
	}
	all := segment.And(terms...)
	b := bounds{lower: all, upper: all, ifRedacted: all}
	// A word with accents may start with a prefix that it lacks without them, and the reverse.
	foldedPrefix := field == clause.Unaccented && phrase[0].IsPrefix()
	if len(terms) > 1 || phrase[0].Joined() || isAmongKeywords(field) || isPostID(field) || foldedPrefix {
		b = p.atMost(all)
	}
	// These are taken from a reference's id once the post that it carried is gone, so redaction can add them.
	if field == clause.Conversation || field == clause.To || field == clause.RepostsOf {
		b.ifRedacted = segment.And()
	}
	return b
}

// word returns the posts that may have a term.
func (p *planner) word(term words.Term) segment.Query {
	switch field := term.Field(); {
	case isAmongKeywords(field):
		return p.term(clause.Keyword, term)
	case field == clause.Unaccented:
		return segment.Or(p.term(field, term), p.term(clause.Keyword, term))
	case field == clause.Conversation:
		id := string(p.spellings.Append(nil, term))
		return segment.Or(p.term(field, term), p.withID(id), p.withID("twitter:"+id))
	case field == clause.From:
		author := p.spellings.Append([]byte{AuthorKind}, term)
		if bytes.HasPrefix(author[1:], []byte("@")) {
			return p.term(field, term) // a rule never sees the first @ of an id
		}
		return segment.Or(p.term(field, term), segment.Term(Shorten(author)))
	default:
		return p.term(field, term)
	}
}

func (p *planner) term(field words.Field, term words.Term) segment.Query {
	text := p.spellings.Append([]byte{byte(field)}, term)
	if term.IsPrefix() {
		return segment.Prefix(text) // Shorten keeps as much of a word as a prefix can have
	}
	return segment.Term(stored(text))
}
