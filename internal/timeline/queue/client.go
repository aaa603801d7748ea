package queue

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/millrace/millrace/internal/eventlog"
)

const (
	// A node's operations are sent once they take up nodeBatchBytes.
	nodeBatchBytes = 900 << 10
	// pushPatience is what a dead node costs the fan-out, once.
	pushPatience = time.Second
)

// BatchClient carries one round of the fan-out's operations to the nodes that own the shards, with one call for many.
// Push and Drop may be called together, and Flush once they have ended.
type BatchClient struct {
	host     *Host
	routes   Routes
	position eventlog.Position
	// batches has each shard's, which it shares with the others of its node.
	batches [Shards]*nodeBatch
	nodes   map[string]*nodeBatch
	// lost is the ShardSet of those that may have missed an operation.
	lost atomic.Uint64
}

// nodeBatch holds the operations that are yet to be sent to one node.
type nodeBatch struct {
	mu     sync.Mutex
	to     string
	shards ShardSet
	data   []byte
	// failed is set once a call has, so that no other waits for the node.
	failed bool
}

// NewBatchClient returns a client for the operations up to a position. It leaves out shards that have no route.
func (h *Host) NewBatchClient(routes Routes, position eventlog.Position) *BatchClient {
	h.advance(uint64(position))
	c := &BatchClient{host: h, routes: routes, position: position, nodes: map[string]*nodeBatch{}}
	for shard, route := range &routes {
		if route.Node == "" {
			continue
		}
		if c.nodes[route.Node] == nil {
			c.nodes[route.Node] = &nodeBatch{to: route.Node}
		}
		c.batches[shard] = c.nodes[route.Node]
		c.batches[shard].shards |= 1 << shard
	}
	return c
}

// Push adds keys to the queues of a shard.
func (c *BatchClient) Push(ctx context.Context, shard int, batch []Delivery) {
	direct := func(m *Memory) error { return m.Push(ctx, batch) }
	encode := func(data []byte) []byte { return appendDeliveries(data, batch) }
	c.add(ctx, shard, opPush, deliveryBytes*len(batch), direct, encode)
}

// Drop removes queues from a shard.
func (c *BatchClient) Drop(ctx context.Context, shard int, ids []ID) {
	direct := func(m *Memory) error { return m.Drop(ctx, ids) }
	encode := func(data []byte) []byte { return appendList(data, ids) }
	c.add(ctx, shard, opDrop, 8*len(ids), direct, encode)
}

// add carries out an operation on a shard of this node, and otherwise appends it to its node's batch.
func (c *BatchClient) add(
	ctx context.Context, shard int, operation uint64, size int, direct func(*Memory) error, encode func([]byte) []byte,
) {
	b := c.batches[shard]
	incarnation := c.routes[shard].Incarnation
	if b == nil {
		return
	}
	if b.to == c.host.node.ID {
		if c.host.use(shard, incarnation, direct) != nil {
			c.lost.Or(1 << shard)
		}
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.data) == 0 {
		b.data = appendOperation(b.data, opAdvance, 0, uint64(c.position), 0)
	}
	b.data = encode(appendOperation(b.data, operation, shard, incarnation, size))
	if len(b.data) >= nodeBatchBytes {
		c.send(ctx, b)
	}
}

func (c *BatchClient) send(ctx context.Context, b *nodeBatch) {
	if !b.failed {
		ctx, cancel := context.WithTimeout(ctx, pushPatience)
		defer cancel()
		refused, err := c.host.node.Call(ctx, b.to, callMethod, b.data, nil)
		if err != nil {
			b.failed = true
			c.lost.Or(uint64(b.shards))
		}
		for _, shard := range refused {
			c.lost.Or(1 << shard)
		}
	}
	b.data = b.data[:0]
}

// Flush sends what is left, and returns the shards at which something may not have arrived.
func (c *BatchClient) Flush(ctx context.Context) (lost ShardSet) {
	var all sync.WaitGroup
	for _, b := range c.nodes {
		if len(b.data) > 0 {
			all.Go(func() { c.send(ctx, b) })
		}
	}
	all.Wait()
	return ShardSet(c.lost.Load())
}
