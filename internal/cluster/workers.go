package cluster

import "github.com/cespare/xxhash/v2"

// WorkerShards divides sources, webhooks and the spotlight's pacing among the workers, by name.
var WorkerShards = ShardGroup{Name: "work", Role: Worker, Shards: 16}

// ShardOf returns the shard that a name falls in.
func (group ShardGroup) ShardOf(name string) int {
	return int(xxhash.Sum64String(name) % uint64(group.Shards))
}
