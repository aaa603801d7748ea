package cluster

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/millrace/millrace/internal/base/retry"
)

// RunOwned calls work with the shards of a group that this node owns, until ctx ends. It cancels work and calls it
// again whenever those change. It also calls it again after it fails, as it does when it finds itself fenced.
func (n *Node) RunOwned(ctx context.Context, group ShardGroup, work func(ctx context.Context, shards []int) error) {
	n.runWhileOwned(ctx, group, func() []int { return n.Owned(group) }, work)
}

// RunEachOwned calls work for each shard that this node owns, and cancels it when that shard moves.
func (n *Node) RunEachOwned(ctx context.Context, group ShardGroup, work func(ctx context.Context, shard int) error) {
	var all sync.WaitGroup
	for shard := range group.Shards {
		owned := func() []int {
			return slices.DeleteFunc(n.Owned(group), func(other int) bool { return other != shard })
		}
		workOnShard := func(ctx context.Context, _ []int) error { return work(ctx, shard) }
		all.Go(func() { n.runWhileOwned(ctx, group, owned, workOnShard) })
	}
	all.Wait()
}

func (n *Node) runWhileOwned(
	ctx context.Context, group ShardGroup, owned func() []int, work func(context.Context, []int) error,
) {
	var pause time.Duration
	for retry.Pause(ctx, pause) == nil && ctx.Err() == nil {
		lease := n.lease.Load().key
		shards := owned()
		term, end := context.WithCancel(ctx)
		var watching sync.WaitGroup
		watching.Go(func() {
			defer end()
			for term.Err() == nil {
				changed := n.Changed()
				if lease != n.lease.Load().key || !slices.Equal(shards, owned()) {
					return
				}
				select {
				case <-changed:
				case <-term.Done():
				}
			}
		})
		pause = 0
		switch {
		case len(shards) == 0:
		case !n.Leased():
			// The assignment that it knows may be old, and starting would fence the rightful owner.
			pause = n.LeaseTimeout / 16
			end()
		default:
			err := work(term, shards)
			if term.Err() == nil {
				n.Logger.Warn("work on some shards failed; starting it again", "group", group.Name, "shards", shards, "error", err)
				pause = n.LeaseTimeout / 8
			}
			end()
		}
		watching.Wait()
	}
}

// OnDeparture calls gone for each other node that leaves the assignment or is cut off, until ctx ends.
func (n *Node) OnDeparture(ctx context.Context, gone func(Member)) {
	for before := n.Assignment(); ctx.Err() == nil; {
		changed := n.Changed()
		now := n.Assignment()
		for _, m := range before.Members {
			stays := now.Member(m.ID)
			if m.ID != n.ID && (stays == nil || stays.Lease != m.Lease || stays.CutOff && !m.CutOff) {
				gone(m)
			}
		}
		before = now
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}
