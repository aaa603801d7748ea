package timeline

import (
	"context"
	"sync/atomic"

	"github.com/millrace/millrace/internal/cluster"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/timeline/queue"
)

// state is what readers need to know of the fan-out. It never changes.
type state struct {
	// newest is the key up to which every shard has had all its deliveries.
	newest  eventlog.SortKey
	popular *popularFeeds
	// shards has nil for one that missed something, and is not read until it has been emptied.
	shards *[queue.Shards]queue.Reader
}

// popularFeeds have too many followers to deliver to. Each has a queue of its own, which readers merge into their homes.
// A feed never leaves the set while the fan-out runs, so no home's queue lacks keys that its reader expects there.
type popularFeeds struct{ has map[poststore.Feed]bool }

// Front is the side of the fan-out that one process's readers see.
type Front struct {
	state     atomic.Pointer[state]
	listeners listeners
	// local are the shards in this process, and deliveries those that were made from it.
	local      []*queue.Memory
	deliveries atomic.Uint64

	// These are set only in a cluster.
	host    *queue.Host
	barrier *cluster.Barrier
	routes  [queue.Shards]queue.Route
}

// NewFront returns the front of a process with these shards. It must be given a [Direct] or join a cluster.
func NewFront(local []*queue.Memory) *Front {
	f := &Front{local: local}
	f.state.Store(&state{popular: new(popularFeeds), shards: new([queue.Shards]queue.Reader)})
	return f
}

func (f *Front) sizes(ctx context.Context) (sizes []queue.Size) {
	for _, shard := range f.local {
		size, _ := shard.Size(ctx) // never fails
		sizes = append(sizes, size)
	}
	return sizes
}
