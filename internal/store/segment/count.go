package segment

import (
	"context"
	"slices"

	"github.com/millrace/millrace/internal/eventlog"
)

// Count counts the documents in a span for which a query holds, from postings alone. bucketOf names the bucket of a
// key, must not fall as keys rise, and may be called from several goroutines. The counts are added to buckets.
func (s *Snapshot) Count(
	ctx context.Context, q Query, span eventlog.Span, bucketOf func(eventlog.SortKey) int64, buckets map[int64]int,
) error {
	if s.parts != nil {
		counted, err := Collect(s, func(part *Snapshot) ([]map[int64]int, error) {
			own := map[int64]int{}
			return []map[int64]int{own}, part.Count(ctx, q, span, bucketOf, own)
		})
		for _, own := range counted {
			for bucket, count := range own {
				buckets[bucket] += count
			}
		}
		return err
	}
	var found []uint32
	for _, segment := range s.segments {
		lo, hi, err := s.rangeOf(ctx, segment, span)
		if err != nil {
			return err
		}
		if lo >= hi {
			continue
		}
		e, err := s.newEvaluator(ctx, segment, q)
		if err != nil {
			return err
		}
		for ; lo < hi; lo += maxWindow {
			found, err = e.find(ctx, found[:0], lo, min(hi, lo+maxWindow))
			if err != nil {
				return err
			}
			if err := s.countInto(ctx, segment, found, bucketOf, buckets); err != nil {
				return err
			}
		}
	}
	return nil
}

// countInto reads only the document pages that straddle two buckets.
func (*Snapshot) countInto(
	ctx context.Context, segment *Segment, documents []uint32, bucketOf func(eventlog.SortKey) int64, buckets map[int64]int,
) error {
	for len(documents) > 0 {
		page := documents[0] / documentsPerPage
		count, _ := slices.BinarySearch(documents[:min(len(documents), documentsPerPage)], (page+1)*documentsPerPage)
		inPage := documents[:count]
		documents = documents[count:]
		ref := &segment.documentPages[page]
		if bucket := bucketOf(ref.first); bucket == bucketOf(ref.last) {
			buckets[bucket] += count
			continue
		}
		entries, err := segment.documentPage(ctx, int(page))
		if err != nil {
			return err
		}
		for _, document := range inPage {
			buckets[bucketOf(entries.at(document).key)]++
		}
	}
	return nil
}

// NewestPart returns the newest part of a span in which no segment has many more than so many documents, so that work
// on a long span can be done in bounded steps. It reads only memory.
func (s *Snapshot) NewestPart(span eventlog.Span, documents int) eventlog.Span {
	for _, segment := range s.segments {
		pages := segment.documentPages
		end, _ := slices.BinarySearchFunc(pages, span.Before, func(page documentPageRef, before eventlog.SortKey) int {
			if page.first < before {
				return -1
			}
			return 1
		})
		if first := end - 1 - documents/documentsPerPage; first > 0 {
			span.After = max(span.After, pages[first].first-1)
		}
	}
	return span
}
