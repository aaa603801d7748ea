package fanout

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/millrace/millrace/internal/cluster"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/timeline/queue"
)

// lastUpdateMethod returns a snapshot of what a node last heard of a partition, or nothing.
const lastUpdateMethod cluster.Method[int, []byte] = "fanout.last"

// askPatience is how long a partition's new owner waits for the other nodes to say what they last heard.
const askPatience = time.Second

// Cluster is one node's part in the fan-out of a cluster. It applies every partition's updates to the node's front, and
// delivers for the authors of its shards.
type Cluster struct {
	front *Front
	node  *cluster.Node
	host  *queue.Host

	mu sync.Mutex
	// last is each partition's last update, or nil. resuming marks those whose new owner has sent none yet.
	last     []*Update
	resuming []bool
	// routes are those that all partitions deliver by.
	routes queue.Routes
}

// NewCluster returns the part of a node whose front has no readers yet.
func NewCluster(front *Front, node *cluster.Node, host *queue.Host) *Cluster {
	partitions := front.config.Partitions
	c := &Cluster{front: front, node: node, host: host, last: make([]*Update, partitions), resuming: make([]bool, partitions)}
	node.Handle(deliverMethod, c.answerDeliver)
	lastUpdateMethod.Handle(node, func(_ context.Context, partition int) ([]byte, error) { return c.snapshot(partition), nil })
	return c
}

// Apply lets readers see what an update brings. After a gap in the updates, any live reader may have something new.
func (c *Cluster) Apply(u *Update, afterGap bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.resuming[u.partition] = u.resuming
	if !u.resuming {
		c.last[u.partition] = u
	}
	next := *c.front.state.Load()
	next.Popular = next.Popular.with(u.popular)
	next.complete = !slices.Contains(c.last, nil) && !slices.Contains(c.resuming, true)
	if next.complete {
		delivered := make([]eventlog.Checkpoint, len(c.last))
		for partition, last := range c.last {
			delivered[partition] = eventlog.Checkpoint{Position: last.Position, Key: last.newest}
		}
		next.cover(delivered...)
		next.Shards = c.readers(next.Shards)
	}
	next.furthest = max(next.furthest, u.Position)
	if listeners := &c.front.listeners; afterGap {
		listeners.markAll()
	} else if listeners.count() > 0 {
		if touched := decodeBitmap(u.touched); touched != nil {
			listeners.markWhere(touched.has)
		}
	}
	c.front.publish(&next)
}

// readers returns the shards that every partition reaches by the same route. It keeps those that it can from before.
func (c *Cluster) readers(before *[queue.Shards]queue.Reader) *[queue.Shards]queue.Reader {
	agreed := c.last[0].routes
	for _, u := range c.last[1:] {
		for shard, route := range &u.routes {
			if route != agreed[shard] {
				agreed[shard] = queue.Route{}
			}
		}
	}
	if agreed == c.routes {
		return before
	}
	readers := *before
	for shard, route := range &agreed {
		if route.Node == "" {
			readers[shard] = nil
		} else if route != c.routes[shard] {
			readers[shard] = c.host.Reader(shard, route)
		}
	}
	c.routes = agreed
	return &readers
}

func (c *Cluster) snapshot(partition int) []byte {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.last[partition] == nil {
		return nil
	}
	whole := *c.last[partition]
	whole.popular = c.front.Popular().all()
	whole.touched = nil
	return whole.encode()
}

// lastHeard returns the latest update of a partition that any node has applied, or nil.
func (c *Cluster) lastHeard(ctx context.Context, partition int) (latest *Update) {
	ctx, cancel := context.WithTimeout(ctx, askPatience)
	defer cancel()
	for _, data := range lastUpdateMethod.CallAll(ctx, c.node, partition) {
		if u, err := DecodeUpdate(data); err == nil && (latest == nil || u.Position > latest.Position) {
			latest = u
		}
	}
	return latest
}
