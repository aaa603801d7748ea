package segment

import (
	"context"
	"slices"
	"sort"

	"github.com/millrace/millrace/internal/base/pack"
	"github.com/millrace/millrace/internal/eventlog"
)

// filterPageBytes is the size of the pieces in which a filter is stored.
const filterPageBytes = 256 << 10

// directory says which page of a segment holds what. It is stored as a page itself.
type directory struct {
	// version is that of the indexer, or zero if some bodies were not at hand.
	version       int
	documents     int
	filteredTerms int
	termPages     []termPageRef
	documentPages []documentPageRef
	filterPages   []int64
}

// termPageRef names a term page by where it starts.
type termPageRef struct {
	id   int64
	term string
	// document is zero unless the term's postings began on an earlier page. It is then the first on this one.
	document uint32
}

type documentPageRef struct {
	id          int64
	first, last eventlog.SortKey
}

func (d *directory) encode() []byte {
	data := pack.AppendUint(nil, d.version)
	data = pack.AppendUint(data, d.documents)
	data = pack.AppendUint(data, d.filteredTerms)
	data = pack.AppendUint(data, len(d.termPages))
	for _, page := range d.termPages {
		data = pack.AppendUint(data, uint64(page.id))
		data = pack.AppendBytes(data, page.term)
		data = pack.AppendUint(data, page.document)
	}
	data = pack.AppendUint(data, len(d.documentPages))
	for _, page := range d.documentPages {
		data = pack.AppendUint(data, uint64(page.id))
		data = pack.AppendUint(data, uint64(page.first))
		data = pack.AppendUint(data, uint64(page.last-page.first))
	}
	data = pack.AppendUint(data, len(d.filterPages))
	for _, id := range d.filterPages {
		data = pack.AppendUint(data, uint64(id))
	}
	return data
}

func decodeDirectory(data []byte) (*directory, error) {
	r := pack.NewReader(data)
	d := &directory{version: int(r.Uint()), documents: int(r.Uint()), filteredTerms: int(r.Uint())}
	d.termPages = make([]termPageRef, r.Count())
	for i := range d.termPages {
		d.termPages[i] = termPageRef{id: int64(r.Uint()), term: r.Text(), document: uint32(r.Uint())}
	}
	d.documentPages = make([]documentPageRef, r.Count())
	for i := range d.documentPages {
		page := documentPageRef{id: int64(r.Uint()), first: eventlog.SortKey(r.Uint())}
		page.last = page.first + eventlog.SortKey(r.Uint())
		d.documentPages[i] = page
	}
	d.filterPages = make([]int64, r.Count())
	for i := range d.filterPages {
		d.filterPages[i] = int64(r.Uint())
	}
	if r.Err() != nil || d.documents <= 0 || len(d.filterPages) == 0 ||
		len(d.documentPages) != (d.documents-1)/documentsPerPage+1 {
		return nil, pack.ErrDamaged
	}
	return d, nil
}

// pagesOf returns the term pages that may hold a term's postings. The first may also start with earlier terms.
func (d *directory) pagesOf(term string) []termPageRef {
	pages := d.termPages
	first := sort.Search(len(pages), func(i int) bool {
		return pages[i].term > term || pages[i].term == term && pages[i].document > 0
	})
	end := first
	for end < len(pages) && pages[end].term == term {
		end++
	}
	return pages[max(first-1, 0):end]
}

// finish adds a segment's filter and directory to its pages, and returns the directory's id.
func (b *pageBuffer) finish(d *directory, terms filter) int64 {
	for piece := range slices.Chunk(terms, filterPageBytes) {
		d.filterPages = append(d.filterPages, b.add(piece))
	}
	return b.add(d.encode())
}

// readDirectory loads a segment's directory, and its filter unless it has that already.
func (s *Segment) readDirectory(ctx context.Context) error {
	pages, err := s.readPages(ctx, []int64{s.directoryID})
	if err != nil {
		return err
	}
	s.directory, err = decodeDirectory(pages[0].payload)
	if err != nil {
		return s.damagedPage(s.directoryID, err)
	}
	if s.filter != nil {
		return nil
	}
	pages, err = s.readPages(ctx, s.filterPages)
	if err != nil {
		return err
	}
	s.filter = make(filter, 0, (len(pages)-1)*filterPageBytes+len(pages[len(pages)-1].payload))
	for _, piece := range pages {
		s.filter = append(s.filter, piece.payload...)
	}
	if len(s.filter) < filterLineBytes {
		return s.damagedPage(s.directoryID, pack.ErrDamaged)
	}
	return nil
}
