package stream

import (
	"sort"

	"github.com/millrace/millrace/internal/eventlog"
)

// hits is a run of one stream's hits, in order. It is only appended to, so a copy of the struct is a snapshot.
type hits struct {
	list []hit
	// rules holds each hit's matching rules as they are sent: JSON objects, separated by commas.
	rules []byte
}

type hit struct {
	position eventlog.Position
	// end is where the hit's part of rules ends.
	end int
	// batch is the Seq of the enrich.Batch with the post's results, or zero if it has none.
	batch uint64
}

const hitBytes = 24

func (h *hits) last() eventlog.Position { return h.list[len(h.list)-1].position }

// after returns the index of the first hit after p.
func (h *hits) after(p eventlog.Position) int {
	return sort.Search(len(h.list), func(i int) bool { return h.list[i].position > p })
}

func (h *hits) rulesOf(i int) []byte {
	if i == 0 {
		return h.rules[:h.list[0].end]
	}
	return h.rules[h.list[i-1].end:h.list[i].end]
}

// add adds a rule to the hit at p, which is the last one or a new one.
func (h *hits) add(p eventlog.Position, rule string, batch uint64) {
	if len(h.list) == 0 || h.last() != p {
		h.list = append(h.list, hit{position: p, batch: batch})
	} else if rule != "" {
		h.rules = append(h.rules, ',')
	}
	h.rules = append(h.rules, rule...)
	h.list[len(h.list)-1].end = len(h.rules)
}
