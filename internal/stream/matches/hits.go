package matches

import (
	"sort"

	"github.com/millrace/millrace/internal/eventlog"
)

// Hits is a run of one stream's hits, in order. It is only appended to, so a copy of the struct is a snapshot.
type Hits struct {
	List []Hit
	// rules holds each hit's matching rules as they are sent: JSON objects, separated by commas.
	rules []byte
}

type Hit struct {
	Position eventlog.Position
	// end is where the hit's part of rules ends.
	end int
	// Batch is the Seq of the enrich.Batch with the post's results, or zero if it has none.
	Batch uint64
}

const hitBytes = 24

func (h *Hits) last() eventlog.Position { return h.List[len(h.List)-1].Position }

// After returns the index of the first hit after p.
func (h *Hits) After(p eventlog.Position) int {
	return sort.Search(len(h.List), func(i int) bool { return h.List[i].Position > p })
}

func (h *Hits) RulesOf(i int) []byte {
	if i == 0 {
		return h.rules[:h.List[0].end]
	}
	return h.rules[h.List[i-1].end:h.List[i].end]
}

// add adds a rule to the hit at p, which is the last one or a new one.
func (h *Hits) add(p eventlog.Position, rule string, batch uint64) {
	if len(h.List) == 0 || h.last() != p {
		h.List = append(h.List, Hit{Position: p, Batch: batch})
	} else if rule != "" {
		h.rules = append(h.rules, ',')
	}
	h.rules = append(h.rules, rule...)
	h.List[len(h.List)-1].end = len(h.rules)
}
