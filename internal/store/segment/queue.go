package segment

import (
	"context"
	"maps"
	"slices"
	"sort"
	"sync"
)

// TermQueue reads one index's terms of one kind in order, for a caller that deletes their documents in that order, as expiry
// does. It remembers where each segment's documents that are left begin, so it does not read the deleted ones again.
type TermQueue struct {
	// Kind is the terms' first byte.
	Kind byte

	mu sync.Mutex
	// heads has a term for each segment. In the snapshot with that serial, all before it had only deleted documents.
	heads  map[int64]string
	serial int64
}

// UpTo calls each with the terms up to and including one, and with how many documents have them. A term comes once for
// each segment. Of each segment it gives the first terms, until they have more than most documents.
func (q *TermQueue) UpTo(ctx context.Context, s *Snapshot, last []byte, most int, each func(term []byte, documents int)) error {
	q.mu.Lock()
	known := q.heads
	if s.serial < q.serial {
		known = nil
	}
	q.mu.Unlock()
	heads := make(map[int64]string, len(s.segments))
	for _, segment := range s.segments {
		from := max(known[segment.id], string([]byte{q.Kind}))
		head, err := s.termsIn(ctx, segment, from, string(last), most, each)
		if err != nil {
			return err
		}
		heads[segment.id] = head
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if s.serial >= q.serial {
		q.heads, q.serial = heads, s.serial
	}
	return nil
}

// termsIn returns the term at which to start the next time.
func (s *Snapshot) termsIn(
	ctx context.Context, segment *Segment, from, to string, most int, each func([]byte, int),
) (head string, err error) {
	refs := segment.termPages
	after := sort.Search(len(refs), func(i int) bool { return refs[i].term >= from })
	var r termReader
	var documents []uint32
	head = max(from, to)
	for _, ref := range refs[max(after-1, 0):] {
		if ref.term > to || most < 0 {
			break
		}
		pages, err := s.termPagesOf(ctx, segment, []int64{ref.id})
		if err != nil {
			return "", err
		}
		for r.reset(pages[0].payload); most >= 0 && r.next() && string(r.term) <= to; {
			if string(r.term) < from {
				continue
			}
			documents = decodePostings(documents[:0], r.postings, segment.documents)
			documents = slices.DeleteFunc(documents, segment.marks[deleted].has)
			if len(documents) > 0 {
				head = min(head, string(r.term))
				each(r.term, len(documents))
			}
			most -= len(documents)
		}
	}
	return head, nil
}

// EarliestDue takes seconds from a count of the documents that are due in each, earliest first, until they have most
// documents together. It returns the last that it took, and whether it stopped for that reason.
func EarliestDue(due map[int64]int, most int) (until int64, more bool) {
	documents := 0
	for _, until = range slices.Sorted(maps.Keys(due)) {
		documents += due[until]
		if documents >= most {
			return until, true
		}
	}
	return until, false
}
