package cluster

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/millrace/millrace/internal/base/retry"
)

// RunOwned has work do the node's shards of a duty, until ctx ends. It ends work and starts it afresh whenever
// they change, and after it fails, as it does when it finds itself fenced.
func (n *Node) RunOwned(ctx context.Context, d ShardGroup, work func(ctx context.Context, shards []int) error) {
	n.hold(ctx, d, func() []int { return n.Owned(d) }, work)
}

// RunEachOwned is Hold for shards that are worked on apart, so that one's moving leaves the others alone.
func (n *Node) RunEachOwned(ctx context.Context, d ShardGroup, work func(ctx context.Context, shard int) error) {
	var all sync.WaitGroup
	for shard := range d.Shards {
		all.Go(func() {
			n.hold(ctx, d, func() []int { return slices.DeleteFunc(n.Owned(d), func(held int) bool { return held != shard }) },
				func(ctx context.Context, _ []int) error { return work(ctx, shard) })
		})
	}
	all.Wait()
}

func (n *Node) hold(ctx context.Context, d ShardGroup, held func() []int, work func(context.Context, []int) error) {
	for pause := time.Duration(0); retry.Pause(ctx, pause) == nil && ctx.Err() == nil; {
		lease := n.lease.Load().key
		shards := held()
		term, end := context.WithCancel(ctx)
		var watching sync.WaitGroup
		watching.Go(func() {
			defer end()
			for term.Err() == nil {
				changed := n.Changed()
				if lease != n.lease.Load().key || !slices.Equal(shards, held()) {
					return
				}
				select {
				case <-changed:
				case <-term.Done():
				}
			}
		})
		pause = 0
		if len(shards) > 0 && !n.Leased() {
			// The plan that it knows may be old, and starting would fence the rightful holder.
			pause = n.LeaseTimeout / 16
			end()
		} else if len(shards) > 0 {
			err := work(term, shards)
			if term.Err() == nil {
				n.Logger.Warn("a duty failed; starting it again", "duty", d.Name, "shards", shards, "error", err)
				pause = n.LeaseTimeout / 8
			}
			end()
		}
		watching.Wait()
	}
}

// OnDeparture calls gone for each other node that leaves the plan, until ctx ends.
func (n *Node) OnDeparture(ctx context.Context, gone func(Member)) {
	for before := n.Assignment(); ctx.Err() == nil; {
		changed := n.Changed()
		now := n.Assignment()
		for _, m := range before.Members {
			if stays := now.Member(m.ID); m.ID != n.ID && (stays == nil || stays.Lease != m.Lease) {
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
