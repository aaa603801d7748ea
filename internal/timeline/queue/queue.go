// Package queue keeps the newest keys of timelines in memory.
//
// A queue is a set of keys and a floor. It holds every key of its timeline from
// the floor up, and may hold others: it says where to look, never what to show.
// So keys may come in any order and more than once, and nothing need be taken out.
//
// A queue comes into being when it is first read, empty and with its floor above
// all keys, and takes pushes from then on. The reader then reads the store and
// extends the queue downwards. Whatever that read missed was pushed, so there is no hole.
package queue

import (
	"context"

	"github.com/cespare/xxhash/v2"

	"github.com/millrace/millrace/internal/eventlog"
)

// Shards is the number of logical shards that queues are divided among.
const Shards = 1 << shardBits

const shardBits = 6

// MaxBatch is the most deliveries in one push.
const MaxBatch = 1000

// ID is the hash of a queue's name. Two names that share one take turns, and only slow each other.
type ID uint64

// IDOf returns the id of the queue with a name.
func IDOf(name string) ID { return ID(xxhash.Sum64String(name)) }

// Shard returns the queue's shard. Sorted ids are grouped by it.
func (id ID) Shard() int { return int(id >> (64 - shardBits)) }

// Delivery is a key for a queue.
type Delivery struct {
	Queue ID
	Key   eventlog.SortKey
}

// Window is what a queue has of a span.
type Window struct {
	// Keys are in the span's order. None is below Floor, and from there up none is missing.
	Keys  []eventlog.SortKey
	Floor eventlog.SortKey
	// Ticket is a version of the queue, which Extend must name. It is zero if the queue has no room for older keys.
	Ticket uint64
	// Position is at least that of every push and drop before the read. It is zero on a standalone server.
	Position eventlog.Position
}

// Size is what a shard holds.
type Size struct{ Queues, Entries, Bytes int }

// Reader is the part of a Shard that pages need.
type Reader interface {
	// Read appends the first count keys of a span to dst, and makes the queue if there is none.
	Read(ctx context.Context, name string, span eventlog.Span, count int, dst []eventlog.SortKey) (Window, error)
	// Extend adds all the keys between floor and the floor of the Read that gave the ticket, unless the queue has lost
	// any since.
	Extend(ctx context.Context, name string, ticket uint64, keys []eventlog.SortKey, floor eventlog.SortKey) error
}

// Shard holds some of the queues. A call that fails may or may not have taken effect.
type Shard interface {
	Reader
	// Push adds keys to the queues that exist. It is fastest if those for one queue stand together. It does not keep batch.
	Push(ctx context.Context, batch []Delivery) error
	Drop(ctx context.Context, queues []ID) error
	// Clear drops every queue.
	Clear(ctx context.Context) error
	Size(ctx context.Context) (Size, error)
}
