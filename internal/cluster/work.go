package cluster

import "github.com/cespare/xxhash/v2"

// WorkerShards is the duty of workers. Sources, webhooks and the spotlight's pacing are divided among its shards by name.
var WorkerShards = ShardGroup{Name: "work", Role: Worker, Shards: 16}

// ShardOf returns the shard that a name falls in.
func (d ShardGroup) ShardOf(name string) int { return int(xxhash.Sum64String(name) % uint64(d.Shards)) }
