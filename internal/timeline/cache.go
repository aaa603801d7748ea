package timeline

import (
	"context"
	"sync/atomic"

	"github.com/maypok86/otter/v2"

	"github.com/millrace/millrace/internal/base/caching"
)

type cacheable interface {
	comparable
	stamped() *stamp
	// weight is roughly the value's bytes in memory.
	weight() int
}

// cache holds values from the store. Readers who miss the same value at once share one load.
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
	return &cache[K, V]{stamps: s, load: load, values: caching.New(&otter.Options[K, V]{
		MaximumWeight: uint64(max(1, bytes)),
		Weigher:       func(_ K, v V) uint32 { return uint32(min(v.weight()+entryBytes, 1<<31-1)) },
	})}
}

// getAll sets each of values to that of its key, with every change up to a time.
func (c *cache[K, V]) getAll(ctx context.Context, keys []K, values []V, at uint64) error {
	var noValue V
	var missing []K
	for i, key := range keys {
		values[i], _ = c.values.GetIfPresent(key)
	}
	// Another reader's load may have begun before the latest change, so this can go round twice.
	for {
		for i, key := range keys {
			if v := values[i]; v != noValue && !c.stamps.isFresh(v.stamped(), at) {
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

// getIfFresh returns the zero value where get would have to load one.
func (c *cache[K, V]) getIfFresh(key K, at uint64) (fresh V) {
	if value, found := c.values.GetIfPresent(key); found && c.stamps.isFresh(value.stamped(), at) {
		return value
	}
	return fresh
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
