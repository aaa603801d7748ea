package stream

import (
	"golang.org/x/sync/errgroup"

	"github.com/cespare/xxhash/v2"
)

// Shards is the number of journals that hits are divided among. It is part of the stored format.
const Shards = 16

// ShardSet has a bit for each shard.
type ShardSet uint16

const AllShards ShardSet = 1<<Shards - 1

func (set ShardSet) Has(shard int) bool { return set&(1<<shard) != 0 }

func ShardOf(name string) int { return int(xxhash.Sum64String(name) % Shards) }

// Each calls do for all the shards at once, as each waits for a disk or for an election of its own.
func (set ShardSet) Each(do func(shard int) error) error {
	var all errgroup.Group
	for shard := range Shards {
		if set.Has(shard) {
			all.Go(func() error { return do(shard) })
		}
	}
	return all.Wait()
}
