package match

import (
	"sync"

	"github.com/millrace/millrace/internal/text/clause"
	"github.com/millrace/millrace/internal/text/words"
)

// patterns holds the compiled regular expressions, which cannot lie in the arena. A program names one by the id of a
// term that stands for its source, so equal ones are shared and their uses are counted like any term's.
type patterns struct {
	byID sync.Map // termID to *clause.Pattern
}

func (ps *patterns) intern(terms *dictionary, p *clause.Pattern) termID {
	id := terms.intern(words.NewTerm(clause.RegexSource, []byte(p.String())))
	ps.byID.LoadOrStore(id, p)
	return id
}

func (ps *patterns) at(id termID) *clause.Pattern {
	p, _ := ps.byID.Load(id)
	return p.(*clause.Pattern)
}

// forgetUnused must come before the dictionary's, which lets the ids be used again.
func (ps *patterns) forgetUnused(terms *dictionary, g *grace) {
	var unused []any
	for id := range ps.byID.Range {
		if terms.byID[id.(termID)].uses == 0 {
			unused = append(unused, id)
		}
	}
	if len(unused) > 0 {
		g.wait()
	}
	for _, id := range unused {
		ps.byID.Delete(id)
	}
}
