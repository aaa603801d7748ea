package segment

import (
	"context"
	"encoding/binary"
	"sort"

	"github.com/millrace/millrace/internal/base/pack"
	"github.com/millrace/millrace/internal/eventlog"
)

// A document page has an entry for each of documentsPerPage documents: the step from the key before, and the signed
// step from the address before.
const documentsPerPage = 256

// address says where a document's content is: a block's id, and a slot in it.
type address int64

const slotBits = 7

func addressOf(block int64, slot int) address { return address(block<<slotBits | int64(slot)) }
func (a address) block() int64                { return int64(a >> slotBits) }
func (a address) slot() int                   { return int(a & (1<<slotBits - 1)) }

type entry struct {
	key     eventlog.SortKey
	address address
}

// documentWriter cuts entries, which come in the order of their keys, into pages.
type documentWriter struct {
	pages     *pageBuffer
	directory *directory

	page     []byte
	first    eventlog.SortKey
	previous entry
}

func (w *documentWriter) add(e entry) {
	if len(w.page) == 0 {
		w.first = e.key
		w.previous = entry{}
	}
	w.page = binary.AppendUvarint(w.page, uint64(e.key-w.previous.key))
	w.page = binary.AppendVarint(w.page, int64(e.address-w.previous.address))
	w.previous = e
	w.directory.documents++
	if w.directory.documents%documentsPerPage == 0 {
		w.flush()
	}
}

func (w *documentWriter) flush() {
	if len(w.page) == 0 {
		return
	}
	ref := documentPageRef{id: w.pages.add(w.page), first: w.first, last: w.previous.key}
	w.directory.documentPages = append(w.directory.documentPages, ref)
	w.page = w.page[:0]
}

func decodeEntries(page []byte, count int) ([]entry, error) {
	entries := make([]entry, count)
	var c entryCursor
	for i := range entries {
		if !c.next(page) {
			return nil, pack.ErrDamaged
		}
		entries[i] = c.entry
	}
	return entries, nil
}

// readEntries returns the entries of a run of a segment's document pages. It does not use the cache.
func (*Snapshot) readEntries(ctx context.Context, segment *Segment, first, count int) ([]entry, error) {
	ids := make([]int64, min(count, len(segment.documentPages)-first))
	for i := range ids {
		ids[i] = segment.documentPages[first+i].id
	}
	pages, err := segment.readPages(ctx, ids)
	if err != nil {
		return nil, err
	}
	var all []entry
	for i, page := range pages {
		entries, err := decodeEntries(page.payload, min(documentsPerPage, segment.documents-(first+i)*documentsPerPage))
		if err != nil {
			return nil, segment.damagedPage(ids[i], err)
		}
		if len(pages) == 1 {
			return entries, nil
		}
		all = append(all, entries...)
	}
	return all, nil
}

// documentPage returns one page through the cache.
func (s *Segment) documentPage(ctx context.Context, page int) (*entryPage, error) {
	id := s.documentPages[page].id
	if entries, cached := s.index.cache.documentPages.GetIfPresent(id); cached {
		return entries, nil
	}
	pages, err := s.readPages(ctx, []int64{id})
	if err != nil {
		return nil, err
	}
	entries, err := newEntryPage(pages[0].payload, min(documentsPerPage, s.documents-page*documentsPerPage))
	if err != nil {
		return nil, s.damagedPage(id, err)
	}
	s.index.cache.documentPages.Set(id, entries)
	return entries, nil
}

func (*Snapshot) hitAt(ctx context.Context, segment *Segment, document uint32) (Hit, error) {
	entries, err := segment.documentPage(ctx, int(document/documentsPerPage))
	if err != nil {
		return Hit{}, err
	}
	e := entries.at(document)
	return Hit{Key: e.key, segment: segment, document: document, address: e.address}, nil
}

// firstFrom returns the number of a segment's first document whose key is at least the given one.
func (*Snapshot) firstFrom(ctx context.Context, segment *Segment, key eventlog.SortKey) (uint32, error) {
	pages := segment.documentPages
	page := sort.Search(len(pages), func(i int) bool { return pages[i].last >= key })
	if page == len(pages) {
		return uint32(segment.documents), nil
	}
	if pages[page].first >= key {
		return uint32(page * documentsPerPage), nil
	}
	entries, err := segment.documentPage(ctx, page)
	if err != nil {
		return 0, err
	}
	return uint32(page*documentsPerPage + entries.countBelow(key)), nil
}

// rangeOf returns the numbers of a segment's documents within a span: from lo, up to but not including hi.
func (s *Snapshot) rangeOf(ctx context.Context, segment *Segment, span eventlog.Span) (lo, hi uint32, err error) {
	if span.After >= span.Before {
		return 0, 0, nil
	}
	lo, err = s.firstFrom(ctx, segment, span.After+1)
	if err != nil {
		return 0, 0, err
	}
	hi, err = s.firstFrom(ctx, segment, span.Before)
	return lo, hi, err
}
