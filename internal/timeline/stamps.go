package timeline

import (
	"hash/maphash"
	"sync/atomic"
)

// Caches are invalidated by version stamps, so that nothing has to be found and evicted. A cached value names the
// things that it was made from, and is stale if any has changed since its load began. Time is counted in transactions.

// stripeCount stamps take 4 MiB. Things that share one invalidate each other: at a thousand changes a second, a cached
// value is needlessly loaded again every few minutes.
const stripeCount = 1 << 19

// stripe is the index of a stamp, which all the things that hash to it share.
type stripe uint32

// topic tells apart things with the same name, such as a post and a user.
type topic uint8

const (
	postTopic topic = iota
	profileTopic
	relationsTopic
	keyTopic
	// arrivalTopic has one name, the empty one. It changes whenever a post is stored.
	arrivalTopic
	// actsTopic is for a post's replies, reposts and quotes, and countsTopic for those and its reactions.
	actsTopic
	countsTopic
	// recountTopic has one name, the empty one. It changes when any post's counts may have.
	recountTopic
	blocksTopic
)

// stamps holds when each stripe last changed.
type stamps struct {
	seed    maphash.Seed
	now     atomic.Uint64
	changed [stripeCount]atomic.Uint64
}

func stripeOf[Name comparable](s *stamps, t topic, name Name) stripe {
	return stripe((maphash.Comparable(s.seed, name) + uint64(t)) % stripeCount)
}

// touch marks things as changed by the transaction that is about to be counted. It comes first, so that a load which
// begins at the new time takes nothing stale from another cache.
func touch[Name comparable](s *stamps, t topic, names ...Name) {
	now := s.now.Load() + 1
	for _, name := range names {
		s.changed[stripeOf(s, t, name)].Store(now)
	}
}

func (s *stamps) touchAll() {
	now := s.now.Load() + 1
	for i := range stripeCount {
		s.changed[i].Store(now)
	}
}

// stamp says when a value's load began, and what it was made from. A stripe that is left out is the first.
type stamp struct {
	loaded uint64
	from   [3]stripe
}

func (s *stamp) stamped() *stamp { return s }

// isFresh reports whether a value has every change up to a time. One that is loaded at that time or later always has.
func (s *stamps) isFresh(value *stamp, at uint64) bool {
	return value.loaded >= at || value.loaded >= max(
		s.changed[value.from[0]].Load(), s.changed[value.from[1]].Load(), s.changed[value.from[2]].Load())
}
