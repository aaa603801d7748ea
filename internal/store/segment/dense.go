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

// collectPage adds to found the documents in one page of a term.
func (e *evaluator) collectPage(ctx context.Context, n *node, page int, found *window) error {
	if n.decoded == page {
		found.addSorted(n.documents)
		return nil
	}
	cache := e.segment.index.cache.bitmaps
	key := termInPage{n.pages[page].id, n.term}
	if cached, isCached := cache.GetIfPresent(key); isCached && cached.purgedAt <= e.segment.serial {
		found.addOverlap(&cached.window)
		return nil
	}
	if err := e.decodePage(ctx, n, page); err != nil || len(n.documents) == 0 {
		return err
	}
	found.addSorted(n.documents)
	base := n.documents[0] &^ 63
	size := int(n.documents[len(n.documents)-1]-base) + 1
	if size <= mostBitsPerDocument*len(n.documents) {
		dense := &densePostings{window{base, make([]uint64, (size+63)/64)}, n.purgedAt}
		dense.addSorted(n.documents)
		cache.Set(key, dense)
	}
	return nil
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
