package webhook

import (
	"cmp"
	"context"
	"slices"

	"github.com/millrace/millrace/internal/cluster"
)

// Service is all the webhooks: a [Manager] on a standalone server, and [Shards] in a cluster.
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

// Shards has a manager for each shard of work, on the node that owns it.
type Shards struct {
	cluster.ShardedManager[*Manager]
}

// NewShards returns the webhooks of a cluster.
func NewShards(parts Parts, node *cluster.Node, barrier *cluster.Barrier) *Shards {
	parts.barrier = barrier
	return &Shards{cluster.ShardedManager[*Manager]{
		Node:  node,
		DB:    parts.DB,
		Table: "webhooks",
		Serve: serve,
		Open: func(ctx context.Context, shard int, names []string) (*Manager, error) {
			// Their cursors may be further than this node has heard of.
			if err := barrier.Pass(ctx); err != nil {
				return nil, err
			}
			return open(ctx, parts, shard == 0, names)
		},
	}}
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

func serve(ownership *cluster.Ownership, m *Manager) {
	putMethod.HandleWrite(ownership, func(ctx context.Context, r putRequest) (reply putReply, err error) {
		if err := m.parts.barrier.Pass(ctx); err != nil {
			return reply, err
		}
		reply.Hook, reply.IsNew, err = m.Put(ctx, r.Name, r.Settings, r.Cursor)
		return reply, err
	})
	deleteMethod.HandleWrite(ownership, func(ctx context.Context, name string) (struct{}, error) {
		return struct{}{}, m.Delete(ctx, name)
	})
	getMethod.HandleRead(ownership, m.Get)
	listMethod.HandleRead(ownership, func(ctx context.Context, _ struct{}) ([]Webhook, error) { return m.List(ctx) })
	resumingMethod.HandleRead(ownership, func(ctx context.Context, _ struct{}) (bool, error) { return m.Resuming(ctx), nil })
}

// Put implements Service.
func (s *Shards) Put(ctx context.Context, name string, settings Settings, cursor string) (Webhook, bool, error) {
	reply, err := putMethod.CallFor(ctx, s.Node, name, putRequest{name, cursor, settings})
	return reply.Hook, reply.IsNew, err
}

// Delete implements Service.
func (s *Shards) Delete(ctx context.Context, name string) error {
	_, err := deleteMethod.CallFor(ctx, s.Node, name, name)
	return err
}

// Get implements Service.
func (s *Shards) Get(ctx context.Context, name string) (Webhook, error) {
	return getMethod.CallFor(ctx, s.Node, name, name)
}

// List implements Service.
func (s *Shards) List(ctx context.Context) ([]Webhook, error) {
	parts, err := listMethod.CallOwners(ctx, s.Node, cluster.WorkerShards, struct{}{})
	hooks := slices.Concat(parts...)
	slices.SortFunc(hooks, func(a, b Webhook) int { return cmp.Compare(a.Name, b.Name) })
	return hooks, err
}

// Resuming implements Service. A shard that no node is going to own is no reason to keep old posts.
func (s *Shards) Resuming(ctx context.Context) bool {
	if s.Node.Assignment().Owner(cluster.WorkerShards, 0) == "" {
		return false
	}
	answers, err := resumingMethod.CallOwners(ctx, s.Node, cluster.WorkerShards, struct{}{})
	return err != nil || slices.Contains(answers, true)
}

// Counts implements Service.
func (s *Shards) Counts() map[State]int {
	counts := new(Manager).Counts()
	for m := range s.Local {
		for state, count := range m.Counts() {
			counts[state] += count
		}
	}
	return counts
}

// Wake implements Service.
func (s *Shards) Wake() {
	for m := range s.Local {
		m.Wake()
	}
}
