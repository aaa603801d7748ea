package segment

import (
	"context"
	"encoding/binary"
	"slices"

	"github.com/millrace/millrace/internal/base/pack"
)

// A term page is a run of terms in order. Each is the length of the prefix that it shares with the one before, the
// rest of it, and its postings: the first document and then the steps to the next ones, as varints. Postings that do
// not fit carry on at the start of the next page, under the same term.

const (
	// termPageBytes lets a row fill one of SQLite's pages.
	termPageBytes = 4020
	// MaxTermBytes is the limit of a term's length. No term is empty.
	MaxTermBytes = 127
	// termOverhead covers a term's three lengths and its first posting.
	termOverhead = 9
)

// termWriter cuts terms, which come in order, into pages.
type termWriter struct {
	pages     *pageBuffer
	directory *directory
	filter    filter
	// hashes go into the filter a page at a time, so that their cache misses overlap.
	hashes []termHash

	page, previous, postings []byte
	start                    termPageRef
}

// add takes a term with at least one document.
func (w *termWriter) add(term []byte, documents []uint32) {
	if term[0] >= FirstFilteredKind {
		w.directory.filteredTerms++
		w.hashes = append(w.hashes, hashTerm(term))
	}
	for continued := false; len(documents) > 0; continued = true {
		if continued || len(w.page)+len(term)+termOverhead > termPageBytes {
			w.flush()
		}
		if len(w.page) == 0 {
			w.page = slices.Grow(w.page, termPageBytes+termOverhead)
			w.start = termPageRef{term: string(term)}
			if continued {
				w.start.document = documents[0]
			}
		}
		room := termPageBytes - len(w.page) - len(term) - termOverhead
		var count int
		w.postings, count = appendPostings(w.postings[:0], documents, room)
		w.page = appendTerm(w.page, w.previous, term, w.postings)
		w.previous = append(w.previous[:0], term...)
		documents = documents[count:]
	}
}

func (w *termWriter) flush() {
	for _, hash := range w.hashes {
		w.filter.add(hash)
	}
	w.hashes = w.hashes[:0]
	if len(w.page) == 0 {
		return
	}
	w.start.id = w.pages.add(w.page)
	w.directory.termPages = append(w.directory.termPages, w.start)
	w.page = w.page[:0]
	w.previous = w.previous[:0]
}

// appendPostings encodes documents until dst is longer than room, and returns how many it took.
func appendPostings(dst []byte, documents []uint32, room int) (_ []byte, count int) {
	var previous uint32
	for count < len(documents) && len(dst) <= room {
		dst = binary.AppendUvarint(dst, uint64(documents[count]-previous))
		previous = documents[count]
		count++
	}
	return dst, count
}

func appendTerm(page, previous, term, postings []byte) []byte {
	shared := commonPrefix(previous, term)
	page = append(page, byte(shared), byte(len(term)-shared))
	page = append(page, term[shared:]...)
	return pack.AppendBytes(page, postings)
}

func commonPrefix[A, B string | []byte](a A, b B) (length int) {
	for length < len(a) && length < len(b) && a[length] == b[length] {
		length++
	}
	return length
}

// decodePostings appends the documents of encoded postings. It stops at any that is not below limit, which only
// damage can cause.
func decodePostings(dst []uint32, postings []byte, limit int) []uint32 {
	var document, step uint32
	var shift uint8
	for _, b := range postings {
		step |= uint32(b&0x7F) << (shift & 31)
		shift += 7
		if b >= 0x80 {
			continue
		}
		document += step
		if int(document) >= limit {
			break
		}
		dst = append(dst, document)
		step, shift = 0, 0
	}
	return dst
}

// cutTerm splits the first term off a page. It is not ok at the page's end.
func cutTerm(page []byte) (shared int, suffix, postings, rest []byte, ok bool) {
	if len(page) < 2 || len(page) < 3+int(page[1]) {
		return 0, nil, nil, nil, false
	}
	end := 2 + int(page[1])
	length, size := uint64(page[end]), 1
	if length >= 0x80 {
		length, size = binary.Uvarint(page[end:])
	}
	if size <= 0 || length > uint64(len(page)-end-size) {
		return 0, nil, nil, nil, false
	}
	rest = page[end+size:]
	return int(page[0]), page[2:end], rest[:length], rest[length:], true
}

// findTerm returns a term's postings in a page, or nil. It compares only the bytes in which a term differs from the
// one before.
func findTerm(page []byte, term string) []byte {
	// matched is how much of term the last one had, which sorts before it.
	matched := 0
	for {
		shared, suffix, postings, rest, ok := cutTerm(page)
		if !ok || shared < matched {
			return nil
		}
		page = rest
		if shared > matched {
			continue
		}
		more := commonPrefix(suffix, term[matched:])
		matched += more
		switch {
		case more == len(suffix) && matched == len(term):
			return postings
		case more < len(suffix) && (matched == len(term) || suffix[more] > term[matched]):
			return nil
		}
	}
}

// termReader walks through one page.
type termReader struct {
	rest           []byte
	term, postings []byte
}

func (r *termReader) reset(page []byte) {
	r.rest = page
	r.term = r.term[:0]
}

func (r *termReader) next() bool {
	shared, suffix, postings, rest, ok := cutTerm(r.rest)
	if !ok || shared > len(r.term) || shared+len(suffix) == 0 {
		return false
	}
	r.term = append(r.term[:shared], suffix...)
	r.postings = postings
	r.rest = rest
	return true
}

// termPagesOf returns some of a segment's term pages through the cache. It reads those that it lacks in one query.
func (*Snapshot) termPagesOf(ctx context.Context, segment *Segment, ids []int64) ([]page, error) {
	pages := make([]page, len(ids))
	var missing []int64
	var places map[int64][]int
	for i, id := range ids {
		if cached, found := segment.index.cache.termPages.GetIfPresent(id); found && cached.purgedAt <= segment.serial {
			pages[i] = cached
			continue
		}
		if places == nil {
			places = map[int64][]int{}
		}
		if places[id] == nil {
			missing = append(missing, id)
		}
		places[id] = append(places[id], i)
	}
	if len(missing) == 0 {
		return pages, nil
	}
	loaded, err := segment.readPages(ctx, missing)
	if err != nil {
		return nil, err
	}
	for i, id := range missing {
		segment.index.cache.termPages.Set(id, loaded[i])
		for _, place := range places[id] {
			pages[place] = loaded[i]
		}
	}
	return pages, nil
}

func idsOf(pages []termPageRef) []int64 {
	ids := make([]int64, len(pages))
	for i := range pages {
		ids[i] = pages[i].id
	}
	return ids
}
