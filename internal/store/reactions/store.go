package reactions

import (
	"hash/maphash"
	"sync/atomic"

	"github.com/maypok86/otter/v2"

	"github.com/millrace/millrace/internal/base/caching"
	"github.com/millrace/millrace/internal/base/notify"
	"github.com/millrace/millrace/internal/store/graph"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/store/projection"
	"github.com/millrace/millrace/internal/store/segment"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// tablePrefix starts the names of all the package's tables.
const tablePrefix = "reaction_"

// What the store invalidates.
const (
	// CountsTopic names the posts whose counts changed.
	CountsTopic projection.Topic = "reactions"
	// OwnTopic names the authors who made or lost a reaction.
	OwnTopic projection.Topic = "reactions.own"
	// kindsTopic names the kinds of the reactions that were stored.
	kindsTopic projection.Topic = "reactions.kinds"
	// indexTopic names the partitions whose indexes have changed.
	indexTopic projection.Topic = "reactions.index"
	// blocksTopic is likewise for blocks that have been purged.
	blocksTopic projection.Topic = "reactions.blocks"
)

// The sizes of the caches.
const (
	ownCacheBytes  = 64 << 20
	postCacheBytes = 48 << 20
)

// Store reads reactions, and is the projection that writes them.
type Store struct {
	db    *sqldb.DB
	posts *poststore.Store
	users *graph.Store
	// index has each reaction in the partition of its post.
	index      *segment.Set
	partitions []partition
	lasting    caching.Cache[string, lastingPost]

	own    caching.Cache[string, *ownReactions]
	stamps stamps
}

// partition is what is kept for one index, mostly by its writer.
type partition struct {
	// expiries finds the seconds in which reactions expire.
	expiries segment.TermQueue
	// wrote is set while the index's snapshot may lack what Apply has written.
	wrote atomic.Bool
	// wake starts a round of maintenance.
	wake notify.Notifier
	// kinds is for readers, in every process.
	kinds usedKinds
}

// NewStore returns the store in db.
func NewStore(db *sqldb.DB, posts *poststore.Store, users *graph.Store) *Store {
	s := &Store{
		db:      db,
		posts:   posts,
		users:   users,
		lasting: newCache(postCacheBytes, func(p lastingPost) int { return len(p.author) }),
		own:     newCache(ownCacheBytes, (*ownReactions).weight),
	}
	s.index = segment.NewSet(db, segment.Config{
		Prefix:      tablePrefix,
		Version:     termsVersion,
		SmallCaches: true,
		NewIndexer:  func() segment.Indexer { return new(indexer) },
	})
	s.partitions = make([]partition, len(s.index.All()))
	for i := range s.partitions {
		s.partitions[i].expiries.Kind = byte(expiresAt)
		s.partitions[i].wake = notify.NewNotifier()
	}
	s.stamps.seed = maphash.MakeSeed()
	return s
}

func newCache[V any](bytes uint64, weigh func(V) int) caching.Cache[string, V] {
	const overhead = 128
	return caching.New(&otter.Options[string, V]{
		MaximumWeight: bytes,
		Weigher:       func(key string, value V) uint32 { return uint32(overhead + len(key) + weigh(value)) },
	})
}

// Placements says where the store's rows are kept.
func Placements() []sqldb.Placement { return []sqldb.Placement{{Table: "reaction_erasures"}} }

// Index describes the store's index. A reaction is kept with its post.
func Index() segment.Declaration {
	return segment.Declaration{Name: "reactions", Prefix: tablePrefix, PlaceOf: func(data []byte) (string, error) {
		h, err := readHead(data)
		return string(h.post), err
	}}
}

// Invalidate makes reads see what has been stored since. Every process must call it with all invalidations, before
// anything that caches counts hears of them.
func (s *Store) Invalidate(stale projection.Invalidations) {
	s.index.Refresh(stale[indexTopic], stale[blocksTopic], stale.Has(projection.Everything))
	for i := range s.partitions {
		s.partitions[i].kinds.invalidate(stale[kindsTopic], stale.Has(projection.Everything))
		if stale.Has(poststore.ErasureAwaitedTopic) {
			s.partitions[i].wake.Notify()
		}
	}
	if stale.Has(blocksTopic) {
		s.lasting.InvalidateAll()
	}
	if stale.Has(projection.Everything) {
		s.stamps.touchAll()
	}
	s.stamps.touch(stale[OwnTopic])
	// Among these are the users who gained or lost an identity.
	s.stamps.touch(stale[graph.RelationsTopic])
}
