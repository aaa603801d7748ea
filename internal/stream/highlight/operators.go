package highlight

import (
	"github.com/millrace/millrace/internal/text/clause"
	"github.com/millrace/millrace/internal/text/words"
	"github.com/millrace/millrace/post"
	"github.com/millrace/millrace/rule"
)

// findPattern stops at maxRanges, since the search for each match may read to the end of the text.
func findPattern(pattern *clause.Pattern, text string) (found []words.Span) {
	most := maxRanges
	if pattern.MatchString("") {
		most *= 16 // empty matches count too
	}
	// Each match may take a pass over the rest of the text.
	const leastMatches = 8
	most = min(most, max(leastMatches, leastMatches*clause.QuickRegexSteps/(1+pattern.Size*len(text))))
	for _, at := range pattern.FindAllStringIndex(text, most) {
		if at[1] > at[0] {
			found = append(found, words.Span{Start: at[0], End: at[1]})
		}
	}
	return found
}

// findListed finds the items of a list of words: its keywords and phrases, and then its tags and domains.
func (m *marker) findListed(n *clause.Node, p *post.Post, text string) (found []words.Span) {
	list := n.Arg.List
	prose := m.prose.WithoutAddresses(text)
	findWith := func(options words.Options) {
		spans := m.document.Locate(prose, clause.Keyword, options)
		list.Lists().Find(&m.document, clause.WordList, func(in *clause.List, start, end int) {
			if in == list {
				found = append(found, words.Span{Start: spans[start].Start, End: spans[end-1].End})
			}
		})
	}
	findWith(0)
	if m.prose.ReadsTwice(prose) {
		findWith(words.DotlessI)
	}
	r := (*rule.Rule)(clause.NewTree(*n, nil))
	found = append(found, findEntities(r, p, text)...)
	return append(found, m.findBareLinks(r, p, text)...)
}
