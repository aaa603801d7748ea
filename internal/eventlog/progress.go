package eventlog

import (
	"context"
	"sync"
	"sync/atomic"
)

// progress is a position that only rises, and can be waited for.
type progress struct {
	at    atomic.Uint64
	moved signal
}

func (p *progress) position() Position { return Position(p.at.Load()) }

func (p *progress) advance(to Position) {
	p.at.Store(uint64(to))
	p.moved.notify()
}

func (p *progress) wait(ctx context.Context, target Position) error {
	for p.position() < target {
		moved := p.moved.next()
		if p.position() >= target {
			break
		}
		select {
		case <-moved:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// signal wakes all who wait. Take next before checking the condition, or a change in between is missed.
type signal struct {
	mu      sync.Mutex
	channel chan struct{}
}

func (s *signal) next() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.channel == nil {
		s.channel = make(chan struct{})
	}
	return s.channel
}

func (s *signal) notify() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.channel != nil {
		close(s.channel)
		s.channel = nil
	}
}
