// Package caching names the part of the cache library that Millrace uses.
package caching

import (
	"context"
	"iter"

	"github.com/maypok86/otter/v2"
)

// Cache is an *otter.Cache. Declare fields with this type and not that one: Go compiles a generic type's methods again
// in every package from which a field of it can be reached, and otter's take seconds each time.
type Cache[K comparable, V any] interface {
	GetIfPresent(key K) (V, bool)
	Get(ctx context.Context, key K, loader otter.Loader[K, V]) (V, error)
	BulkGet(ctx context.Context, keys []K, loader otter.BulkLoader[K, V]) (map[K]V, error)
	Set(key K, value V) (V, bool)
	ComputeIfAbsent(key K, compute func() (value V, cancel bool)) (V, bool)
	ComputeIfPresent(key K, compute func(V) (V, otter.ComputeOp)) (V, bool)
	Invalidate(key K) (V, bool)
	InvalidateAll()
	Keys() iter.Seq[K]
}

// New returns a cache. It panics if the options are not valid.
func New[K comparable, V any](options *otter.Options[K, V]) *otter.Cache[K, V] {
	options.Logger = &otter.NoopLogger{}
	// A goroutine for each round of the cache's upkeep would cost more than the upkeep.
	options.Executor = func(upkeep func()) { upkeep() }
	return otter.Must(options)
}
