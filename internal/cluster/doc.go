// Package cluster lets nodes find each other, share out duties and call one another, all through NATS.
//
// A node keeps a lease in NATS KV (lease.go). One [Plan], beside the leases, lists the members and who holds
// each shard of each duty; whoever joins, leaves or finds a lease lapsed rewrites it, if nobody else has meanwhile.
// A node does a duty for as long as the plan gives it that (duty.go). Nodes learn of a new plan at different
// times, so two may do one duty for a moment: every duty fences its own writes.
// A [Crew] does that for work that is divided by the names in a table.
//
// Calls and broadcasts may be lost, and are of any size (call.go, wire.go). Within one node they are direct.
// The [Bulletin] is what keeps every node's caches true.
package cluster
