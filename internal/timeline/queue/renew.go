package queue

import (
	"context"
	"math/rand/v2"
	"sync"
)

// Renew empties each shard whose route does not lead to it, and returns the routes for [Courier.Adopt]. It may
// overlap a fan-out.
func (h *Host) Renew(ctx context.Context, routes [Shards]Route) map[int]Route {
	held := map[string][]int{}
	plan := h.node.Assignment()
	for shard := range routes {
		if holder := plan.Owner(ShardGroup, shard); holder != "" {
			held[holder] = append(held[holder], shard)
		}
	}
	ctx, cancel := context.WithTimeout(ctx, pushPatience)
	defer cancel()
	var mu sync.Mutex
	var all sync.WaitGroup
	renewed := map[int]Route{}
	for holder, shards := range held {
		all.Go(func() {
			route := Route{holder, rand.Uint64() | 1}
			due := h.cutOff(ctx, holder, shards, &routes)
			if len(due) == 0 {
				return
			}
			var request []byte
			for _, shard := range due {
				request = appendOperation(request, renewing, shard, route.Generation, 0)
			}
			if _, err := h.node.Call(ctx, holder, callMethod, request, nil); err == nil {
				mu.Lock()
				defer mu.Unlock()
				for _, shard := range due {
					renewed[shard] = route
				}
			}
		})
	}
	all.Wait()
	return renewed
}

// cutOff returns those of a node's shards that their routes do not reach. A node that has lost a shard and been given it
// again refuses the old route, which the plan does not show. So an empty push tries each, as no delivery may come to
// do so.
func (h *Host) cutOff(ctx context.Context, holder string, shards []int, routes *[Shards]Route) (due []int) {
	var trial []byte
	for _, shard := range shards {
		if route := routes[shard]; route.Node == holder {
			trial = appendOperation(trial, pushing, shard, route.Generation, 0)
		} else {
			due = append(due, shard)
		}
	}
	if len(trial) > 0 {
		refused, _ := h.node.Call(ctx, holder, callMethod, trial, nil) // silence shows nothing, and the next Renew asks again
		for _, shard := range refused {
			due = append(due, int(shard))
		}
	}
	return due
}
