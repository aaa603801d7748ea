package segment

import (
	"iter"
	"math/bits"
	"slices"

	"github.com/millrace/millrace/internal/base/pack"
)

// mark is something that has become true of a document since its segment was written. No mark is ever taken back. The
// values are stored.
type mark int

const (
	// deleted documents are found by no reader.
	deleted mark = iota
	// suspect documents must be confirmed by whoever searches or counts.
	suspect
	// doomed documents are deleted ones that the next purge takes out.
	doomed
	// purged documents have no content in this segment any more. A merge leaves them out.
	purged

	markKinds
)

// marks holds the documents of a segment that have each mark.
type marks [markKinds]documentSet

const chunkWords = 256

// documentSet is a sparse bitmap that never changes. Adding to it copies only the chunks that are touched, so each
// snapshot can have its own.
type documentSet struct {
	chunks []*[chunkWords]uint64
	count  int
}

// word returns the bits of the 64 documents from 64*i on.
func (s *documentSet) word(i int) uint64 {
	if i/chunkWords >= len(s.chunks) || s.chunks[i/chunkWords] == nil {
		return 0
	}
	return s.chunks[i/chunkWords][i%chunkWords]
}

func (s *documentSet) has(document uint32) bool {
	return s.word(int(document/64))>>(document%64)&1 != 0
}

// with returns the set with more documents, which are in order.
func (s *documentSet) with(documents []uint32) documentSet {
	if len(documents) == 0 {
		return *s
	}
	next := documentSet{chunks: slices.Clone(s.chunks), count: s.count}
	copied := -1
	for _, document := range documents {
		chunk := int(document / 64 / chunkWords)
		if chunk != copied {
			for len(next.chunks) <= chunk {
				next.chunks = append(next.chunks, nil)
			}
			own := new([chunkWords]uint64)
			if next.chunks[chunk] != nil {
				*own = *next.chunks[chunk]
			}
			next.chunks[chunk] = own
			copied = chunk
		}
		if !next.has(document) {
			next.chunks[chunk][document/64%chunkWords] |= 1 << (document % 64)
			next.count++
		}
	}
	return next
}

// all yields the documents in order.
func (s *documentSet) all() iter.Seq[uint32] {
	return func(yield func(uint32) bool) {
		for i := range len(s.chunks) * chunkWords {
			for word := s.word(i); word != 0; word &= word - 1 {
				if !yield(uint32(64*i + bits.TrailingZeros64(word))) {
					return
				}
			}
		}
	}
}

// markLists are marks as they are stored: the documents of each, in order.
type markLists [markKinds][]uint32

func (l *markLists) encode() (data []byte) {
	for _, documents := range l {
		postings, _ := appendPostings(nil, documents, 5*len(documents))
		data = pack.AppendBytes(data, postings)
	}
	return data
}

func (l *markLists) isEmpty() bool {
	return !slices.ContainsFunc(l[:], func(documents []uint32) bool { return len(documents) > 0 })
}

// add takes in a stored row.
func (m *marks) add(data []byte, documents int) error {
	r := pack.NewReader(data)
	for kind := range m {
		m[kind] = m[kind].with(decodePostings(nil, r.Bytes(), documents))
	}
	return r.Err()
}

func (m *marks) lists() (lists markLists) {
	for kind := range m {
		lists[kind] = slices.Collect(m[kind].all())
	}
	return lists
}
