package eventlog

import (
	"context"
	"sync"
	"sync/atomic"
)

// progress is a position that only rises, and can be waited for.
type progress struct {
	at    atomic.Uint64
	moved Signal
}

func (p *progress) position() Position { return Position(p.at.Load()) }

func (p *progress) advance(to Position) {
	for at := p.at.Load(); at < uint64(to); at = p.at.Load() {
		if p.at.CompareAndSwap(at, uint64(to)) {
			p.moved.Notify()
		}
	}
}

func (p *progress) wait(ctx context.Context, target Position) error {
	for p.position() < target {
		moved := p.moved.Next()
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

// Signal wakes all who wait. Take Next before checking the condition, or a change in between is missed.
type Signal struct {
	mu      sync.Mutex
	channel chan struct{}
}

// Next returns a channel that the next Notify closes.
func (s *Signal) Next() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.channel == nil {
		s.channel = make(chan struct{})
	}
	return s.channel
}

// Notify wakes them.
func (s *Signal) Notify() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.channel != nil {
		close(s.channel)
		s.channel = nil
	}
}
