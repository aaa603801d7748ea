package cluster

import (
	"context"
	"sync"
)

// Peers is a cluster as a feature needs it: processes that can be called, and that may leave. [Node] is the real thing,
// and [Solo] stands in on a standalone server, so that features need not ask which they are in.
type Peers interface {
	// Self returns this process's id, and Members those of all, itself included.
	Self() string
	Members() []string
	// HasLeft reports whether a process is certainly no longer a member.
	HasLeft(id string) bool
	Handle(method string, handler Handler) (stop func())
	Call(ctx context.Context, to, method string, request []byte, report func([]byte)) ([]byte, error)
}

// Self implements [Peers].
func (n *Node) Self() string { return n.ID }

// Members implements [Peers].
func (n *Node) Members() (ids []string) {
	for _, member := range n.Assignment().Members {
		ids = append(ids, member.ID)
	}
	return ids
}

// HasLeft implements [Peers]. Without its own lease, a node may have an old assignment and cannot tell.
func (n *Node) HasLeft(id string) bool { return n.Leased() && n.Assignment().Member(id) == nil }

// Solo is the [Peers] of a standalone server. Its one member has the empty id. The zero value is ready to use.
type Solo struct {
	handlers sync.Map // from a method to its *Handler
}

// Self implements [Peers].
func (*Solo) Self() string { return "" }

// Members implements [Peers].
func (*Solo) Members() []string { return []string{""} }

// HasLeft implements [Peers].
func (*Solo) HasLeft(id string) bool { return id != "" }

// Handle implements [Peers].
func (s *Solo) Handle(method string, handler Handler) (stop func()) {
	s.handlers.Store(method, &handler)
	return func() { s.handlers.CompareAndDelete(method, &handler) }
}

// Call implements [Peers].
func (s *Solo) Call(ctx context.Context, to, method string, request []byte, report func([]byte)) ([]byte, error) {
	handler, found := s.handlers.Load(method)
	if !found || s.HasLeft(to) {
		return nil, ErrNotHere
	}
	return (*handler.(*Handler))(ctx, request, report)
}
