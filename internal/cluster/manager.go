package cluster

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync"

	"github.com/millrace/millrace/internal/store/sqldb"
)

// Manager keeps some of a table's rows in memory, and works on them until its context ends.
type Manager interface{ Run(context.Context) }

// ShardedManager divides a table among [WorkerShards] by its column "name", and runs a manager for each shard
// that this node owns.
type ShardedManager[M Manager] struct {
	Node *Node
	DB   *sqldb.DB
	// Table also names the shards' fences.
	Table string
	// Open loads a shard's manager, and Serve has it answer calls, through [Method.HandleRead] and [Method.HandleWrite].
	Open  func(ctx context.Context, shard int, names []string) (M, error)
	Serve func(*Ownership, M)

	running sync.Map // from *Ownership to M
}

// Ownership is one node's hold on a shard, from when it takes the fence until it loses the shard.
type Ownership struct {
	node  *Node
	shard int
	fence sqldb.Fence
	stops []func()
}

// RunShard runs one shard's manager, until ctx ends or another node has claimed the shard.
func (c *ShardedManager[M]) RunShard(ctx context.Context, shard int) error {
	ctx, fence, err := c.DB.Claim(ctx, c.Table+"."+strconv.Itoa(shard))
	if err != nil {
		return err
	}
	names, err := sqldb.Column[string](ctx, c.DB, `SELECT name FROM `+c.Table)
	if err != nil {
		return fmt.Errorf("listing %s: %w", c.Table, err)
	}
	names = slices.DeleteFunc(names, func(name string) bool { return WorkerShards.ShardOf(name) != shard })
	m, err := c.Open(ctx, shard, names)
	if err != nil {
		return err
	}
	owned := &Ownership{node: c.Node, shard: shard, fence: fence}
	c.running.Store(owned, m)
	defer c.running.Delete(owned)
	c.Serve(owned, m)
	// Calls are turned away at once, not when the manager has stopped.
	for _, stop := range owned.stops {
		context.AfterFunc(ctx, stop)
	}
	m.Run(ctx)
	return ctx.Err()
}

// Local yields the managers that are running on this node.
func (c *ShardedManager[M]) Local(yield func(M) bool) {
	c.running.Range(func(_, m any) bool { return yield(m.(M)) })
}

// HandleRead answers the method for the shard that is owned.
func (m Method[In, Out]) HandleRead(s *Ownership, handler func(context.Context, In) (Out, error)) {
	s.stops = append(s.stops, m.of(s.shard).Handle(s.node, handler))
}

// HandleWrite is HandleRead for a handler that writes, which it then does behind the shard's fence.
func (m Method[In, Out]) HandleWrite(s *Ownership, handler func(context.Context, In) (Out, error)) {
	m.HandleRead(s, func(ctx context.Context, in In) (Out, error) {
		out, err := handler(s.fence.On(ctx), in)
		return out, s.fence.After(err)
	})
}

// CallFor calls the manager of the shard that a name falls in.
func (m Method[In, Out]) CallFor(ctx context.Context, n *Node, name string, in In) (Out, error) {
	return m.CallOwner(ctx, n, WorkerShards, WorkerShards.ShardOf(name), in)
}
