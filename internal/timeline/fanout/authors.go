package fanout

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/internal/base/pack"
	"github.com/millrace/millrace/internal/cluster"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/timeline/queue"
)

// ShardGroup divides authors and named feeds among the nodes that have the role, so that each caches the followers of
// its own. Owning a shard grants nothing: any node can deliver for any feed, and a repeat does no harm.
var ShardGroup = cluster.ShardGroup{Name: "fanout", Role: cluster.Pipeline, Shards: 64}

const deliverMethod = "fanout.deliver"

// order asks a node to deliver some entries, by a sender's routes.
type order struct {
	position eventlog.Position
	routes   queue.Routes
	entries  []poststore.Entry
}

func (o *order) encode() []byte {
	data := pack.AppendUint(nil, o.position)
	data = o.routes.Append(data)
	return appendEntries(data, o.entries)
}

func decodeOrder(data []byte) (*order, error) {
	r := pack.NewReader(data)
	o := &order{position: eventlog.Position(r.Uint()), routes: queue.ReadRoutes(&r), entries: readEntries(&r)}
	if r.Err() != nil {
		return nil, fmt.Errorf("reading entries to deliver: %w", r.Err())
	}
	return o, nil
}

// receipt is the result of an order.
type receipt struct {
	// lost are the shards that may have missed a delivery.
	lost    queue.ShardSet
	popular []poststore.Feed
	// touched is a compressed queueBitmap.
	touched []byte
}

func (r receipt) encode() []byte {
	data := pack.AppendUint(nil, r.lost)
	data = appendNames(data, r.popular)
	return pack.AppendBytes(data, r.touched)
}

func decodeReceipt(data []byte) (receipt, error) {
	r := pack.NewReader(data)
	read := receipt{lost: queue.ShardSet(r.Uint()), popular: readNames[poststore.Feed](&r), touched: r.Bytes()}
	return read, r.Err()
}

// deliverByAuthor has each entry delivered by the node that owns its feed's shard.
func (c *Cluster) deliverByAuthor(ctx context.Context, whole order) ([]receipt, error) {
	assignment := c.node.Assignment()
	byNode := map[string]*order{}
	byShard := make([]*order, ShardGroup.Shards)
	for _, e := range whole.entries {
		if !hasFollowers(e.Feed) {
			continue
		}
		shard := ShardGroup.ShardOf(string(e.Feed))
		if byShard[shard] == nil {
			owner := assignment.Owner(ShardGroup, shard)
			if byNode[owner] == nil {
				byNode[owner] = &order{position: whole.position, routes: whole.routes}
			}
			byShard[shard] = byNode[owner]
		}
		byShard[shard].entries = append(byShard[shard].entries, e)
	}
	receipts := make([]receipt, 0, len(byNode))
	var calls errgroup.Group
	for owner, o := range byNode {
		receipts = append(receipts, receipt{})
		result := &receipts[len(receipts)-1]
		calls.Go(func() (err error) {
			if owner != c.node.ID {
				if *result, err = c.call(ctx, owner, o); err == nil {
					return nil
				}
			}
			// Rather than wait for the shards of a node that has failed to move, this one does their work.
			*result, err = c.carryOut(ctx, o)
			return err
		})
	}
	return receipts, calls.Wait()
}

// call has another node carry out an order. It gives up on one that loses its shards meanwhile, as a node does which
// is waiting for a database that it cannot reach.
func (c *Cluster) call(ctx context.Context, to string, o *order) (receipt, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		defer cancel()
		for changed := c.node.Changed(); len(c.node.Assignment().OwnedBy(ShardGroup, to)) > 0; {
			select {
			case <-changed:
				changed = c.node.Changed()
			case <-ctx.Done():
				return
			}
		}
	}()
	reply, err := c.node.Call(ctx, to, deliverMethod, o.encode(), nil)
	if err != nil {
		return receipt{}, err
	}
	return decodeReceipt(reply)
}

func (c *Cluster) answerDeliver(ctx context.Context, request []byte, _ func([]byte)) ([]byte, error) {
	o, err := decodeOrder(request)
	if err != nil {
		return nil, err
	}
	result, err := c.carryOut(ctx, o)
	return result.encode(), err
}

func (c *Cluster) carryOut(ctx context.Context, o *order) (receipt, error) {
	if err := c.front.awaitStored(ctx, o.position); err != nil {
		return receipt{}, err
	}
	to := c.newTransport(o)
	popular, err := c.front.dispatcher.dispatch(ctx, o.entries, to)
	result := to.flush(ctx)
	result.popular = popular
	return result, err
}

// nodeTransport carries one order's deliveries to the nodes that own the queues.
type nodeTransport struct {
	client  *queue.BatchClient
	touched queueBitmap
}

func (c *Cluster) newTransport(o *order) *nodeTransport {
	return &nodeTransport{client: c.host.NewBatchClient(o.routes, o.position)}
}

func (t *nodeTransport) push(ctx context.Context, shard int, batch []queue.Delivery) {
	for i, d := range batch {
		if i == 0 || d.Queue != batch[i-1].Queue {
			t.touched.add(d.Queue)
		}
	}
	t.client.Push(ctx, shard, batch)
}

func (t *nodeTransport) drop(ctx context.Context, shard int, ids []queue.ID) {
	for _, id := range ids {
		t.touched.add(id)
	}
	t.client.Drop(ctx, shard, ids)
}

func (t *nodeTransport) flush(ctx context.Context) receipt {
	return receipt{lost: t.client.Flush(ctx), touched: t.touched.encode()}
}
