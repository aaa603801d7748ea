package cluster

import (
	"context"
	"sync"

	"github.com/millrace/millrace/internal/base/pack"
)

// Publisher writes an [InvalidationLog] for one term.
type Publisher struct {
	log  *InvalidationLog
	stop []func()

	mu       sync.Mutex
	last     sequence
	snapshot func() []byte
	closed   bool
}

// BeginPublishing begins a term. status goes with each answer to CatchUp. snapshot is what a node starts again from,
// until Publish gives another.
func (l *InvalidationLog) BeginPublishing(status, snapshot func() []byte) *Publisher {
	p := &Publisher{log: l, last: sequence{term: NewID()}, snapshot: snapshot}
	p.handle(latestMethod, func([]byte) []byte { return append(p.last.encode(), status()...) })
	p.handle(snapshotMethod, func([]byte) []byte { return append(p.last.encode(), p.snapshot()...) })
	p.handle(publishMethod, func(request []byte) []byte {
		r := pack.NewReader(request)
		topic := r.Text()
		p.publish(topic, r.Rest())
		return nil
	})
	return p
}

// handle answers a method for as long as no other node can be the publisher.
func (p *Publisher) handle(method string, answer func(request []byte) []byte) {
	node := p.log.node
	stop := node.Handle(method, func(_ context.Context, request []byte, _ func([]byte)) ([]byte, error) {
		p.mu.Lock()
		defer p.mu.Unlock()
		// The lease is checked last, so that it held when the answer was made.
		reply := answer(request)
		if p.closed || !node.Leased() || len(node.Owned(p.log.group)) == 0 {
			return nil, ErrNotHere
		}
		return reply, nil
	})
	p.stop = append(p.stop, stop)
}

// Publish sends an update, and replaces the snapshot by one that includes it.
func (p *Publisher) Publish(topic string, data []byte, snapshot func() []byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.snapshot = snapshot
	p.publish(topic, data)
}

func (p *Publisher) publish(topic string, data []byte) {
	p.last.number++
	head := pack.AppendBytes(p.last.encode(), topic)
	p.log.node.Broadcast(updatesTopic, append(head, data...))
}

// Close ends the term.
func (p *Publisher) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed = true
	for _, stop := range p.stop {
		stop()
	}
}
