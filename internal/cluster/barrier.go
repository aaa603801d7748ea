package cluster

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/millrace/millrace/internal/base/notify"
	"github.com/millrace/millrace/internal/base/retry"
	"github.com/millrace/millrace/internal/eventlog"
)

// staleAfter is how long a node may go on sending to its readers without checking that it is up to date.
const staleAfter = time.Second

// Barrier is a read barrier: past it, a node has applied every write that any node has acknowledged. It catches up in
// rounds, each of which serves all who were waiting at its start, so its cost does not grow with the number of
// requests. A nil Barrier is that of a standalone server, and lets all pass.
type Barrier struct {
	node *Node
	// catchUp returns the head of the log as it was at some moment during the call.
	catchUp func(context.Context) (eventlog.Position, error)
	wanted  notify.Notifier
	passed  atomic.Pointer[round]

	mu   sync.Mutex
	next *round
}

type round struct {
	began, ended time.Time
	head         eventlog.Position
	done         chan struct{}
	err          error
}

// NewBarrier returns a barrier whose rounds call catchUp.
func NewBarrier(node *Node, catchUp func(context.Context) (eventlog.Position, error)) *Barrier {
	b := &Barrier{node: node, catchUp: catchUp, wanted: notify.NewNotifier(), next: &round{done: make(chan struct{})}}
	b.passed.Store(new(round))
	return b
}

// Pass returns once the node obeys all that any node had acknowledged before the call.
func (b *Barrier) Pass(ctx context.Context) error {
	if b == nil {
		return nil
	}
	for timeout := time.After(TakeoverTimeout); ; {
		b.mu.Lock()
		r := b.next
		b.mu.Unlock()
		b.wanted.Notify()
		select {
		case <-r.done:
			if r.err == nil {
				return nil
			}
		case <-timeout:
			return ErrNoAnswer
		case <-ctx.Done():
			return ErrNoAnswer
		}
	}
}

// Hurry starts a round without waiting for it.
func (b *Barrier) Hurry() { b.wanted.Notify() }

// Cover is Pass for a long-lived reply that is about to send the event at p. It returns at once if a recent round
// has covered that event.
func (b *Barrier) Cover(ctx context.Context, p eventlog.Position) error {
	if b == nil {
		return nil
	}
	if r := b.passed.Load(); r.head >= p && time.Since(r.ended) < staleAfter && b.node.inTouchSince(r.began) {
		return nil
	}
	return b.Pass(ctx)
}

// Run makes rounds when they are wanted, and at least at each Heartbeat, until ctx ends.
func (b *Barrier) Run(ctx context.Context) {
	timer := time.NewTimer(0)
	defer timer.Stop()
	for ; ; timer.Reset(Heartbeat) {
		select {
		case <-b.wanted:
		case <-timer.C:
		case <-ctx.Done():
			return
		}
		b.mu.Lock()
		r := b.next
		b.next = &round{done: make(chan struct{})}
		b.mu.Unlock()

		timed, cancel := context.WithTimeout(ctx, TakeoverTimeout)
		r.began = time.Now()
		r.head, r.err = b.catchUp(timed)
		if r.err == nil {
			r.ended = time.Now()
			b.passed.Store(r)
		} else {
			_ = retry.Pause(ctx, Heartbeat/10)
		}
		cancel()
		close(r.done)
	}
}
