package fanout

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/base/notify"
	"github.com/millrace/millrace/internal/cluster"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/graph"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/store/projection"
	"github.com/millrace/millrace/internal/timeline/queue"
)

// State is what a page needs to know of the fan-out. It never changes.
type State struct {
	// Newest is the key up to which every shard has had all its deliveries, from every partition.
	Newest  eventlog.SortKey
	Popular *PopularFeeds
	// Shards has nil for one that missed a delivery, and is not read until it has been emptied.
	Shards *[queue.Shards]queue.Reader

	// position is that of Newest. furthest is that of the partition which has delivered most.
	position, furthest eventlog.Position
	// complete is false until this process has heard from every partition, and while one's new owner is resuming.
	complete bool
}

// cover sets the state's positions from how far each partition has delivered.
func (s *State) cover(delivered ...eventlog.Checkpoint) {
	least := delivered[0]
	s.furthest = 0
	for _, at := range delivered {
		if at.Position < least.Position {
			least = at
		}
		s.furthest = max(s.furthest, at.Position)
	}
	s.position = least.Position
	s.Newest = least.Key
}

var errBehind = fault.New(fault.Unavailable, "store_behind", "A part of the store is not answering. Try again shortly.")

// Front is the side of the fan-out that one process's readers see. Its methods may be called from any goroutine.
type Front struct {
	config     Config
	dispatcher *dispatcher
	state      atomic.Pointer[State]
	published  notify.Signal
	listeners  listeners
	// local are the shards in this process.
	local []*queue.Memory
}

// NewFront returns the front of a process with these shards. It shows nothing until it has a [Local] or a [Cluster].
func NewFront(config Config, local []*queue.Memory) *Front {
	f := &Front{config: config, local: local}
	f.dispatcher = &dispatcher{
		followers:     config.Followers,
		mostFollowers: config.MostFollowers,
		audiences:     newAudienceCache(),
		popular:       map[poststore.Feed]bool{},
	}
	f.state.Store(&State{Popular: newPopularFeeds(), Shards: new([queue.Shards]queue.Reader)})
	return f
}

// publish lets readers see a state, and wakes the live ones for whom it may have something.
func (f *Front) publish(next *State) {
	// The state first, so that a reader who starts to listen after this has seen it.
	if f.state.Swap(next).Popular != next.Popular {
		f.listeners.markAll() // they may have another queue to watch
	}
	f.published.Notify()
	f.config.Delivered.Advance(next.position)
	f.listeners.wakeMarked(next.position, next.furthest)
}

// State returns the latest that the fan-out has published. It waits for a partition that is changing its owner.
func (f *Front) State(ctx context.Context) (*State, error) {
	if f.config.Available != nil {
		if err := f.config.Available(); err != nil {
			return nil, err
		}
	}
	if state := f.state.Load(); state.complete {
		return state, nil
	}
	for timeout := time.After(cluster.TakeoverTimeout); ; {
		published := f.published.Next()
		if state := f.state.Load(); state.complete {
			return state, nil
		}
		select {
		case <-published:
		case <-timeout:
			return nil, errBehind
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// Popular returns the latest version of the popular feeds.
func (f *Front) Popular() *PopularFeeds { return f.state.Load().Popular }

// AwaitStore must come between reading a window of a queue and filling that queue from the store. It reports whether this
// process would see every post and follow that the fan-out had passed before the queue was made. That takes a moment at
// most, unless one partition started far behind the others, and a page need not wait for it.
func (f *Front) AwaitStore(ctx context.Context, window queue.Window) bool {
	const patience = time.Second
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return f.awaitStored(ctx, max(window.Position, f.state.Load().furthest)) == nil
}

func (f *Front) awaitStored(ctx context.Context, p eventlog.Position) error {
	if f.config.Stored.Position() >= p {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, cluster.TakeoverTimeout)
	defer cancel()
	if f.config.Stored.Wait(ctx, p) != nil {
		return errBehind
	}
	return nil
}

// Invalidate forgets the followers that have changed.
func (f *Front) Invalidate(stale projection.Invalidations) {
	f.dispatcher.audiences.invalidate(stale[graph.FollowersTopic], stale.Has(projection.Everything))
}

// Listeners returns the number of live readers.
func (f *Front) Listeners() int { return f.listeners.count() }

// Deliveries returns the number that this process has made.
func (f *Front) Deliveries() uint64 { return f.dispatcher.deliveries.Load() }

// Lookups returns how many times this process has loaded a feed's followers from the store.
func (f *Front) Lookups() uint64 { return f.dispatcher.lookups.Load() }

// Sizes returns what each shard holds in this process.
func (f *Front) Sizes(ctx context.Context) (sizes []queue.Size) {
	for _, shard := range f.local {
		size, _ := shard.Size(ctx) // never fails
		sizes = append(sizes, size)
	}
	return sizes
}
