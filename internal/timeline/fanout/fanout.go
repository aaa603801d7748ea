// Package fanout pushes the keys of new posts to the queues of their authors' followers (fan-out on write).
//
// It is a stage after the store, and overlaps the store's next transactions. Each partition hands it a [Batch] for every
// commit. Once every queue has a batch's keys, the fan-out publishes that partition's position, to the [Front] of this
// process ([Local]) or to those of all nodes ([Sender]). Pages read up to the least of those positions. A feed with too
// many followers is delivered to one queue of its own, which readers merge in (fan-out on read).
//
// A post, its author's followers and a follower's own relations may be in three partitions, which commit at their own
// pace. So a batch waits until all partitions have stored its position. A post after a follow then finds the follower,
// and one before it is in the store by the time that the follow drops their queue. Cached followers need no fence
// either: any node that has seen the invalidations up to a position may deliver up to there.
//
// A delivery that fails stops nothing. A shard of queues that may have missed one is not read until it has been emptied,
// and the store answers for it meanwhile.
package fanout

import (
	"context"
	"log/slog"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/graph"
	"github.com/millrace/millrace/internal/store/poststore"
)

// homePrefix starts the name of a reader's queue. A popular feed's queue is named by the feed, which never starts so.
const homePrefix = "h"

// HomeQueue names a reader's queue.
func HomeQueue(user string) string { return homePrefix + user }

// Config sets up the fan-out of a process.
type Config struct {
	Followers Followers
	// A feed with more than MostFollowers is popular.
	MostFollowers int
	// Partitions is how many the store has.
	Partitions int
	// Stored is the position up to which every partition has committed, and this process has invalidated its caches.
	Stored *eventlog.Stage
	// Delivered is advanced to the position up to which pages may be read.
	Delivered *eventlog.Stage
	// Available, if set, refuses pages while a partition is down.
	Available func() error
	Logger    *slog.Logger
}

// Followers is [graph.Store.Followers].
type Followers func(ctx context.Context, feeds []poststore.Feed, most int) (map[poststore.Feed]graph.UserList, error)

// Batch is what one transaction of one partition leaves to the fan-out.
type Batch struct {
	// Partition matters only to a [Local], which serves them all.
	Partition int
	At        eventlog.Checkpoint
	Entries   []poststore.Entry
	// Readers are the users whose homes are now made of other feeds.
	Readers []string
}

func (b *Batch) size() int { return len(b.Entries) + len(b.Readers) }
