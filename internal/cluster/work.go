package cluster

import "github.com/cespare/xxhash/v2"

// Work is the duty of workers. Sources, webhooks and the spotlight's pacing are divided among its shards by name.
var Work = Duty{Name: "work", Role: Worker, Shards: 16}

// ShardOf returns the shard that a name falls in.
func (d Duty) ShardOf(name string) int { return int(xxhash.Sum64String(name) % uint64(d.Shards)) }
