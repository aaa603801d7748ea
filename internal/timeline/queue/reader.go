package queue

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/millrace/millrace/internal/base/pack"
	"github.com/millrace/millrace/internal/cluster"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// readPatience is short, as the store can answer instead.
const readPatience = 500 * time.Millisecond

// Reader returns a shard by a route, which may lead to this node or another.
func (h *Host) Reader(shard int, route Route) Reader {
	if route.Node == h.node.ID {
		return &localShard{h, shard, route.Incarnation}
	}
	return &remoteShard{node: h.node, shard: shard, route: route}
}

// localShard is a shard on this node, which is read only at the incarnation of its route.
type localShard struct {
	host        *Host
	shard       int
	incarnation uint64
}

func (s *localShard) Read(
	ctx context.Context, name string, span eventlog.Span, count int, dst []eventlog.SortKey,
) (w Window, err error) {
	err = s.host.use(s.shard, s.incarnation, func(m *Memory) (err error) {
		w, err = m.Read(ctx, name, span, count, dst)
		w.Position = s.host.position()
		return err
	})
	return w, err
}

func (s *localShard) Extend(
	ctx context.Context, name string, ticket uint64, keys []eventlog.SortKey, floor eventlog.SortKey,
) error {
	return s.host.use(s.shard, s.incarnation, func(m *Memory) error { return m.Extend(ctx, name, ticket, keys, floor) })
}

// remoteShard is a shard on another node.
type remoteShard struct {
	node  *cluster.Node
	shard int
	route Route
	// failed is when a call last went unanswered. For a while after it, pages do not wait for another.
	failed atomic.Pointer[time.Time]
}

func (s *remoteShard) call(ctx context.Context, operation uint64, body []byte) ([]byte, error) {
	if failed := s.failed.Load(); failed != nil && time.Since(*failed) < 2*readPatience {
		return nil, cluster.ErrNoAnswer
	}
	timed, cancel := context.WithTimeout(ctx, readPatience)
	defer cancel()
	request := appendOperation(nil, operation, s.shard, s.route.Incarnation, len(body))
	reply, err := s.node.Call(timed, s.route.Node, callMethod, append(request, body...), nil)
	if errors.Is(err, cluster.ErrNoAnswer) && ctx.Err() == nil {
		s.failed.Store(new(time.Now()))
	}
	return reply, err
}

func (s *remoteShard) Read(
	ctx context.Context, name string, span eventlog.Span, count int, dst []eventlog.SortKey,
) (Window, error) {
	body := pack.AppendBytes(nil, name)
	body = pack.AppendUint(body, uint64(span.After))
	body = pack.AppendUint(body, uint64(span.Before))
	body = pack.AppendUint(body, int(sqldb.Bit(span.Forward)))
	body = pack.AppendUint(body, count)
	reply, err := s.call(ctx, opRead, body)
	r := pack.NewReader(reply)
	floor := eventlog.SortKey(r.Uint())
	ticket := r.Uint()
	position := eventlog.Position(r.Uint())
	return Window{Keys: readList(dst, r.Rest()), Floor: floor, Ticket: ticket, Position: position}, err
}

func (s *remoteShard) Extend(
	ctx context.Context, name string, ticket uint64, keys []eventlog.SortKey, floor eventlog.SortKey,
) error {
	body := pack.AppendBytes(nil, name)
	body = pack.AppendUint(body, ticket)
	body = pack.AppendUint(body, uint64(floor))
	_, err := s.call(ctx, opExtend, appendList(body, keys))
	return err
}
