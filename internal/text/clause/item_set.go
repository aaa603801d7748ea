package clause

import (
	"hash/maphash"
	"strings"
)

// itemSet is a set of strings with a pointer for each batch of them, and not for each. The garbage collector would
// otherwise spend a quarter of a second on a million, every time that it runs. As in [trie], a seeded hash stands for
// its string.
type itemSet struct {
	seed    maphash.Seed
	places  map[uint64]itemPlace
	batches map[uint32]itemBatch
	// next is the number of the next batch.
	next uint32
}

type itemPlace struct{ batch, start, end uint32 }

// itemBatch holds the items that were added together, until the last of them is removed.
type itemBatch struct {
	text string
	left int
}

func newItemSet() *itemSet {
	return &itemSet{seed: maphash.MakeSeed(), places: map[uint64]itemPlace{}, batches: map[uint32]itemBatch{}}
}

// len and all take a nil set as an empty one.
func (s *itemSet) len() int {
	if s == nil {
		return 0
	}
	return len(s.places)
}

// all yields the items, in no order. They may be removed meanwhile.
func (s *itemSet) all(yield func(string) bool) {
	if s == nil {
		return
	}
	for _, at := range s.places {
		if !yield(s.batches[at.batch].text[at.start:at.end]) {
			return
		}
	}
}

// add adds the items that the set lacks, and passes those on.
func (s *itemSet) add(items []string, added func(string)) {
	var text strings.Builder
	before := len(s.places)
	for _, item := range items {
		hash := maphash.String(s.seed, item)
		if _, has := s.places[hash]; !has {
			s.places[hash] = itemPlace{s.next, uint32(text.Len()), uint32(text.Len() + len(item))}
			text.WriteString(item)
			added(item)
		}
	}
	if count := len(s.places) - before; count > 0 {
		s.batches[s.next] = itemBatch{strings.Clone(text.String()), count} // without the builder's spare room
		s.next++
	}
}

// remove reports whether the set had the item.
func (s *itemSet) remove(item string) bool {
	hash := maphash.String(s.seed, item)
	at, has := s.places[hash]
	if !has {
		return false
	}
	delete(s.places, hash)
	batch := s.batches[at.batch]
	batch.left--
	if batch.left == 0 {
		delete(s.batches, at.batch)
	} else {
		s.batches[at.batch] = batch
	}
	return true
}
