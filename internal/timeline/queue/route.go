package queue

import (
	"context"
	"sync"

	"github.com/millrace/millrace/internal/base/pack"
)

// Route leads to a shard as one partition's fan-out knows it. The zero value leads nowhere.
//
// A node gives a shard a random incarnation when it empties it, and refuses any other. Each partition joins that
// incarnation, and gives its route up at the first delivery that may have been lost. Joining again empties the shard.
// Readers use a route only once every partition has announced it, so they find every key that was announced with it,
// whatever the assignment says by then.
type Route struct {
	Node        string
	Incarnation uint64
}

// Routes has one for each shard.
type Routes [Shards]Route

// ShardSet has a bit for each shard.
type ShardSet uint64

// Abandon gives up the routes of some shards.
func (r *Routes) Abandon(shards ShardSet) {
	for shard := range r {
		if shards&(1<<shard) != 0 {
			r[shard] = Route{}
		}
	}
}

// Append encodes the routes.
func (r *Routes) Append(dst []byte) []byte {
	for _, route := range r {
		dst = pack.AppendBytes(dst, route.Node)
		dst = pack.AppendUint(dst, route.Incarnation)
	}
	return dst
}

// ReadRoutes reverses Append.
func ReadRoutes(r *pack.Reader) (routes Routes) {
	for shard := range routes {
		routes[shard] = Route{Node: r.Text(), Incarnation: r.Uint()}
	}
	return routes
}

// Join returns a partition's new route to each shard that its routes do not reach. It may overlap a fan-out.
func (h *Host) Join(ctx context.Context, partition int, routes Routes) map[int]Route {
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
	joined := map[int]Route{}
	for owner, shards := range owned {
		all.Go(func() {
			var request []byte
			for _, shard := range h.unreachable(ctx, owner, shards, &routes) {
				request = appendOperation(request, opJoin, shard, uint64(partition), 0)
			}
			if len(request) == 0 {
				return
			}
			reply, _ := h.node.Call(ctx, owner, callMethod, request, nil) // the next Join asks again
			mu.Lock()
			defer mu.Unlock()
			for r := pack.NewReader(reply); len(r.Rest()) > 0; {
				shard := int(r.Uint() % Shards)
				joined[shard] = Route{owner, r.Uint()}
			}
		})
	}
	all.Wait()
	return joined
}

// unreachable returns those of a node's shards that their routes do not reach. A node that has lost a shard and been
// given it again refuses the old route, which the assignment does not show. So an empty push tries each, as no
// delivery may come to do so.
func (h *Host) unreachable(ctx context.Context, owner string, shards []int, routes *Routes) (due []int) {
	var probe []byte
	for _, shard := range shards {
		if route := routes[shard]; route.Node == owner {
			probe = appendOperation(probe, opPush, shard, route.Incarnation, 0)
		} else {
			due = append(due, shard)
		}
	}
	if len(probe) > 0 {
		// No answer shows nothing, and the next Join asks again.
		refused, _ := h.node.Call(ctx, owner, callMethod, probe, nil)
		for _, shard := range refused {
			due = append(due, int(shard))
		}
	}
	return due
}
