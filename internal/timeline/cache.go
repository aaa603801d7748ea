package timeline

import (
	"context"
	"hash/maphash"
	"sync/atomic"

	"github.com/maypok86/otter/v2"

	"github.com/millrace/millrace/internal/base/caching"
)

// stripeCount makes 4 MiB. At a thousand changes a second, a cached value is needlessly loaded again every few minutes.
const stripeCount = 1 << 19

// stripe stands for all the things that hash to it.
type stripe uint32

// topic keeps apart the things that one name can stand for.
type topic uint8

const (
	postTopic topic = iota
	profileTopic
	circleTopic
	keyTopic
	// arrivalTopic has one name, the empty one. It changes whenever a post is stored.
	arrivalTopic
)

// stamps say when things last changed, so that nothing has to be found and taken out of a cache.
// Time is the count of the store's transactions.
type stamps struct {
	seed    maphash.Seed
	now     atomic.Uint64
	changed [stripeCount]atomic.Uint64
}

func stripeOf[Name comparable](s *stamps, t topic, name Name) stripe {
	return stripe((maphash.Comparable(s.seed, name) + uint64(t)) % stripeCount)
}

// touch marks things as changed by the latest transaction.
func touch[Name comparable](s *stamps, t topic, names ...Name) {
	now := s.now.Load()
	for _, name := range names {
		s.changed[stripeOf(s, t, name)].Store(now)
	}
}

func (s *stamps) touchAll() {
	for i, now := 0, s.now.Load(); i < stripeCount; i++ {
		s.changed[i].Store(now)
	}
}

// stamp says when a value's load began, and what it was made from.
type stamp struct {
	loaded uint64
	from   [2]stripe
}

func (s *stamp) stamped() *stamp { return s }

// holds reports whether a value has every change up to a time. One that is loaded at that time or later always has.
func (s *stamps) holds(value *stamp, at uint64) bool {
	return value.loaded >= at ||
		s.changed[value.from[0]].Load() <= value.loaded && s.changed[value.from[1]].Load() <= value.loaded
}

type cacheable interface {
	comparable
	stamped() *stamp
	// weight is roughly the value's bytes in memory.
	weight() int
}

// cache holds values that the store gave. Many who ask for one missing value share one load.
type cache[K comparable, V cacheable] struct {
	values caching.Cache[K, V]
	stamps *stamps
	// load returns a value for every key, with the stripes of its stamp.
	load  func(context.Context, []K) (map[K]V, error)
	loads atomic.Uint64
}

func newCache[K comparable, V cacheable](
	bytes int, s *stamps, load func(context.Context, []K) (map[K]V, error),
) *cache[K, V] {
	const entryBytes = 128
	return &cache[K, V]{stamps: s, load: load, values: otter.Must(&otter.Options[K, V]{
		MaximumWeight: uint64(max(1, bytes)),
		Weigher:       func(_ K, v V) uint32 { return uint32(min(v.weight()+entryBytes, 1<<31-1)) },
		Logger:        &otter.NoopLogger{},
	})}
}

// getAll sets each of values to that of its key, with every change up to a time.
func (c *cache[K, V]) getAll(ctx context.Context, keys []K, values []V, at uint64) error {
	var noValue V
	var missing []K
	for i, key := range keys {
		values[i], _ = c.values.GetIfPresent(key)
	}
	// A load that was joined may have begun too early, so this can go round twice.
	for {
		for i, key := range keys {
			if v := values[i]; v != noValue && !c.stamps.holds(v.stamped(), at) {
				c.forget(key, v)
				values[i] = noValue
			}
			if values[i] == noValue {
				missing = append(missing, key)
			}
		}
		if len(missing) == 0 {
			return nil
		}
		// Others may be waiting for this load, so one reader's leaving must not end it.
		loaded, err := c.values.BulkGet(context.WithoutCancel(ctx), missing, otter.BulkLoaderFunc[K, V](c.loadStamped))
		if err != nil {
			return err
		}
		for i, key := range keys {
			if values[i] == noValue {
				values[i] = loaded[key]
			}
		}
		missing = missing[:0]
	}
}

func (c *cache[K, V]) get(ctx context.Context, key K, at uint64) (V, error) {
	var value [1]V
	err := c.getAll(ctx, []K{key}, value[:], at)
	return value[0], err
}

func (c *cache[K, V]) loadStamped(ctx context.Context, keys []K) (map[K]V, error) {
	c.loads.Add(uint64(len(keys)))
	began := c.stamps.now.Load()
	values, err := c.load(ctx, keys)
	for _, v := range values {
		v.stamped().loaded = began
	}
	return values, err
}

// forget drops a value, but not one that has replaced it, nor a load that is under way.
func (c *cache[K, V]) forget(key K, value V) {
	c.values.ComputeIfPresent(key, func(current V) (V, otter.ComputeOp) {
		if current == value {
			return current, otter.InvalidateOp
		}
		return current, otter.CancelOp
	})
}
