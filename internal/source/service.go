package source

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"sync"

	"github.com/millrace/millrace/internal/cluster"
)

// Service is all the sources: a [Manager] on a lone server, and [Shards] in a cluster.
type Service interface {
	Put(ctx context.Context, name string, settings Settings) (s Source, isNew bool, err error)
	Delete(ctx context.Context, name string) error
	Get(ctx context.Context, name string) (Source, error)
	List(ctx context.Context, after string, limit int) ([]Source, error)
	ImportOPML(ctx context.Context, document []byte, like Settings) (Imported, error)
	// Census is for the sources that this process reads.
	Census() map[State]int
}

// Shards has a manager for each shard of work, on the node that holds it.
type Shards struct {
	parts Parts
	node  *cluster.Node
	here  sync.Map // of the *Manager that run
}

// NewShards returns the sources of a cluster.
func NewShards(parts Parts, node *cluster.Node) *Shards { return &Shards{parts: parts, node: node} }

type putReply struct {
	Source Source
	IsNew  bool
}

type listRequest struct {
	After string
	Limit int
}

const (
	putMethod    cluster.Method[named, putReply]       = "source.put"
	addMethod    cluster.Method[[]named, struct{}]     = "source.add"
	deleteMethod cluster.Method[string, struct{}]      = "source.delete"
	getMethod    cluster.Method[string, Source]        = "source.get"
	listMethod   cluster.Method[listRequest, []Source] = "source.list"
)

// Work reads the sources of one shard, until ctx ends or another node has claimed them.
func (s *Shards) Work(ctx context.Context, shard int) error {
	ctx, fence, err := s.parts.DB.Claim(ctx, "sources."+strconv.Itoa(shard))
	if err != nil {
		return err
	}
	m := newManager(s.parts, maxPolls/4)
	if err := m.load(ctx, func(name string) bool { return cluster.Work.ShardOf(name) == shard }); err != nil {
		return err
	}
	s.here.Store(m, true)
	defer s.here.Delete(m)
	for _, stop := range []func(){
		putMethod.Of(shard).Handle(s.node, func(ctx context.Context, n named) (putReply, error) {
			source, isNew, err := m.Put(fence.On(ctx), n.Name, n.Settings)
			return putReply{source, isNew}, fence.After(err)
		}),
		addMethod.Of(shard).Handle(s.node, func(ctx context.Context, all []named) (struct{}, error) {
			return struct{}{}, fence.After(m.add(fence.On(ctx), all))
		}),
		deleteMethod.Of(shard).Handle(s.node, func(ctx context.Context, name string) (struct{}, error) {
			return struct{}{}, fence.After(m.Delete(fence.On(ctx), name))
		}),
		getMethod.Of(shard).Handle(s.node, m.Get),
		listMethod.Of(shard).Handle(s.node, func(ctx context.Context, r listRequest) ([]Source, error) { return m.List(ctx, r.After, r.Limit) }),
	} {
		context.AfterFunc(ctx, stop)
	}
	m.Run(ctx)
	return ctx.Err()
}

// Put implements Service.
func (s *Shards) Put(ctx context.Context, name string, settings Settings) (Source, bool, error) {
	reply, err := putMethod.CallHolder(ctx, s.node, cluster.Work, cluster.Work.ShardOf(name), named{name, settings})
	return reply.Source, reply.IsNew, err
}

// Delete implements Service.
func (s *Shards) Delete(ctx context.Context, name string) error {
	_, err := deleteMethod.CallHolder(ctx, s.node, cluster.Work, cluster.Work.ShardOf(name), name)
	return err
}

// Get implements Service.
func (s *Shards) Get(ctx context.Context, name string) (Source, error) {
	return getMethod.CallHolder(ctx, s.node, cluster.Work, cluster.Work.ShardOf(name), name)
}

// List implements Service.
func (s *Shards) List(ctx context.Context, after string, limit int) ([]Source, error) {
	parts, err := listMethod.CallHolders(ctx, s.node, cluster.Work, listRequest{after, limit})
	all := slices.SortedFunc(slices.Values(slices.Concat(parts...)), func(a, b Source) int { return cmp.Compare(a.Name, b.Name) })
	return all[:min(len(all), limit)], err
}

// ImportOPML implements Service. After an error some of the feeds may have been made, and importing the file again makes the rest.
func (s *Shards) ImportOPML(ctx context.Context, document []byte, like Settings) (Imported, error) {
	result, made, err := s.parts.readOPML(ctx, document, like)
	byShard := map[int][]named{}
	for _, n := range made {
		shard := cluster.Work.ShardOf(n.Name)
		byShard[shard] = append(byShard[shard], n)
	}
	for shard, some := range byShard {
		if err == nil {
			_, err = addMethod.CallHolder(ctx, s.node, cluster.Work, shard, some)
		}
	}
	return result, err
}

// Census implements Service.
func (s *Shards) Census() map[State]int {
	census := new(Manager).Census()
	for m := range s.here.Range {
		for state, count := range m.(*Manager).Census() {
			census[state] += count
		}
	}
	return census
}
