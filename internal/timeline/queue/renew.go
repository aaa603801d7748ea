package queue

import (
	"context"
	"math/rand/v2"
	"sync"
)

// Renew empties each shard whose route does not lead to it, and returns the routes for [BatchClient.Adopt]. It may
// overlap a fan-out.
func (h *Host) Renew(ctx context.Context, routes [Shards]Route) map[int]Route {
	owned := map[string][]int{}
	assignment := h.node.Assignment()
	for shard := range routes {
		if owner := assignment.Owner(ShardGroup, shard); owner != "" {
			owned[owner] = append(owned[owner], shard)
		}
	}
	ctx, cancel := context.WithTimeout(ctx, pushPatience)
	defer cancel()
	var mu sync.Mutex
	var all sync.WaitGroup
	renewed := map[int]Route{}
	for owner, shards := range owned {
		all.Go(func() {
			route := Route{owner, rand.Uint64() | 1}
			due := h.unreachable(ctx, owner, shards, &routes)
			if len(due) == 0 {
				return
			}
			var request []byte
			for _, shard := range due {
				request = appendOperation(request, opRenew, shard, route.Incarnation, 0)
			}
			if _, err := h.node.Call(ctx, owner, callMethod, request, nil); err == nil {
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

// unreachable returns those of a node's shards that their routes do not reach. A node that has lost a shard and been
// given it again refuses the old route, which the assignment does not show. So an empty push tries each, as no
// delivery may come to do so.
func (h *Host) unreachable(ctx context.Context, owner string, shards []int, routes *[Shards]Route) (due []int) {
	var probe []byte
	for _, shard := range shards {
		if route := routes[shard]; route.Node == owner {
			probe = appendOperation(probe, opPush, shard, route.Incarnation, 0)
		} else {
			due = append(due, shard)
		}
	}
	if len(probe) > 0 {
		// No answer shows nothing, and the next Renew asks again.
		refused, _ := h.node.Call(ctx, owner, callMethod, probe, nil)
		for _, shard := range refused {
			due = append(due, int(shard))
		}
	}
	return due
}
