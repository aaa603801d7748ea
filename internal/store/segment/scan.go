package segment

import (
	"container/heap"
	"context"
	"slices"

	"github.com/millrace/millrace/internal/eventlog"
)

// A segment is searched in windows of documents that grow. A common term then costs little more than its first
// results, and a rare one takes few steps.
const (
	firstWindow  = 4 << 10
	windowGrowth = 8
	maxWindow    = 1 << 20
	// The window of a sparse query has candidatesPerStep, however wide that makes it. Each may cost a page of a common term.
	candidatesPerStep = 8
)

// Scanner gives the documents for which a query holds, in the order of a span. It serves one goroutine.
type Scanner struct {
	snapshot *Snapshot
	query    Query
	span     eventlog.Span
	cursors  cursorHeap
	// widest is the largest window.
	widest uint32
	// parts stand in place of cursors if the snapshot joins several. Those that are over are left out.
	parts []*partScan
}

// cursor is a scanner's place in one segment.
type cursor struct {
	segment *Segment
	// evaluator is nil until the segment's turn has come.
	evaluator *evaluator
	// The documents from lo up to hi are yet to be searched.
	lo, hi, window uint32
	// found are the results that are left from the last window, the next one last.
	found []uint32
	// next is the next result if it is exact. Otherwise its key is only one that no later result comes before.
	next  Hit
	exact bool
}

// Scan starts a scan. It reads nothing yet.
func (s *Snapshot) Scan(q Query, span eventlog.Span) *Scanner {
	if s.parts != nil {
		return s.scanParts(q, span)
	}
	sc := &Scanner{snapshot: s, query: q, span: span, cursors: cursorHeap{forward: span.Forward}}
	sc.widest = uint32(q.StepLimit(maxWindow))
	for _, segment := range s.segments {
		first := max(segment.documentPages[0].first, span.After+1)
		last := min(segment.documentPages[len(segment.documentPages)-1].last, span.Before-1)
		if first > last || span.After >= span.Before {
			continue
		}
		c := &cursor{segment: segment, window: firstWindow, next: Hit{Key: last}}
		if span.Forward {
			c.next.Key = first
		}
		sc.cursors.all = append(sc.cursors.all, c)
	}
	heap.Init(&sc.cursors)
	return sc
}

// Done reports whether the whole span has been searched.
func (sc *Scanner) Done() bool { return len(sc.cursors.all) == 0 && len(sc.parts) == 0 }

// nextKey returns a key that no later result comes before.
func (sc *Scanner) nextKey() eventlog.SortKey {
	if len(sc.parts) > 0 {
		return sc.firstPart().bound()
	}
	return sc.cursors.all[0].next.Key
}

// Rest returns a span that holds all the results that are yet to be given. It may not be called once the scan is done.
func (sc *Scanner) Rest() eventlog.Span {
	next := sc.nextKey()
	if sc.span.Forward {
		return sc.span.Past(max(next-1, sc.span.After))
	}
	return sc.span.Past(min(next+1, sc.span.Before))
}

// Step does a small amount of work, and returns the next result if that has brought one. It may not be called once
// the scan is done.
func (sc *Scanner) Step(ctx context.Context) (hit Hit, found bool, err error) {
	if len(sc.parts) > 0 {
		return sc.stepParts(ctx)
	}
	c := sc.cursors.all[0]
	switch {
	case c.exact:
		hit, found = c.next, true
		c.exact = false
	case len(c.found) > 0:
		last := len(c.found) - 1
		c.next, err = sc.snapshot.hitAt(ctx, c.segment, c.found[last])
		c.found = c.found[:last]
		c.exact = true
	default:
		err = sc.searchWindow(ctx, c)
	}
	if err != nil {
		return Hit{}, false, err
	}
	if c.exact || sc.tighten(c) {
		heap.Fix(&sc.cursors, 0)
	} else {
		heap.Pop(&sc.cursors)
	}
	return hit, found, nil
}

// Next appends results until dst has count of them, or the scan is done.
func (sc *Scanner) Next(ctx context.Context, dst []Hit, count int) ([]Hit, error) {
	for len(dst) < count && !sc.Done() {
		hit, found, err := sc.Step(ctx)
		if err != nil {
			return nil, err
		}
		if found {
			dst = append(dst, hit)
		}
	}
	return dst, nil
}

func (sc *Scanner) searchWindow(ctx context.Context, c *cursor) (err error) {
	if c.evaluator == nil {
		c.evaluator, err = sc.snapshot.newEvaluator(ctx, c.segment, sc.query)
		if err != nil || c.evaluator.root == nothing {
			return err
		}
		c.lo, c.hi, err = sc.snapshot.rangeOf(ctx, c.segment, sc.span)
		if err != nil || c.lo >= c.hi {
			return err
		}
	}
	size := min(c.window, c.hi-c.lo)
	if c.evaluator.sparse {
		size = c.evaluator.widthOfFirst(candidatesPerStep, c.lo, c.hi, sc.span.Forward)
	}
	c.window = min(c.window*windowGrowth, sc.widest)
	if !sc.span.Forward {
		c.hi -= size
		c.found, err = c.evaluator.find(ctx, c.found, c.hi, c.hi+size)
		return err
	}
	c.found, err = c.evaluator.find(ctx, c.found, c.lo, c.lo+size)
	c.lo += size
	slices.Reverse(c.found)
	return err
}

// tighten moves a cursor's bound on, as far as the directory allows. It reports whether there may be more results.
func (sc *Scanner) tighten(c *cursor) bool {
	var document uint32
	switch {
	case len(c.found) > 0:
		document = c.found[len(c.found)-1]
	case c.lo >= c.hi:
		return false
	case sc.span.Forward:
		document = c.lo
	default:
		document = c.hi - 1
	}
	page := &c.segment.documentPages[document/documentsPerPage]
	if sc.span.Forward {
		c.next.Key = max(c.next.Key, page.first)
	} else {
		c.next.Key = min(c.next.Key, page.last)
	}
	return true
}

// cursorHeap has the cursor whose key comes first on top.
type cursorHeap struct {
	all     []*cursor
	forward bool
}

func (h *cursorHeap) Len() int      { return len(h.all) }
func (h *cursorHeap) Swap(i, j int) { h.all[i], h.all[j] = h.all[j], h.all[i] }
func (h *cursorHeap) Push(any)      { panic("cursors only leave the heap") }

func (h *cursorHeap) Pop() any {
	h.all = h.all[:len(h.all)-1]
	return nil
}

func (h *cursorHeap) Less(i, j int) bool {
	if h.forward {
		return h.all[i].next.Key < h.all[j].next.Key
	}
	return h.all[i].next.Key > h.all[j].next.Key
}
