package cluster

import (
	"context"
	"sync"

	"github.com/millrace/millrace/internal/base/pack"
)

// Publisher publishes a [Bulletin] for one term.
type Publisher struct {
	node *Node
	stop []func()

	mu      sync.Mutex
	last    issue
	summary func() []byte
	closed  bool
}

// BeginPublishing begins a term. status goes with each answer to CatchUp. summary is what a node starts again from,
// until Publish gives another.
func (b *InvalidationLog) BeginPublishing(status, summary func() []byte) *Publisher {
	e := &Publisher{node: b.node, last: issue{term: NewID()}, summary: summary}
	handle := func(method string, answer func(request []byte) []byte) {
		e.stop = append(e.stop, b.node.Handle(method, func(_ context.Context, request []byte, _ func([]byte)) ([]byte, error) {
			e.mu.Lock()
			defer e.mu.Unlock()
			// The lease is checked last: the answer was then true while no other node could be editor.
			reply := answer(request)
			if !e.closed && b.node.Leased() && len(b.node.Owned(b.duty)) > 0 {
				return reply, nil
			}
			return nil, ErrNotHere
		}))
	}
	handle(latestMethod, func([]byte) []byte { return append(e.last.append(nil), status()...) })
	handle(summaryMethod, func([]byte) []byte { return append(e.last.append(nil), e.summary()...) })
	handle(publishMethod, func(request []byte) []byte {
		r := pack.NewReader(request)
		topic := r.Text()
		e.publish(topic, r.Rest())
		return nil
	})
	return e
}

// Publish sends an issue, and replaces the summary by one that takes it in.
func (e *Publisher) Publish(topic string, data []byte, summary func() []byte) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.summary = summary
	e.publish(topic, data)
}

func (e *Publisher) publish(topic string, data []byte) {
	e.last.number++
	e.node.Broadcast(bulletinTopic, append(pack.AppendBytes(e.last.append(nil), topic), data...))
}

// Close ends the term.
func (e *Publisher) Close() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.closed = true
	for _, stop := range e.stop {
		stop()
	}
}
