package queue

import (
	"context"
	"slices"
	"sync"
	"time"
)

const (
	// A node's operations are sent once they take up nodeBatchBytes.
	nodeBatchBytes = 900 << 10
	// pushPatience is what a dead node costs the fan-out, once.
	pushPatience = time.Second
)

// BatchClient carries the fan-out's operations to the nodes that own the shards, with one call for many.
// Push and Drop may be called together, and the rest only between them.
type BatchClient struct {
	host    *Host
	routes  [Shards]Route
	batches [Shards]*nodeBatch
}

// nodeBatch holds the operations that are yet to be sent to one node.
type nodeBatch struct {
	mu   sync.Mutex
	to   string
	data []byte
	// lost is set once a call has failed, which may have lost deliveries to any of the node's shards.
	lost bool
	// refused are shards that the node no longer has by that route.
	refused []byte
}

// NewBatchClient returns a client without routes.
func (h *Host) NewBatchClient() *BatchClient { return &BatchClient{host: h} }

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
			c.Abandon(shard)
		}
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.data = encode(appendOperation(b.data, operation, shard, incarnation, size))
	if len(b.data) >= nodeBatchBytes {
		c.send(ctx, b)
	}
}

func (c *BatchClient) send(ctx context.Context, b *nodeBatch) {
	if len(b.data) > 0 && !b.lost {
		ctx, cancel := context.WithTimeout(ctx, pushPatience)
		defer cancel()
		refused, err := c.host.node.Call(ctx, b.to, callMethod, b.data, nil)
		b.lost = err != nil
		b.refused = append(b.refused, refused...)
	}
	b.data = b.data[:0]
}

// Abandon gives up a shard's route.
func (c *BatchClient) Abandon(shard int) {
	c.routes[shard] = Route{}
	c.batches[shard] = nil
}

// Flush sends what is left, and returns the routes by which everything so far has arrived.
func (c *BatchClient) Flush(ctx context.Context) [Shards]Route {
	var all sync.WaitGroup
	begun := map[*nodeBatch]bool{nil: true}
	for _, b := range c.batches {
		if !begun[b] && len(b.data) > 0 {
			begun[b] = true
			all.Go(func() { c.send(ctx, b) })
		}
	}
	all.Wait()
	for shard, b := range c.batches {
		if b != nil && (b.lost || slices.Contains(b.refused, byte(shard))) {
			c.Abandon(shard)
		}
	}
	for _, b := range c.batches {
		if b != nil {
			b.refused = nil
		}
	}
	return c.routes
}

// Adopt delivers to a shard by a new route from now on.
func (c *BatchClient) Adopt(shard int, route Route) {
	c.routes[shard] = route
	c.batches[shard] = &nodeBatch{to: route.Node}
	for _, b := range c.batches {
		if b != nil && b.to == route.Node {
			c.batches[shard] = b
			return
		}
	}
}
