package segment

import (
	"context"
	"iter"
	"slices"
	"sync"

	"github.com/millrace/millrace/internal/eventlog"
)

// Snapshot is an index as it stood at one moment, or several such joined by a [Set]. Any goroutine may read it.
type Snapshot struct {
	index *Index
	// serial is the highest serial number that had been committed, and loadedAt the index's count of invalidations.
	serial   int64
	loadedAt uint64
	// segments are in the order of their ids.
	segments []*Segment
	// parts is nil unless the snapshot joins several. It then has only their segments, one part after another.
	parts []*Snapshot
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
		if segment.isOutdated() {
			stats.Outdated++
		}
	}
	return stats
}

func (s *Segment) isOutdated() bool { return s.version != s.index.Version }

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
	for _, segment := range s.segments {
		segment.filter.prefetch(hash)
	}
	found := 0
	for _, segment := range s.segments {
		if segment.filter.mayHave(hash) {
			found++
		}
	}
	return found > 0
}

var spareHashes = sync.Pool{New: func() any { return new([]termHash) }}

// MayHaveEach is MayHave for many terms, none of which it keeps. It is several times as quick, because it finishes with
// one filter before the next, so that a small one stays in the processor's cache.
func (s *Snapshot) MayHaveEach(terms iter.Seq[[]byte]) []bool {
	space := spareHashes.Get().(*[]termHash)
	defer spareHashes.Put(space)
	hashes := (*space)[:0]
	for term := range terms {
		hashes = append(hashes, hashTerm(term))
	}
	*space = hashes
	const ahead = 16
	possible := make([]bool, len(hashes))
	for _, segment := range s.segments {
		for i, hash := range hashes {
			if i+ahead < len(hashes) {
				segment.filter.prefetch(hashes[i+ahead])
			}
			if segment.filter.mayHave(hash) {
				possible[i] = true
			}
		}
	}
	return possible
}

// Lookup returns the documents that have a term, in no order. It stops once it has more than most.
func (s *Snapshot) Lookup(ctx context.Context, term []byte, most int) (hits []Hit, err error) {
	if s.parts != nil {
		likely := slices.DeleteFunc(slices.Clone(s.parts), func(part *Snapshot) bool { return !part.MayHave(term) })
		hits, err = collect(likely, func(_ int, part *Snapshot) ([]Hit, error) { return part.Lookup(ctx, term, most) })
		if len(hits) > most {
			hits = hits[:most+1]
		}
		return hits, err
	}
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

// LookupDeleted returns the deleted documents that have a term, and are not yet being purged.
func (s *Snapshot) LookupDeleted(ctx context.Context, term []byte) (hits []Hit, err error) {
	hash := hashTerm(term)
	for _, segment := range s.segments {
		if segment.marks[deleted].count == 0 || !segment.filter.mayHave(hash) {
			continue
		}
		documents, err := s.postings(ctx, segment, string(term))
		if err != nil {
			return nil, err
		}
		for _, document := range documents {
			if !segment.marks[deleted].has(document) || segment.marks[doomed].has(document) {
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

// postings returns all of a segment's documents that have a term, deleted or not.
func (s *Snapshot) postings(ctx context.Context, segment *Segment, term string) (documents []uint32, err error) {
	pages, err := s.termPagesOf(ctx, segment, idsOf(segment.pagesOf(term)))
	for _, page := range pages {
		documents = decodePostings(documents, findTerm(page.payload, term), segment.documents)
	}
	return documents, err
}

// At returns the documents that have a key. It stops once it has more than most.
func (s *Snapshot) At(ctx context.Context, key eventlog.SortKey, most int) (hits []Hit, err error) {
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
			if len(hits) > most {
				return hits, nil
			}
		}
	}
	return hits, nil
}
