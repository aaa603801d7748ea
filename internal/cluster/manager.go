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

// ShardedManager divides a table among the shards of [Work] by its column "name", and runs a manager for each shard
// that this node holds.
type ShardedManager[M Manager] struct {
	Node *Node
	DB   *sqldb.DB
	// Table also names the shards' fences.
	Table string
	// Open loads a shard's manager, and Serve has it answer calls, through [Method.Look] and [Method.Change].
	Open  func(ctx context.Context, shard int, names []string) (M, error)
	Serve func(*Ownership, M)

	running sync.Map // from *Shift to M
}

// Ownership is one node's holding of a shard, from its claim until it is lost.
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
	m, err := c.Open(ctx, shard, slices.DeleteFunc(names, func(name string) bool {
		return WorkerShards.ShardOf(name) != shard
	}))
	if err != nil {
		return err
	}
	shift := &Ownership{node: c.Node, shard: shard, fence: fence}
	c.running.Store(shift, m)
	defer c.running.Delete(shift)
	c.Serve(shift, m)
	// Calls are turned away at once, not when the manager has wound up.
	for _, stop := range shift.stops {
		context.AfterFunc(ctx, stop)
	}
	m.Run(ctx)
	return ctx.Err()
}

// Local yields the managers that are running on this node.
func (c *ShardedManager[M]) Local(yield func(M) bool) {
	c.running.Range(func(_, m any) bool { return yield(m.(M)) })
}

// HandleRead answers the method for a shift's shard.
func (m Method[In, Out]) HandleRead(s *Ownership, handler func(context.Context, In) (Out, error)) {
	s.stops = append(s.stops, m.of(s.shard).Handle(s.node, handler))
}

// HandleWrite is Look for a handler that writes, which it then does behind the shard's fence.
func (m Method[In, Out]) HandleWrite(s *Ownership, handler func(context.Context, In) (Out, error)) {
	m.HandleRead(s, func(ctx context.Context, in In) (Out, error) {
		out, err := handler(s.fence.On(ctx), in)
		return out, s.fence.After(err)
	})
}

// CallFor calls the manager that has a name, or would have it.
func (m Method[In, Out]) CallFor(ctx context.Context, n *Node, name string, in In) (Out, error) {
	return m.CallOwner(ctx, n, WorkerShards, WorkerShards.ShardOf(name), in)
}
