package segment

import (
	"context"
	"slices"
	"sort"
)

// Most queries have a rare term. Trying the query on each of that term's documents then costs less than the passes
// over a window, which are as long for one result as for thousands.

// documentsPerTry is about how many documents a window's passes cover while one node is tried on one document.
const documentsPerTry = 128

// fewCandidates returns, in order, some documents among which are all the query's. It is not ok if they are too many.
func (e *evaluator) fewCandidates() (documents []uint32, ok bool) {
	return e.root.candidates(e.segment.documents / (documentsPerTry * e.root.size()))
}

func (n *node) size() int {
	size := 1
	for _, kid := range n.kids {
		size += kid.size()
	}
	return size
}

// candidates uses only short terms, whose postings have been read. A conjunction's kids must be in order of cost.
func (n *node) candidates(most int) (documents []uint32, ok bool) {
	switch {
	case n.op == opTerm:
		return n.documents, len(n.pages) == 1 && len(n.documents) <= most
	case n.op == opAnd && len(n.kids) > 0:
		return n.kids[0].candidates(most)
	case n.op == opOr:
		for _, kid := range n.kids {
			more, ok := kid.candidates(most - len(documents))
			if !ok {
				return nil, false
			}
			documents = append(documents, more...)
		}
		slices.Sort(documents)
		return slices.Compact(documents), true
	default:
		return nil, false
	}
}

// widthOfFirst returns how many of the documents from lo up to hi hold the first count candidates among them, in either
// direction.
func (e *evaluator) widthOfFirst(count int, lo, hi uint32, forward bool) uint32 {
	first, _ := slices.BinarySearch(e.candidates, lo)
	end, _ := slices.BinarySearch(e.candidates, hi)
	switch {
	case end-first <= count:
		return hi - lo
	case forward:
		return e.candidates[first+count] - lo
	default:
		return hi - e.candidates[end-count]
	}
}

// findAmongCandidates is find for an evaluator that has few.
func (e *evaluator) findAmongCandidates(ctx context.Context, dst []uint32, lo, hi uint32) ([]uint32, error) {
	first, _ := slices.BinarySearch(e.candidates, lo)
	end, _ := slices.BinarySearch(e.candidates, hi)
	for _, document := range e.candidates[first:end] {
		if e.segment.marks[deleted].has(document) {
			continue
		}
		holds, err := e.holds(ctx, e.root, document)
		if err != nil {
			return nil, err
		}
		if holds {
			dst = append(dst, document)
		}
	}
	return dst, ctx.Err()
}

func (e *evaluator) hasTerm(ctx context.Context, n *node, document uint32) (bool, error) {
	page := sort.Search(len(n.pages)-1, func(i int) bool { return n.pages[i+1].document > document })
	if n.decoded == page {
		_, found := slices.BinarySearch(n.documents, document)
		return found, nil
	}
	if n.cursorEnd != page+1 {
		pages, err := e.snapshot.termPagesOf(ctx, e.segment, []int64{n.pages[page].id})
		if err != nil {
			return false, err
		}
		n.cursor = postingsCursor{postings: findTerm(pages[0].payload, n.term)}
		n.cursorEnd = page + 1
	}
	return n.cursor.has(document), nil
}

func (e *evaluator) holds(ctx context.Context, n *node, document uint32) (bool, error) {
	switch n.op {
	case opTerm:
		return e.hasTerm(ctx, n, document)
	case opSuspect:
		return e.segment.marks[suspect].has(document), nil
	case opNot:
		holds, err := e.holds(ctx, n.kids[0], document)
		return !holds, err
	}
	decisive := n.op == opOr
	for _, kid := range n.kids {
		holds, err := e.holds(ctx, kid, document)
		if err != nil || holds == decisive {
			return decisive, err
		}
	}
	return !decisive, nil
}
