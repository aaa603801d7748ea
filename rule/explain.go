package rule

import (
	"strings"

	"github.com/millrace/millrace/internal/text/clause"
	"github.com/millrace/millrace/internal/text/words"
	"github.com/millrace/millrace/post"
)

// Explanation says how a rule was read, and why it does or does not match a post.
type Explanation struct {
	// Warnings holds those of [Rule.Warnings], and notes on operators that some sources cannot satisfy.
	Warnings []string
	Clause   Clause
}

// Clause is a rule or a part of one.
type Clause struct {
	// Kind is "and", "or", "not", "keyword", "prefix", "phrase", "proximity", "domain",
	// "hashtag", "mention", "cashtag" or "operator".
	Kind string
	Text string
	// Held is whether the post satisfied the clause.
	Held  bool
	Parts []Clause
}

// Explain takes the rule apart and tries each part on p. If p is nil, no part has held.
func (r *Rule) Explain(p *post.Post) Explanation {
	var e explainer
	if p != nil {
		e.subject = new(subject)
		e.subject.read(p, clause.AllFields)
	}
	explanation := Explanation{Warnings: r.Warnings(), Clause: e.explain(r.root())}
	if e.needsProfile != "" {
		explanation.Warnings = append(explanation.Warnings, shown(e.needsProfile)+
			" needs a handle or a profile, which Bluesky's events do not carry; there, name users by their did")
	}
	return explanation
}

type explainer struct {
	subject      *subject
	needsProfile string
}

func (e *explainer) explain(n *clause.Node) Clause {
	c := Clause{Kind: kindOf(n), Text: spell(n)}
	if n.Spelling != "" {
		c.Held = e.subject != nil && combine(n, e.subject.holds)
		if e.needsProfile == "" && needsProfile(n) {
			e.needsProfile = n.Spelling
		}
		return c
	}
	held := 0
	for i := range n.Kids {
		part := e.explain(&n.Kids[i])
		c.Parts = append(c.Parts, part)
		if part.Held {
			held++
		}
	}
	c.Held = e.subject != nil &&
		(n.Op == clause.And && held == len(n.Kids) || n.Op == clause.Or && held > 0 || n.Op == clause.Not && held == 0)
	return c
}

func kindOf(n *clause.Node) string {
	switch {
	case n.Op == clause.And:
		return "and"
	case n.Op == clause.Not:
		return "not"
	case n.Op == clause.Or && n.Spelling == "":
		return "or"
	case n.Op == clause.Or && n.Kids[1].Field == clause.Host:
		return "domain"
	case n.Op == clause.Or:
		return kindOf(usualReading(n))
	case n.Field == clause.Hashtag:
		return "hashtag"
	case n.Field == clause.Mention:
		return "mention"
	case n.Field == clause.Cashtag:
		return "cashtag"
	case n.Field != clause.Keyword:
		return "operator"
	case n.Slop > 0:
		return "proximity"
	}
	if units := clause.AppendUnits(nil, n.Terms, words.Term.Joined); len(units) > 1 {
		return "phrase"
	}
	if n.Op == clause.Prefixed {
		return "prefix"
	}
	return "keyword"
}

// usualReading returns the first of the ways in which one term is read.
func usualReading(term *clause.Node) *clause.Node {
	for len(term.Kids) > 0 {
		term = &term.Kids[0]
	}
	return term
}

func needsProfile(term *clause.Node) bool {
	spelling := strings.ToLower(term.Spelling)
	switch usualReading(term).Field {
	case clause.Bio, clause.BioName, clause.BioLocation, clause.Followers, clause.Following, clause.Posts, clause.Listed:
		return true
	case clause.From, clause.To, clause.RepostsOf, clause.Mention:
		return !strings.Contains(spelling, "did:") && len(term.Kids) == 0 // or WithDIDs has given it one
	default:
		return spelling == "is:verified"
	}
}
