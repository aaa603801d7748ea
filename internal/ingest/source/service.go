package source

import (
	"cmp"
	"context"
	"slices"

	"github.com/millrace/millrace/internal/cluster"
)

// Service is all the sources: a [Manager] on a standalone server, and [Shards] in a cluster.
type Service interface {
	Put(ctx context.Context, name string, settings Settings) (s Source, isNew bool, err error)
	Delete(ctx context.Context, name string) error
	Get(ctx context.Context, name string) (Source, error)
	List(ctx context.Context, after string, limit int) ([]Source, error)
	ImportOPML(ctx context.Context, document []byte, like Settings) (Imported, error)
	// Census is for the sources that this process reads.
	Census() map[State]int
	Accounts() *Accounts
}

// Shards has a manager for each shard of work, on the node that holds it.
type Shards struct {
	cluster.ShardedManager[*Manager]
	parts    Parts
	accounts *Accounts
}

// NewShards returns the sources of a cluster.
func NewShards(parts Parts, node *cluster.Node) *Shards {
	return &Shards{parts: parts, accounts: newAccounts(parts), ShardedManager: cluster.ShardedManager[*Manager]{
		Node:  node,
		DB:    parts.DB,
		Table: "sources",
		Serve: serve,
		Open: func(ctx context.Context, _ int, names []string) (*Manager, error) {
			return open(ctx, parts, maxPolls/4, names)
		},
	}}
}

type putReply struct {
	Source Source
	IsNew  bool
}

type listRequest struct {
	After string
	Limit int
}

const (
	putMethod    cluster.Method[namedSettings, putReply]   = "source.put"
	addMethod    cluster.Method[[]namedSettings, struct{}] = "source.add"
	deleteMethod cluster.Method[string, struct{}]          = "source.delete"
	getMethod    cluster.Method[string, Source]            = "source.get"
	listMethod   cluster.Method[listRequest, []Source]     = "source.list"
)

func serve(owned *cluster.Ownership, m *Manager) {
	putMethod.HandleWrite(owned, func(ctx context.Context, n namedSettings) (putReply, error) {
		source, isNew, err := m.Put(ctx, n.Name, n.Settings)
		return putReply{source, isNew}, err
	})
	addMethod.HandleWrite(owned, func(ctx context.Context, all []namedSettings) (struct{}, error) {
		return struct{}{}, m.add(ctx, all)
	})
	deleteMethod.HandleWrite(owned, func(ctx context.Context, name string) (struct{}, error) {
		return struct{}{}, m.Delete(ctx, name)
	})
	getMethod.HandleRead(owned, m.Get)
	listMethod.HandleRead(owned, func(ctx context.Context, r listRequest) ([]Source, error) {
		return m.List(ctx, r.After, r.Limit)
	})
}

// Put implements Service.
func (s *Shards) Put(ctx context.Context, name string, settings Settings) (Source, bool, error) {
	reply, err := putMethod.CallFor(ctx, s.Node, name, namedSettings{name, settings})
	return reply.Source, reply.IsNew, err
}

// Delete implements Service.
func (s *Shards) Delete(ctx context.Context, name string) error {
	_, err := deleteMethod.CallFor(ctx, s.Node, name, name)
	return err
}

// Get implements Service.
func (s *Shards) Get(ctx context.Context, name string) (Source, error) {
	return getMethod.CallFor(ctx, s.Node, name, name)
}

// List implements Service.
func (s *Shards) List(ctx context.Context, after string, limit int) ([]Source, error) {
	parts, err := listMethod.CallOwners(ctx, s.Node, cluster.WorkerShards, listRequest{after, limit})
	all := slices.SortedFunc(slices.Values(slices.Concat(parts...)), func(a, b Source) int {
		return cmp.Compare(a.Name, b.Name)
	})
	return all[:min(len(all), limit)], err
}

// ImportOPML implements Service. After an error some of the feeds may have been made, and importing the file again
// makes the rest.
func (s *Shards) ImportOPML(ctx context.Context, document []byte, like Settings) (Imported, error) {
	result, made, err := s.parts.readOPML(ctx, document, like)
	byShard := map[int][]namedSettings{}
	for _, n := range made {
		shard := cluster.WorkerShards.ShardOf(n.Name)
		byShard[shard] = append(byShard[shard], n)
	}
	for shard, some := range byShard {
		if err == nil {
			_, err = addMethod.CallOwner(ctx, s.Node, cluster.WorkerShards, shard, some)
		}
	}
	return result, err
}

// Accounts implements Service.
func (s *Shards) Accounts() *Accounts { return s.accounts }

// Census implements Service.
func (s *Shards) Census() map[State]int {
	census := new(Manager).Census()
	for m := range s.Local {
		for state, count := range m.Census() {
			census[state] += count
		}
	}
	return census
}
