package queue

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/millrace/millrace/internal/base/pack"
	"github.com/millrace/millrace/internal/cluster"
	"github.com/millrace/millrace/internal/eventlog"
)

// ShardGroup divides the queues among the nodes that have the role.
var ShardGroup = cluster.ShardGroup{Name: "queues", Role: cluster.Queue, Shards: Shards}

const callMethod = "queue"

// Host keeps the shards of one node.
type Host struct {
	node   *cluster.Node
	bytes  int
	shards [Shards]hostedShard
	// advanced is the highest position for which the fan-out has called.
	advanced atomic.Uint64
}

type hostedShard struct {
	*Memory
	mu          sync.RWMutex
	incarnation uint64
	// joined has a bit for each partition that has been given this incarnation.
	joined uint64
}

// NewHost returns a host for empty shards, of which those that it owns share bytes.
func NewHost(node *cluster.Node, shards []*Memory, bytes int) *Host {
	h := &Host{node: node, bytes: bytes}
	for i := range h.shards {
		h.shards[i].Memory = shards[i]
	}
	node.Handle(callMethod, h.answer)
	return h
}

// ServeShard keeps a shard for as long as the node owns it, which is until ctx ends, and then empties it.
func (h *Host) ServeShard(ctx context.Context, shard int) error {
	<-ctx.Done()
	s := &h.shards[shard]
	s.mu.Lock()
	defer s.mu.Unlock()
	s.renew(ctx, 0)
	return nil
}

func (s *hostedShard) renew(ctx context.Context, incarnation uint64) {
	s.incarnation = incarnation
	s.joined = 0
	_ = s.Clear(ctx) // never fails
}

// join returns the incarnation for a partition to deliver by. One that asks a second time may have missed a delivery.
func (s *hostedShard) join(ctx context.Context, partition uint64) uint64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.incarnation == 0 || s.joined&(1<<partition) != 0 {
		s.renew(ctx, rand.Uint64()|1)
	}
	s.joined |= 1 << partition
	return s.incarnation
}

func (h *Host) position() eventlog.Position { return eventlog.Position(h.advanced.Load()) }

func (h *Host) advance(position uint64) {
	for at := h.advanced.Load(); at < position && !h.advanced.CompareAndSwap(at, position); {
		at = h.advanced.Load()
	}
}

// use runs do unless the shard is of another incarnation.
func (h *Host) use(shard int, incarnation uint64, do func(*Memory) error) error {
	s := &h.shards[shard]
	s.mu.RLock()
	defer s.mu.RUnlock()
	if s.incarnation != incarnation {
		return cluster.ErrNotHere
	}
	return do(s.Memory)
}

// answer carries out the operations of another node's call.
func (h *Host) answer(ctx context.Context, request []byte, _ func([]byte)) (reply []byte, err error) {
	var batch []Delivery
	for r := pack.NewReader(request); len(r.Rest()) > 0 && err == nil; {
		operation := r.Uint()
		shard := int(r.Uint() % Shards)
		incarnation := r.Uint()
		body := r.Bytes()
		if r.Err() != nil {
			return nil, r.Err()
		}
		write := func(do func(*Memory) error) {
			if h.use(shard, incarnation, do) != nil {
				reply = append(reply, byte(shard))
			}
		}
		switch operation {
		case opJoin:
			if slices.Contains(h.node.Owned(ShardGroup), shard) {
				reply = pack.AppendUint(reply, shard)
				reply = pack.AppendUint(reply, h.shards[shard].join(ctx, incarnation))
			}
		case opAdvance:
			h.advance(incarnation)
		case opPush:
			batch = readDeliveries(batch[:0], body)
			write(func(m *Memory) error { return m.Push(ctx, batch) })
		case opDrop:
			write(func(m *Memory) error { return m.Drop(ctx, readList[ID](nil, body)) })
		case opExtend:
			err = h.use(shard, incarnation, func(m *Memory) error { return m.answerExtend(ctx, body) })
		default:
			err = h.use(shard, incarnation, func(m *Memory) (err error) {
				reply, err = h.answerRead(ctx, m, body)
				return err
			})
		}
	}
	return reply, err
}

// DivideMemory divides the node's memory for queues among the shards that it owns.
func (h *Host) DivideMemory(ctx context.Context, owned []int) error {
	for _, shard := range owned {
		h.shards[shard].limit(h.bytes / len(owned))
	}
	<-ctx.Done()
	return nil
}

func (m *Memory) answerExtend(ctx context.Context, body []byte) error {
	r := pack.NewReader(body)
	name := r.Text()
	ticket := r.Uint()
	floor := eventlog.SortKey(r.Uint())
	return m.Extend(ctx, name, ticket, readList[eventlog.SortKey](nil, r.Rest()), floor)
}

func (h *Host) answerRead(ctx context.Context, m *Memory, body []byte) ([]byte, error) {
	r := pack.NewReader(body)
	name := r.Text()
	span := eventlog.Span{After: eventlog.SortKey(r.Uint()), Before: eventlog.SortKey(r.Uint()), Forward: r.Uint() != 0}
	count := int(min(r.Uint(), math.MaxInt32))
	window, err := m.Read(ctx, name, span, count, nil)
	reply := pack.AppendUint(nil, uint64(window.Floor))
	reply = pack.AppendUint(reply, window.Ticket)
	reply = pack.AppendUint(reply, h.position())
	return appendList(reply, window.Keys), err
}
