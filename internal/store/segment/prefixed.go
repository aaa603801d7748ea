package segment

import (
	"context"
	"slices"
	"sort"
	"strings"
)

// EachTerm calls each with the terms that start with a prefix, and with how many documents have them, until it returns
// false. A term comes once for each segment. Filters know only whole terms, so the caller names some that all those
// documents have too, and segments without them are not read.
func (s *Snapshot) EachTerm(
	ctx context.Context, prefix []byte, shared [][]byte, each func(term []byte, documents int) bool,
) error {
	hashes := make([]termHash, len(shared))
	for i, term := range shared {
		hashes[i] = hashTerm(term)
	}
	walk := termWalk{snapshot: s, prefix: string(prefix), each: each}
	for _, segment := range s.segments {
		if slices.ContainsFunc(hashes, func(h termHash) bool { return !segment.filter.mayHave(h) }) {
			continue
		}
		if more, err := walk.through(ctx, segment); err != nil || !more {
			return err
		}
	}
	return nil
}

// termWalk is the state of one EachTerm.
type termWalk struct {
	snapshot  *Snapshot
	prefix    string
	each      func(term []byte, documents int) bool
	reader    termReader
	documents []uint32
}

func (w *termWalk) through(ctx context.Context, segment *Segment) (more bool, err error) {
	refs := segment.termPages
	first := max(sort.Search(len(refs), func(i int) bool { return refs[i].term >= w.prefix })-1, 0)
	for i := first; i < len(refs) && (refs[i].term < w.prefix || strings.HasPrefix(refs[i].term, w.prefix)); i++ {
		// A term that carries on in the next page is counted as a whole, at its last.
		var unfinished string
		if i+1 < len(refs) && refs[i+1].document > 0 {
			unfinished = refs[i+1].term
		}
		if refs[i].term == unfinished {
			continue
		}
		if more, err := w.throughPage(ctx, segment, refs[i], unfinished); err != nil || !more {
			return false, err
		}
	}
	return true, nil
}

func (w *termWalk) throughPage(
	ctx context.Context, segment *Segment, ref termPageRef, unfinished string,
) (more bool, err error) {
	pages, err := w.snapshot.termPagesOf(ctx, segment, []int64{ref.id})
	if err != nil {
		return false, err
	}
	r := &w.reader
	for r.reset(pages[0].payload); r.next() && string(r.term) != unfinished; {
		if string(r.term) < w.prefix {
			continue
		}
		if commonPrefix(r.term, w.prefix) < len(w.prefix) {
			break
		}
		var count int
		if ref.document > 0 && string(r.term) == ref.term {
			count, err = w.countLong(ctx, segment, r.term)
		} else {
			w.documents = decodePostings(w.documents[:0], r.postings, segment.documents)
			count = len(slices.DeleteFunc(w.documents, segment.marks[deleted].has))
		}
		if err != nil || count > 0 && !w.each(r.term, count) {
			return false, err
		}
	}
	return true, nil
}

// countLong counts the documents of a term that has several pages.
func (w *termWalk) countLong(ctx context.Context, segment *Segment, term []byte) (int, error) {
	e, err := w.snapshot.newEvaluator(ctx, segment, Term(term))
	if err != nil {
		return 0, err
	}
	return e.count(ctx, 0, uint32(segment.documents))
}
