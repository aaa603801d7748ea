package poststore

import (
	"hash/maphash"
	"sync/atomic"
)

// filterWords makes 16 MiB. With ten million ids in it, about one other id in
// a hundred passes; beyond that, lookups slowly shift to the database.
const filterWords = 1 << 21

// filter is a Bloom filter that keeps an id's bits in one word, so that it needs no lock.
type filter struct {
	words []atomic.Uint64
	seed  maphash.Seed
}

func newFilter() filter {
	return filter{make([]atomic.Uint64, filterWords), maphash.MakeSeed()}
}

func (f filter) locate(id []byte) (word *atomic.Uint64, bits uint64) {
	h := maphash.Bytes(f.seed, id)
	for range 5 {
		bits, h = bits|1<<(h&63), h>>6
	}
	return &f.words[h%filterWords], bits
}

func (f filter) add(id []byte) {
	word, bits := f.locate(id)
	word.Or(bits)
}

func (f filter) mayHave(id []byte) bool {
	word, bits := f.locate(id)
	return word.Load()&bits == bits
}
