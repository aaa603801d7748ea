package queue

import (
	"context"
	"encoding/binary"
	"slices"
	"sync"
	"time"
)

const (
	// A node's operations are sent once they take up parcelBytes.
	parcelBytes = 900 << 10
	// pushPatience is what a dead node costs the fan-out, once.
	pushPatience = time.Second
)

// BatchClient carries the fan-out's operations to the nodes that hold the shards, with one call for many.
// Push and Drop may be called together, and the rest only between them.
type BatchClient struct {
	host    *Host
	routes  [Shards]Route
	parcels [Shards]*parcel
}

// parcel is what is yet to be sent to one node.
type parcel struct {
	mu   sync.Mutex
	to   string
	data []byte
	lost bool
	// refused are shards that the node no longer has by that route.
	refused []byte
}

// NewBatchClient returns a courier without routes.
func (h *Host) NewBatchClient() *BatchClient { return &BatchClient{host: h} }

// Push adds keys to the queues of a shard.
func (c *BatchClient) Push(ctx context.Context, shard int, batch []Delivery) {
	c.add(ctx, shard, pushing, 16*len(batch), func(m *Memory) error { return m.Push(ctx, batch) }, func(data []byte) []byte {
		for _, d := range batch {
			data = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(data, uint64(d.Queue)), uint64(d.Key))
		}
		return data
	})
}

// Drop removes queues from a shard.
func (c *BatchClient) Drop(ctx context.Context, shard int, ids []ID) {
	c.add(ctx, shard, dropping, 8*len(ids), func(m *Memory) error {
		return m.Drop(ctx, ids)
	}, func(data []byte) []byte { return appendList(data, ids) })
}

func (c *BatchClient) add(
	ctx context.Context, shard int, operation uint64, size int, direct func(*Memory) error, encode func([]byte) []byte,
) {
	p := c.parcels[shard]
	generation := c.routes[shard].Generation
	if p == nil {
		return
	} else if p.to == c.host.node.ID {
		if c.host.use(shard, generation, direct) != nil {
			c.Abandon(shard)
		}
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.data = encode(appendOperation(p.data, operation, shard, generation, size))
	if len(p.data) >= parcelBytes {
		c.send(ctx, p)
	}
}

func (c *BatchClient) send(ctx context.Context, p *parcel) {
	if len(p.data) > 0 && !p.lost {
		ctx, cancel := context.WithTimeout(ctx, pushPatience)
		defer cancel()
		refused, err := c.host.node.Call(ctx, p.to, callMethod, p.data, nil)
		p.lost = err != nil
		p.refused = append(p.refused, refused...)
	}
	p.data = p.data[:0]
}

// Abandon gives up a shard's route.
func (c *BatchClient) Abandon(shard int) { c.routes[shard], c.parcels[shard] = Route{}, nil }

// Flush sends what is left, and returns the routes by which everything so far has arrived.
func (c *BatchClient) Flush(ctx context.Context) [Shards]Route {
	var all sync.WaitGroup
	begun := map[*parcel]bool{nil: true}
	for _, p := range c.parcels {
		if !begun[p] && len(p.data) > 0 {
			begun[p] = true
			all.Go(func() { c.send(ctx, p) })
		}
	}
	all.Wait()
	for shard, p := range c.parcels {
		if p != nil && (p.lost || slices.Contains(p.refused, byte(shard))) {
			c.Abandon(shard)
		}
	}
	for _, p := range c.parcels {
		if p != nil {
			p.refused = nil
		}
	}
	return c.routes
}

// Adopt delivers to a shard by a new route from now on.
func (c *BatchClient) Adopt(shard int, route Route) {
	c.routes[shard] = route
	c.parcels[shard] = &parcel{to: route.Node}
	for _, p := range c.parcels {
		if p != nil && p.to == route.Node {
			c.parcels[shard] = p
			return
		}
	}
}
