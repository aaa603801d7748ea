package eventlog

import (
	"context"
	"sync/atomic"

	"github.com/millrace/millrace/internal/base/notify"
)

// progress is a position that only rises, and can be waited for.
type progress struct {
	at    atomic.Uint64
	moved notify.Signal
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
