package queue

import (
	"context"
	"encoding/binary"
	"math"
	"slices"
	"sync"

	"github.com/millrace/millrace/internal/base/pack"
	"github.com/millrace/millrace/internal/cluster"
	"github.com/millrace/millrace/internal/eventlog"
)

// ShardGroup is keeping queues in memory.
var ShardGroup = cluster.ShardGroup{Name: "queues", Role: cluster.Queue, Shards: Shards}

// Route leads to a shard as the fan-out knows it. The zero value leads nowhere.
//
// The fan-out empties a shard, gives it a random generation, and only then tells readers of the route. It gives the
// route up at the first delivery that may have been lost. A node refuses any other generation, so whoever reads by a
// route has every key that was announced with it, whatever the plan says by then.
type Route struct {
	Node       string
	Generation uint64
}

const callMethod = "queue"

// A request is a run of operations, each with its shard and generation. The reply to pushes and drops lists the
// shards that refused one.
const (
	renewing uint64 = iota
	pushing
	dropping
	reading
	extending
)

// Host keeps the shards of one node.
type Host struct {
	node   *cluster.Node
	bytes  int
	shards [Shards]hosted
}

type hosted struct {
	*Memory
	mu         sync.RWMutex
	generation uint64
}

// NewHost returns a host for empty shards, of which those that it holds share bytes.
func NewHost(node *cluster.Node, shards []*Memory, bytes int) *Host {
	h := &Host{node: node, bytes: bytes}
	for i := range h.shards {
		h.shards[i].Memory = shards[i]
	}
	node.Handle(callMethod, h.answer)
	return h
}

// ServeShard is the work of Duty for one shard.
func (h *Host) ServeShard(ctx context.Context, shard int) error {
	<-ctx.Done()
	h.shards[shard].renew(ctx, 0)
	return nil
}

func (s *hosted) renew(ctx context.Context, generation uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.generation, _ = generation, s.Clear(ctx) // never fails
}

// use runs do unless the shard is of another generation.
func (h *Host) use(shard int, generation uint64, do func(*Memory) error) error {
	s := &h.shards[shard]
	s.mu.RLock()
	defer s.mu.RUnlock()
	if s.generation != generation {
		return cluster.ErrNotHere
	}
	return do(s.Memory)
}

func (h *Host) answer(ctx context.Context, request []byte, _ func([]byte)) (reply []byte, err error) {
	var batch []Delivery
	for r := pack.NewReader(request); len(r.Rest()) > 0 && err == nil; {
		operation := r.Uint()
		shard := int(r.Uint() % Shards)
		generation := r.Uint()
		body := r.Bytes()
		switch {
		case r.Err() != nil:
			return nil, r.Err()
		case operation == renewing:
			err = h.renew(ctx, shard, generation)
		case operation == pushing:
			batch = batch[:0]
			for d := body; len(d) >= 16; d = d[16:] {
				batch = append(batch, Delivery{ID(binary.LittleEndian.Uint64(d)),
					eventlog.SortKey(binary.LittleEndian.Uint64(d[8:]))})
			}
			if h.use(shard, generation, func(m *Memory) error { return m.Push(ctx, batch) }) != nil {
				reply = append(reply, byte(shard))
			}
		case operation == dropping:
			if h.use(shard, generation, func(m *Memory) error { return m.Drop(ctx, readList[ID](nil, body)) }) != nil {
				reply = append(reply, byte(shard))
			}
		default:
			err = h.use(shard, generation, func(m *Memory) (err error) {
				reply, err = m.answer(ctx, operation, pack.NewReader(body))
				return err
			})
		}
	}
	return reply, err
}

func (h *Host) renew(ctx context.Context, shard int, generation uint64) error {
	if !slices.Contains(h.node.Owned(ShardGroup), shard) {
		return cluster.ErrNotHere
	}
	h.shards[shard].renew(ctx, generation)
	return nil
}

// DivideMemory divides the node's memory for queues among the shards that it holds.
func (h *Host) DivideMemory(ctx context.Context, held []int) error {
	for _, shard := range held {
		h.shards[shard].limit(h.bytes / len(held))
	}
	<-ctx.Done()
	return nil
}

func (m *Memory) answer(ctx context.Context, operation uint64, r pack.Reader) ([]byte, error) {
	key := func() eventlog.SortKey { return eventlog.SortKey(r.Uint()) }
	if operation == extending {
		name := r.Text()
		ticket := r.Uint()
		floor := key()
		return nil, m.Extend(ctx, name, ticket, readList[eventlog.SortKey](nil, r.Rest()), floor)
	}
	w, err := m.Read(ctx, r.Text(), eventlog.Span{
		After:   key(),
		Before:  key(),
		Forward: r.Uint() != 0,
	}, int(min(r.Uint(), math.MaxInt32)), nil)
	return appendList(pack.AppendUint(pack.AppendUint(nil, uint64(w.Floor)), w.Ticket), w.Keys), err
}

func appendList[T ID | eventlog.SortKey](dst []byte, list []T) []byte {
	for _, item := range list {
		dst = binary.LittleEndian.AppendUint64(dst, uint64(item))
	}
	return dst
}

func readList[T ID | eventlog.SortKey](dst []T, data []byte) []T {
	for ; len(data) >= 8; data = data[8:] {
		dst = append(dst, T(binary.LittleEndian.Uint64(data)))
	}
	return dst
}
