package catalog

import (
	"context"
	"sync"

	"github.com/millrace/millrace/internal/stream"
)

// streamLocks is a lock for each stream. Its zero value is ready.
type streamLocks struct {
	// held has a channel for each stream that is locked, which is closed at the end.
	held sync.Map
}

func (l *streamLocks) lock(ctx context.Context, id stream.ID) (unlock func(), err error) {
	done := make(chan struct{})
	for {
		other, taken := l.held.LoadOrStore(id, done)
		if !taken {
			break
		}
		select {
		case <-other.(chan struct{}):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return func() {
		l.held.Delete(id)
		close(done)
	}, nil
}
