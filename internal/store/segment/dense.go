package segment

import (
	"context"
	"math/bits"

	"github.com/millrace/millrace/internal/eventlog"
)

// A term that many of a segment's documents have, such as that of a post with a million reactions, fills hundreds of
// pages. Each is cached as a bitmap once it has been decoded, so that a query then takes 64 documents at a step.

// densePostings are a term's documents in one page. They are shared, and never changed.
type densePostings struct {
	window
	// purgedAt is that of the page.
	purgedAt int64
}

// mostBitsPerDocument keeps a bitmap no larger than the list that it stands for.
const mostBitsPerDocument = 32

// collectDecoded adds to found the documents in one page of a term, and reports whether it could without reading that.
func (e *evaluator) collectDecoded(n *node, page int, found *window) bool {
	if n.decoded == page {
		found.addSorted(n.documents)
		return true
	}
	cached, isCached := e.segment.index.cache.bitmaps.GetIfPresent(termInPage{n.pages[page].id, n.term})
	if !isCached || cached.purgedAt > e.segment.serial {
		return false
	}
	found.addOverlap(&cached.window)
	return true
}

// collectPages reads some of a term's pages together, and adds their documents to found.
func (e *evaluator) collectPages(ctx context.Context, n *node, indexes []int, found *window) error {
	ids := make([]int64, len(indexes))
	for i, index := range indexes {
		ids[i] = n.pages[index].id
	}
	pages, err := e.snapshot.termPagesOf(ctx, e.segment, ids)
	for i, page := range pages {
		n.documents = decodePostings(n.documents[:0], findTerm(page.payload, n.term), e.segment.documents)
		n.decoded = indexes[i]
		if dense := denseOf(n.documents, page.purgedAt); dense != nil {
			e.segment.index.cache.bitmaps.Set(termInPage{ids[i], n.term}, dense)
			found.addOverlap(&dense.window)
		} else {
			found.addSorted(n.documents)
		}
	}
	return err
}

// denseOf returns nil for documents that are too far apart.
func denseOf(documents []uint32, purgedAt int64) *densePostings {
	if len(documents) == 0 {
		return nil
	}
	base := documents[0] &^ 63
	size := int(documents[len(documents)-1]-base) + 1
	if size > mostBitsPerDocument*len(documents) {
		return nil
	}
	dense := &densePostings{window{base, make([]uint64, (size+63)/64)}, purgedAt}
	dense.addSorted(documents)
	return dense
}

// Total is [Snapshot.Count] for one bucket. It lists no documents, so it suits a query that very many match.
func (s *Snapshot) Total(ctx context.Context, q Query, span eventlog.Span) (total int, err error) {
	if s.parts != nil {
		totals, err := Collect(s, func(part *Snapshot) ([]int, error) {
			own, err := part.Total(ctx, q, span)
			return []int{own}, err
		})
		for _, own := range totals {
			total += own
		}
		return total, err
	}
	for _, segment := range s.segments {
		lo, hi, err := s.rangeOf(ctx, segment, span)
		if err != nil {
			return 0, err
		}
		if lo >= hi {
			continue
		}
		e, err := s.newEvaluator(ctx, segment, q)
		if err != nil {
			return 0, err
		}
		for ; lo < hi && e.root != nothing; lo += maxWindow {
			count, err := e.count(ctx, lo, min(hi, lo+maxWindow))
			if err != nil {
				return 0, err
			}
			total += count
		}
	}
	return total, nil
}

// count returns how many documents find would.
func (e *evaluator) count(ctx context.Context, lo, hi uint32) (count int, err error) {
	if e.sparse {
		found, err := e.findAmongCandidates(ctx, nil, lo, hi)
		return len(found), err
	}
	set := newWindow(lo, hi)
	defer set.release()
	set.fill(lo, hi)
	if err := e.narrow(ctx, e.root, set); err != nil {
		return 0, err
	}
	gone := &e.segment.marks[deleted]
	for i, word := range set.words {
		count += bits.OnesCount64(word &^ gone.word(int(set.base/64)+i))
	}
	return count, nil
}
