package fanout

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/millrace/millrace/internal/base/notify"
	"github.com/millrace/millrace/internal/base/retry"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/timeline/queue"
)

// mostWaiting entries and readers may wait to be delivered. Intake backs off long before that, so it binds only a
// store that is catching up.
const mostWaiting = 1 << 19

var lookupBackoff = retry.Backoff{First: 50 * time.Millisecond, Longest: time.Second}

// stage holds the batches that are yet to be delivered.
type stage struct {
	front *Front
	// deliver gets the batches in order, and from one goroutine at a time. It gets them again if it fails.
	deliver func(ctx context.Context, batches []Batch) error

	delivering sync.Mutex
	changed    notify.Signal

	mu      sync.Mutex
	waiting []Batch
	size    int
}

// Add takes a copy of a batch whose transaction has been committed, and whose invalidations have been sent. It returns
// at once, unless too much is waiting.
func (s *stage) Add(ctx context.Context, b Batch) {
	b.Entries = slices.Clone(b.Entries)
	s.append(b)
	// The caller delivers too, as Run does not start until the store has caught up.
	s.work(ctx, s.full)
}

// Run delivers until ctx ends.
func (s *stage) Run(ctx context.Context) { s.work(ctx, func() bool { return true }) }

func (s *stage) append(b Batch) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.waiting = append(s.waiting, b)
	s.size += b.size()
	s.changed.Notify()
}

func (s *stage) full() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.size > mostWaiting
}

func (s *stage) work(ctx context.Context, while func() bool) {
	for ctx.Err() == nil {
		changed := s.changed.Next()
		moved := s.front.config.Stored.Moved()
		if !while() {
			return
		}
		s.DeliverDue(ctx)
		select {
		case <-changed:
		case <-moved:
		case <-ctx.Done():
		}
	}
}

// DeliverDue delivers, together, the batches whose positions every partition has stored.
func (s *stage) DeliverDue(ctx context.Context) {
	s.delivering.Lock()
	defer s.delivering.Unlock()
	due := s.takeDue()
	for failures := 1; len(due) > 0 && ctx.Err() == nil; failures++ {
		err := s.deliver(ctx, due)
		if err == nil || ctx.Err() != nil {
			return
		}
		s.front.config.Logger.Error("cannot find followers, so timelines wait; trying again", "error", err)
		_ = retry.Pause(ctx, lookupBackoff.After(failures))
	}
}

func (s *stage) takeDue() (due []Batch) {
	stored := s.front.config.Stored.Position()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.waiting = slices.DeleteFunc(s.waiting, func(b Batch) bool {
		if b.At.Position > stored {
			return false
		}
		due = append(due, b)
		s.size -= b.size()
		return true
	})
	if len(due) > 0 {
		s.changed.Notify()
	}
	return due
}

func entriesOf(batches []Batch) []poststore.Entry {
	if len(batches) == 1 {
		return batches[0].Entries
	}
	var entries []poststore.Entry
	for _, b := range batches {
		entries = append(entries, b.Entries...)
	}
	return entries
}

// dropHomes removes the queues of the batches' readers.
func dropHomes(ctx context.Context, batches []Batch, to transport) {
	var byShard [queue.Shards][]queue.ID
	for _, b := range batches {
		for _, reader := range b.Readers {
			id := homeID(reader)
			byShard[id.Shard()] = append(byShard[id.Shard()], id)
		}
	}
	for shard, ids := range byShard {
		for some := range slices.Chunk(ids, queue.MaxBatch) {
			to.drop(ctx, shard, some)
		}
	}
}
