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
		return &near{h, shard, route.Generation}
	}
	return &far{node: h.node, shard: shard, route: route}
}

type near struct {
	host       *Host
	shard      int
	generation uint64
}

func (n *near) Read(
	ctx context.Context, name string, span eventlog.Span, count int, dst []eventlog.SortKey,
) (w Window, err error) {
	err = n.host.use(n.shard, n.generation, func(m *Memory) (err error) {
		w, err = m.Read(ctx, name, span, count, dst)
		return err
	})
	return w, err
}

func (n *near) Extend(
	ctx context.Context, name string, ticket uint64, keys []eventlog.SortKey, floor eventlog.SortKey,
) error {
	return n.host.use(n.shard, n.generation, func(m *Memory) error { return m.Extend(ctx, name, ticket, keys, floor) })
}

type far struct {
	node  *cluster.Node
	shard int
	route Route
	// failed is when a call last went unanswered. For a while after it, pages do not wait for another.
	failed atomic.Pointer[time.Time]
}

func appendOperation(dst []byte, operation uint64, shard int, generation uint64, size int) []byte {
	return pack.AppendUint(pack.AppendUint(pack.AppendUint(pack.AppendUint(dst, operation), shard), generation), size)
}

func (f *far) call(ctx context.Context, operation uint64, body []byte) ([]byte, error) {
	if failed := f.failed.Load(); failed != nil && time.Since(*failed) < 2*readPatience {
		return nil, cluster.ErrNoAnswer
	}
	timed, cancel := context.WithTimeout(ctx, readPatience)
	defer cancel()
	reply, err := f.node.Call(timed, f.route.Node, callMethod,
		append(appendOperation(nil, operation, f.shard, f.route.Generation, len(body)), body...), nil)
	if errors.Is(err, cluster.ErrNoAnswer) && ctx.Err() == nil {
		f.failed.Store(new(time.Now()))
	}
	return reply, err
}

func (f *far) Read(
	ctx context.Context, name string, span eventlog.Span, count int, dst []eventlog.SortKey,
) (Window, error) {
	body := pack.AppendUint(pack.AppendUint(pack.AppendBytes(nil, name), uint64(span.After)), uint64(span.Before))
	reply, err := f.call(ctx, reading, pack.AppendUint(pack.AppendUint(body, int(sqldb.Bit(span.Forward))), count))
	r := pack.NewReader(reply)
	floor := eventlog.SortKey(r.Uint())
	ticket := r.Uint()
	return Window{Keys: readList(dst, r.Rest()), Floor: floor, Ticket: ticket}, err
}

func (f *far) Extend(
	ctx context.Context, name string, ticket uint64, keys []eventlog.SortKey, floor eventlog.SortKey,
) error {
	_, err := f.call(ctx, extending, appendList(pack.AppendUint(pack.AppendUint(pack.AppendBytes(nil, name), ticket),
		uint64(floor)), keys))
	return err
}
