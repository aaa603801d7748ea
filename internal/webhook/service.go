package webhook

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"sync"

	"github.com/millrace/millrace/internal/cluster"
)

// Service is all the webhooks: a [Manager] on a lone server, and [Shards] in a cluster.
type Service interface {
	Put(ctx context.Context, name string, settings Settings, cursor string) (hook Webhook, isNew bool, err error)
	Delete(ctx context.Context, name string) error
	Get(ctx context.Context, name string) (Webhook, error)
	List(ctx context.Context) ([]Webhook, error)
	// Counts and Wake are for the webhooks that this process sends.
	Counts() map[State]int
	Wake()
	Resuming(ctx context.Context) bool
}

// Shards has a manager for each shard of work, on the node that holds it.
type Shards struct {
	parts   Parts
	node    *cluster.Node
	barrier *cluster.Barrier
	here    sync.Map // of the *Manager that run
}

// NewShards returns the webhooks of a cluster.
func NewShards(parts Parts, node *cluster.Node, barrier *cluster.Barrier) *Shards {
	return &Shards{parts: parts, node: node, barrier: barrier}
}

type putRequest struct {
	Name, Cursor string
	Settings     Settings
}

type putReply struct {
	Hook  Webhook
	IsNew bool
}

const (
	putMethod      cluster.Method[putRequest, putReply] = "webhook.put"
	deleteMethod   cluster.Method[string, struct{}]     = "webhook.delete"
	getMethod      cluster.Method[string, Webhook]      = "webhook.get"
	listMethod     cluster.Method[struct{}, []Webhook]  = "webhook.list"
	resumingMethod cluster.Method[struct{}, bool]       = "webhook.resuming"
)

// Work sends the webhooks of one shard, until ctx ends or another node has claimed them.
func (s *Shards) Work(ctx context.Context, shard int) error {
	ctx, fence, err := s.parts.DB.Claim(ctx, "webhooks."+strconv.Itoa(shard))
	if err == nil {
		err = s.barrier.Pass(ctx) // their cursors may be further than this node has heard of
	}
	if err != nil {
		return err
	}
	parts := s.parts
	parts.barrier, parts.shard = s.barrier, shard
	m, err := Open(ctx, parts)
	if err != nil {
		return err
	}
	s.here.Store(m, true)
	defer s.here.Delete(m)
	for _, stop := range []func(){
		putMethod.Of(shard).Handle(s.node, func(ctx context.Context, r putRequest) (reply putReply, err error) {
			if err = s.barrier.Pass(ctx); err == nil {
				reply.Hook, reply.IsNew, err = m.Put(fence.On(ctx), r.Name, r.Settings, r.Cursor)
			}
			return reply, fence.After(err)
		}),
		deleteMethod.Of(shard).Handle(s.node, func(ctx context.Context, name string) (struct{}, error) {
			return struct{}{}, fence.After(m.Delete(fence.On(ctx), name))
		}),
		getMethod.Of(shard).Handle(s.node, m.Get),
		listMethod.Of(shard).Handle(s.node, func(ctx context.Context, _ struct{}) ([]Webhook, error) { return m.List(ctx) }),
		resumingMethod.Of(shard).Handle(s.node, func(ctx context.Context, _ struct{}) (bool, error) { return m.Resuming(ctx), nil }),
	} {
		context.AfterFunc(ctx, stop)
	}
	m.Run(ctx)
	return ctx.Err()
}

// Put implements Service.
func (s *Shards) Put(ctx context.Context, name string, settings Settings, cursor string) (Webhook, bool, error) {
	reply, err := putMethod.CallHolder(ctx, s.node, cluster.Work, cluster.Work.ShardOf(name), putRequest{name, cursor, settings})
	return reply.Hook, reply.IsNew, err
}

// Delete implements Service.
func (s *Shards) Delete(ctx context.Context, name string) error {
	_, err := deleteMethod.CallHolder(ctx, s.node, cluster.Work, cluster.Work.ShardOf(name), name)
	return err
}

// Get implements Service.
func (s *Shards) Get(ctx context.Context, name string) (Webhook, error) {
	return getMethod.CallHolder(ctx, s.node, cluster.Work, cluster.Work.ShardOf(name), name)
}

// List implements Service.
func (s *Shards) List(ctx context.Context) ([]Webhook, error) {
	parts, err := listMethod.CallHolders(ctx, s.node, cluster.Work, struct{}{})
	return slices.SortedFunc(slices.Values(slices.Concat(parts...)), func(a, b Webhook) int { return cmp.Compare(a.Name, b.Name) }), err
}

// Resuming implements Service. A shard that no node is going to hold is no reason to keep old posts.
func (s *Shards) Resuming(ctx context.Context) bool {
	if s.node.Plan().Holder(cluster.Work, 0) == "" {
		return false
	}
	answers, err := resumingMethod.CallHolders(ctx, s.node, cluster.Work, struct{}{})
	return err != nil || slices.Contains(answers, true)
}

// Counts implements Service.
func (s *Shards) Counts() map[State]int {
	counts := new(Manager).Counts()
	for m := range s.here.Range {
		for state, count := range m.(*Manager).Counts() {
			counts[state] += count
		}
	}
	return counts
}

// Wake implements Service.
func (s *Shards) Wake() {
	for m := range s.here.Range {
		m.(*Manager).Wake()
	}
}
