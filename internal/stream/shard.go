package stream

import (
	"github.com/cespare/xxhash/v2"
	"golang.org/x/sync/errgroup"
)

// Shards is the number of groups that streams are divided into. Each has its own journal of matches, and in a cluster
// is matched by one node. It and [ShardOf] are part of the stored format.
const Shards = 16

// ShardOf returns the shard of the stream with that name.
func ShardOf(name string) int { return int(xxhash.Sum64String(name) % Shards) }

// ShardSet has a bit for each shard.
type ShardSet uint16

// AllShards is the set of every shard.
const AllShards ShardSet = 1<<Shards - 1

// Has reports whether a shard is in the set.
func (set ShardSet) Has(shard int) bool { return set&(1<<shard) != 0 }

// Each calls do for all the set's shards concurrently, since each call waits for a disk or a NATS election of its own.
func (set ShardSet) Each(do func(shard int) error) error {
	var all errgroup.Group
	for shard := range Shards {
		if set.Has(shard) {
			all.Go(func() error { return do(shard) })
		}
	}
	return all.Wait()
}
