package fanout

import (
	"context"
	"sync"
	"time"

	"github.com/millrace/millrace/internal/cluster"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/store/projection"
	"github.com/millrace/millrace/internal/timeline/queue"
)

// Publish sends an update to every node's [Follower], in order. snapshot encodes the one that a node which has missed
// any starts again from.
type Publish func(update []byte, snapshot func() []byte)

// Cluster is the fan-out of a cluster. It delivers to whichever nodes own the queues, and then tells every node.
type Cluster struct {
	host *queue.Host
	send Publish

	mu sync.Mutex
	dispatcher
	client  *queue.BatchClient
	touched queueBitmap
	// published is the last update, whole, and without its touched queues.
	published Update
}

// NewCluster returns a fan-out that has no queues yet, for a store that is at a checkpoint.
func NewCluster(config Config, front *Front, host *queue.Host, at eventlog.Checkpoint, send Publish) *Cluster {
	c := &Cluster{host: host, send: send, client: host.NewBatchClient()}
	c.dispatcher = front.newDispatcher(config, c)
	c.published = Update{Position: at.Position, newest: at.Key, popular: c.popular}
	return c
}

// Snapshot returns what nodes start from until the first update. It may not be called once Run or Deliver has been.
func (c *Cluster) Snapshot() func() []byte { return c.published.encode }

// Deliver is [Local.Deliver], for every node.
func (c *Cluster) Deliver(
	ctx context.Context, at eventlog.Checkpoint, entries []poststore.Entry, stale projection.Invalidations,
) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.applyRelations(ctx, stale)
	c.deliver(ctx, entries)
	next := Update{Position: at.Position, newest: at.Key, routes: c.client.Flush(ctx), popular: c.popular}
	c.publish(next, c.touched.take())
}

// Watched is always true, since the readers are on other nodes.
func (*Cluster) Watched(context.Context) bool { return true }

func (c *Cluster) publish(whole Update, touched []byte) {
	update := whole
	update.touched = touched
	if whole.popular == c.published.popular {
		update.popular = nil
	}
	c.published = whole
	c.send(update.encode(), whole.encode)
}

// Run keeps a route to the owner of each shard, until ctx ends.
func (c *Cluster) Run(ctx context.Context, node *cluster.Node) {
	for ctx.Err() == nil {
		changed := node.Changed()
		c.mu.Lock()
		routes := c.published.routes
		c.mu.Unlock()
		if renewed := c.host.Renew(ctx, routes); len(renewed) > 0 {
			c.adopt(ctx, renewed)
		}
		select {
		case <-changed:
		case <-time.After(cluster.Heartbeat / 2):
		case <-ctx.Done():
		}
	}
}

func (c *Cluster) adopt(ctx context.Context, renewed map[int]queue.Route) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for shard, route := range renewed {
		c.client.Adopt(shard, route)
	}
	next := c.published
	next.routes = c.client.Flush(ctx)
	c.publish(next, nil)
}

func (c *Cluster) push(ctx context.Context, shard int, batch []queue.Delivery) {
	for i, d := range batch {
		if i == 0 || d.Queue != batch[i-1].Queue {
			c.touched.add(d.Queue)
		}
	}
	c.client.Push(ctx, shard, batch)
}

func (c *Cluster) drop(ctx context.Context, shard int, ids []queue.ID) {
	for _, id := range ids {
		c.touched.add(id)
	}
	c.client.Drop(ctx, shard, ids)
}

func (c *Cluster) invalidate(shard int) { c.client.Abandon(shard) }
func (c *Cluster) wakeAll()             { c.touched.fill() }
