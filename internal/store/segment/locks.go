package segment

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/millrace/millrace/internal/base/notify"
)

// segmentLocks keeps two kinds of maintenance from working on one segment at once. Readers and the writer of new
// documents take none.
type segmentLocks struct {
	mu       sync.Mutex
	held     map[int64]bool
	released notify.Signal
	// waiting counts those who wait for a lock. A merge does not pace itself while anyone does.
	waiting atomic.Int64
}

// tryLock locks a segment, unless another has.
func (l *segmentLocks) tryLock(id int64) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.held[id] {
		return false
	}
	if l.held == nil {
		l.held = map[int64]bool{}
	}
	l.held[id] = true
	return true
}

func (l *segmentLocks) lock(ctx context.Context, id int64) error {
	l.waiting.Add(1)
	defer l.waiting.Add(-1)
	for {
		released := l.released.Next()
		if l.tryLock(id) {
			return nil
		}
		select {
		case <-released:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (l *segmentLocks) unlock(id int64) {
	l.mu.Lock()
	delete(l.held, id)
	l.mu.Unlock()
	l.released.Notify()
}

// withSegment locks a segment and calls work with it as it then is. It does nothing if the segment has gone meanwhile.
func (ix *Index) withSegment(ctx context.Context, id int64, work func(*Snapshot, *Segment) error) error {
	if err := ix.locks.lock(ctx, id); err != nil {
		return err
	}
	defer ix.locks.unlock(id)
	s, err := ix.Snapshot(ctx)
	if err != nil || s.segment(id) == nil {
		return err
	}
	return work(s, s.segment(id))
}
