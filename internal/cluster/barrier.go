package cluster

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/millrace/millrace/internal/eventlog"
)

// staleAfter is how long what is under way on a node may go on without the node's being in touch with the others.
const staleAfter = time.Second

// Barrier makes a node's answers as good as any other's. It catches up in rounds, each of which serves all who were waiting
// at its start, so its cost does not grow with the number of requests. A nil Barrier, as on a lone server, lets all pass.
type Barrier struct {
	// catchUp returns a position that the log had reached when it had been called.
	catchUp func(context.Context) (eventlog.Position, error)
	wanted  chan struct{}
	passed  atomic.Pointer[round]

	mu   sync.Mutex
	next *round
}

type round struct {
	began time.Time
	head  eventlog.Position
	done  chan struct{}
	err   error
}

// NewBarrier returns a barrier whose rounds call catchUp.
func NewBarrier(catchUp func(context.Context) (eventlog.Position, error)) *Barrier {
	b := &Barrier{catchUp: catchUp, wanted: make(chan struct{}, 1), next: &round{done: make(chan struct{})}}
	b.passed.Store(new(round))
	return b
}

// Pass returns once the node obeys all that any node had acknowledged before the call.
func (b *Barrier) Pass(ctx context.Context) error {
	if b == nil {
		return nil
	}
	for deadline := time.Now().Add(Takeover); ; {
		b.mu.Lock()
		r := b.next
		b.mu.Unlock()
		nudge(b.wanted)
		select {
		case <-r.done:
		case <-ctx.Done():
			return ErrNoAnswer
		}
		if r.err == nil || time.Now().After(deadline) {
			return r.err
		}
	}
}

// Cover is Pass for one who is about to send the event at p. It returns at once if a round has passed both lately and since that event.
func (b *Barrier) Cover(ctx context.Context, p eventlog.Position) error {
	if b == nil {
		return nil
	}
	if r := b.passed.Load(); r.head >= p && time.Since(r.began) < staleAfter {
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

		// A question that was lost is soon asked again.
		timed, cancel := context.WithTimeout(ctx, staleAfter)
		r.began = time.Now()
		if r.head, r.err = b.catchUp(timed); r.err == nil {
			b.passed.Store(r)
		} else {
			<-timed.Done()
			r.err = ErrNoAnswer
		}
		cancel()
		close(r.done)
	}
}
