// Package cluster lets nodes find each other, divide work among themselves and call one another, all through NATS.
//
// Each node keeps a lease in NATS KV (lease.go). One [Assignment], beside the leases, lists the members and the owner
// of each shard of each [ShardGroup]. A node that joins, leaves or finds a lease expired rewrites it by compare-and-swap,
// so there is no leader. A node works on a shard for as long as it owns it (ownership.go). Nodes learn of a new
// assignment at different times, so two may work on one shard for a moment, and all such work fences its own writes.
// [ShardedManager] does that for work that is divided by the names in a table.
//
// A node that cannot reach a database which others can gives up its shards (reach.go).
//
// Calls and broadcasts are of any size, and may be lost (call.go, wire.go). Within one node they are function calls.
// The [InvalidationLog] keeps every node's caches up to date, and the [Barrier] makes a request wait until they are.
package cluster
