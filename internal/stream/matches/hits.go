package matches

import (
	"slices"
	"sort"
	"unsafe"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/stream"
)

// Kind is the type of a hit. The values are stored.
type Kind uint8

const (
	// Matched is a post that matched, or a notice that the stream asked for.
	Matched Kind = iota
	// OverLimit is a post that matched after the stream had reached its daily limit.
	OverLimit
	// Throttled says that the stream's hits after Since, up to this position, are in its own journal.
	Throttled
	// Duplicate is a post that matched, and is a copy of one that the stream has delivered.
	Duplicate

	kindBits = 2
)

// Hit is what a stream has at one position of the log.
type Hit struct {
	Position eventlog.Position
	Kind     Kind
	// Detail depends on the kind. See Batch, LeftOut and Since.
	Detail uint64
	// end is where the hit's part of the rules ends.
	end int
}

// hitBytes is the size of a Hit in memory.
const hitBytes = 32

// Batch is, for Matched, the Seq of the enrich.Batch with the post's results, or zero if it has none.
func (h Hit) Batch() uint64 { return h.Detail }

// LeftOut is, for OverLimit, how many matches have been left out that day, with this one.
func (h Hit) LeftOut() int64 { return int64(h.Detail) }

// Since is, for Throttled, the position after which the stream has been matched apart.
func (h Hit) Since() eventlog.Position { return eventlog.Position(h.Detail) }

// supersededBy reports whether the next hit says all that h does.
func (h Hit) supersededBy(next Hit) bool {
	return h.Kind == next.Kind && (h.Kind == OverLimit || h.Kind != Matched && h.Detail == next.Detail)
}

// Hits is a run of one stream's hits, in order. Hits are only appended, so a copy of the struct is a snapshot of them.
type Hits struct {
	List []Hit
	// Counts has the stream's count at the end of the run, and at the end of any earlier day in it. It is empty if the
	// run changed nothing.
	Counts []stream.DayCount
	// Memos are those that the stream made of the run's hits.
	Memos stream.Memos
	// ByReference is set if the hits' rules are references. Otherwise they are JSON objects, separated by commas.
	ByReference bool

	rules  []byte
	writer referenceWriter
	// expected is about the size that rules will reach, if that is known.
	expected int
}

func (h *Hits) last() eventlog.Position { return h.List[len(h.List)-1].Position }

// After returns the index of the first hit after p.
func (h *Hits) After(p eventlog.Position) int {
	return sort.Search(len(h.List), func(i int) bool { return h.List[i].Position > p })
}

// RulesOf returns the rules of the hit at an index.
func (h *Hits) RulesOf(i int) []byte {
	if i == 0 {
		return h.rules[:h.List[0].end]
	}
	return h.rules[h.List[i-1].end:h.List[i].end]
}

// Size returns the bytes that the run takes in memory.
func (h *Hits) Size() int { return len(h.rules) + hitBytes*len(h.List) }

// busyBytes of rules show that a stream is about as busy as in its last run.
const busyBytes = 64 << 10

// next returns an empty run to follow this one. A run that was cut short lowers the expectation only a little.
func (h *Hits) next() *Hits {
	return &Hits{expected: max(len(h.rules)+len(h.rules)/32, h.expected-h.expected/16)}
}

// Add appends a hit, unless it is the last one again, and adds a rule to it. The rule is empty, or is the JSON of a
// native.MatchingRule.
func (h *Hits) Add(hit Hit, rule string) {
	isNew := len(h.List) == 0 || h.last() != hit.Position
	if isNew {
		if len(h.List) == cap(h.List) {
			h.List = slices.Grow(h.List, len(h.List)) // as for the rules, below
		}
		h.List = append(h.List, hit)
		h.writer = referenceWriter{}
	}
	if len(rule) >= cap(h.rules)-len(h.rules) && rule != "" {
		// append grows a large slice by only a quarter, and so would copy a busy stream's rules five times over.
		room := 2*len(h.rules) + len(rule) + 1
		if len(h.rules) >= busyBytes && h.expected > len(h.rules)+len(rule) {
			room = h.expected
		}
		h.rules = append(make([]byte, 0, room), h.rules...)
	}
	switch {
	case rule == "":
	case h.ByReference:
		id, tagged := cutID(rule)
		h.rules = h.writer.append(h.rules, id, tagged)
	case isNew:
		h.rules = append(h.rules, rule...)
	default:
		h.rules = append(h.rules, ',')
		h.rules = append(h.rules, rule...)
	}
	h.List[len(h.List)-1].end = len(h.rules)
}

// SetCount records the stream's count after the last hit.
func (h *Hits) SetCount(count stream.DayCount) {
	if n := len(h.Counts); n > 0 && h.Counts[n-1].Day == count.Day {
		h.Counts[n-1] = count
		return
	}
	h.Counts = append(h.Counts, count)
}

// withReferences returns the same hits with references in place of their rules.
func (h *Hits) withReferences() *Hits {
	if h.ByReference {
		return h
	}
	out := &Hits{List: make([]Hit, len(h.List)), Counts: h.Counts, Memos: h.Memos, ByReference: true}
	out.rules = make([]byte, 0, len(h.rules)/3)
	all := unsafe.String(unsafe.SliceData(h.rules), len(h.rules)) // they are only appended to
	start := 0
	for i, hit := range h.List {
		out.rules = appendReferences(out.rules, all[start:hit.end])
		start = hit.end
		hit.end = len(out.rules)
		out.List[i] = hit
	}
	return out
}
