package segment

import (
	"context"
	"slices"
	"sort"

	"github.com/millrace/millrace/internal/eventlog"
)

// Snapshot is the index as it stood at one moment. Any goroutine may read it.
type Snapshot struct {
	index *Index
	// serial is the highest serial number that had been committed, and loadedAt the index's count of invalidations.
	serial   int64
	loadedAt uint64
	// segments are in the order of their ids.
	segments []*Segment
}

// Hit is a document that a snapshot has.
type Hit struct {
	Key      eventlog.SortKey
	segment  *Segment
	document uint32
	address  address
}

// Stats says how much the index holds.
type Stats struct {
	Segments, Outdated int
	// Documents leaves out those that are deleted. Deleted counts those that are not yet purged.
	Documents, Deleted int
}

// Stats reads only memory.
func (s *Snapshot) Stats() (stats Stats) {
	for _, segment := range s.segments {
		stats.Segments++
		stats.Documents += segment.documents - segment.marks[deleted].count
		stats.Deleted += segment.marks[deleted].count - segment.marks[purged].count
		if s.isOutdated(segment) {
			stats.Outdated++
		}
	}
	return stats
}

func (s *Snapshot) isOutdated(segment *Segment) bool { return segment.version != s.index.Version }

// LastKey returns a key that no document is after.
func (s *Snapshot) LastKey() (last eventlog.SortKey) {
	for _, segment := range s.segments {
		last = max(last, segment.documentPages[len(segment.documentPages)-1].last)
	}
	return last
}

// MayHave is false only if no document has the term. It reads only memory.
func (s *Snapshot) MayHave(term []byte) bool {
	hash := hashTerm(term)
	found := 0
	for _, segment := range s.segments {
		if segment.filter.mayHave(hash) {
			found++
		}
	}
	return found > 0
}

// Lookup returns the documents that have a term, in no order. It stops once it has more than most.
func (s *Snapshot) Lookup(ctx context.Context, term []byte, most int) (hits []Hit, err error) {
	hash := hashTerm(term)
	for _, segment := range s.segments {
		if !segment.filter.mayHave(hash) {
			continue
		}
		documents, err := s.postings(ctx, segment, string(term))
		if err != nil {
			return nil, err
		}
		for _, document := range documents {
			if segment.marks[deleted].has(document) {
				continue
			}
			hit, err := s.hitAt(ctx, segment, document)
			if err != nil {
				return nil, err
			}
			hits = append(hits, hit)
			if len(hits) > most {
				return hits, nil
			}
		}
	}
	return hits, nil
}

// postings returns all of a segment's documents that have a term, deleted or not.
func (s *Snapshot) postings(ctx context.Context, segment *Segment, term string) (documents []uint32, err error) {
	pages, err := s.termPagesOf(ctx, segment, idsOf(segment.pagesOf(term)))
	for _, page := range pages {
		documents = decodePostings(documents, findTerm(page, term), segment.documents)
	}
	return documents, err
}

// At returns the documents that have a key.
func (s *Snapshot) At(ctx context.Context, key eventlog.SortKey) (hits []Hit, err error) {
	for _, segment := range s.segments {
		lo, hi, err := s.rangeOf(ctx, segment, eventlog.Span{After: key - 1, Before: key + 1})
		if err != nil {
			return nil, err
		}
		for document := lo; document < hi; document++ {
			if segment.marks[deleted].has(document) {
				continue
			}
			hit, err := s.hitAt(ctx, segment, document)
			if err != nil {
				return nil, err
			}
			hits = append(hits, hit)
		}
	}
	return hits, nil
}

// Terms calls each with the terms from one up to and including another, and with how many documents have them. A term
// comes once for each segment. Of each segment it gives the first terms, until they have more than most documents.
func (s *Snapshot) Terms(ctx context.Context, from, to []byte, most int, each func(term []byte, documents int)) error {
	for _, segment := range s.segments {
		if err := s.termsIn(ctx, segment, string(from), string(to), most, each); err != nil {
			return err
		}
	}
	return nil
}

func (s *Snapshot) termsIn(
	ctx context.Context, segment *Segment, from, to string, most int, each func([]byte, int),
) error {
	refs := segment.termPages
	after := sort.Search(len(refs), func(i int) bool { return refs[i].term >= from })
	var r termReader
	var documents []uint32
	for _, ref := range refs[max(after-1, 0):] {
		if ref.term > to {
			break
		}
		pages, err := s.termPagesOf(ctx, segment, []int64{ref.id})
		if err != nil {
			return err
		}
		for r.reset(pages[0]); most >= 0 && r.next() && string(r.term) <= to; {
			if string(r.term) < from {
				continue
			}
			documents = decodePostings(documents[:0], r.postings, segment.documents)
			documents = slices.DeleteFunc(documents, segment.marks[deleted].has)
			if len(documents) > 0 {
				each(r.term, len(documents))
			}
			most -= len(documents)
		}
		if most < 0 {
			break
		}
	}
	return nil
}
