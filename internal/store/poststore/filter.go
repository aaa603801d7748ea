package poststore

import (
	"hash/maphash"
	"math/bits"
	"sync/atomic"
)

// filterWords makes 16 MiB. With ten million ids in it, about one other id in
// a hundred passes; beyond that, lookups slowly shift to the database.
const filterWords = 1 << 21

// filter is a Bloom filter that keeps an id's bits in one word, so that it needs no lock.
// Private posts have other bits there, since timelines show them and need not look them up.
type filter struct {
	words []atomic.Uint64
	seed  maphash.Seed
}

func newFilter() filter {
	return filter{make([]atomic.Uint64, filterWords), maphash.MakeSeed()}
}

func (f filter) locate(hash uint64) (word *atomic.Uint64, withheld, private uint64) {
	for range 5 {
		withheld, hash = withheld|1<<(hash&63), hash>>6
	}
	return &f.words[hash%filterWords], withheld, bits.Reverse64(withheld)
}

func (f filter) add(id []byte, reasons Restriction) {
	word, withheld, private := f.locate(maphash.Bytes(f.seed, id))
	if reasons&Private != 0 {
		word.Or(private)
	}
	if reasons&^Private != 0 {
		word.Or(withheld)
	}
}

// suspects returns the restrictions that the id with this hash may have.
func (f filter) suspects(hash uint64) (reasons Restriction) {
	word, withheld, private := f.locate(hash)
	set := word.Load()
	if set&withheld == withheld {
		reasons = Deleted | Hidden
	}
	if set&private == private {
		reasons |= Private
	}
	return reasons
}
