package segment

import (
	"context"
	"slices"
	"sort"
	"strings"
)

// Prefix holds for the documents that have any term that starts with prefix.
func Prefix(prefix []byte) Query { return Query{op: opPrefix, term: string(prefix)} }

// prefixPages are read at a time.
const prefixPages = 256

// bindPrefix makes a node that, once it has been read, acts as a term with one page.
func (e *evaluator) bindPrefix(prefix string) *node {
	key := "\x00" + prefix // apart from the term with the same text
	if n := e.terms[key]; n != nil {
		return n
	}
	pages := e.segment.termPages
	first := sort.Search(len(pages), func(i int) bool { return pages[i].term >= prefix })
	count := sort.Search(len(pages)-first, func(i int) bool { return !strings.HasPrefix(pages[first+i].term, prefix) })
	if first+count == 0 {
		return nothing
	}
	n := &node{op: opTerm, term: key, prefix: prefix, pages: pages[max(first-1, 0) : first+count]}
	e.short = append(e.short, n)
	if e.terms != nil {
		e.terms[key] = n
	}
	return n
}

// readPrefix gives a node the documents of all the terms with its prefix.
func (e *evaluator) readPrefix(ctx context.Context, n *node) error {
	found := newWindow(0, uint32(e.segment.documents))
	defer found.release()
	var reader termReader
	var documents []uint32
	for refs := range slices.Chunk(n.pages, prefixPages) {
		pages, err := e.snapshot.termPagesOf(ctx, e.segment, idsOf(refs))
		if err != nil {
			return err
		}
		for _, page := range pages {
			for reader.reset(page.payload); reader.next(); {
				if commonPrefix(reader.term, n.prefix) == len(n.prefix) {
					documents = decodePostings(documents[:0], reader.postings, e.segment.documents)
					found.addSorted(documents)
				}
			}
		}
	}
	n.pages = n.pages[:1]
	n.setPostings(found.appendExcept(documents[:0], &e.segment.marks[deleted]))
	return ctx.Err()
}
