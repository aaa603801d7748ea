package spotlight

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/millrace/millrace/internal/base/retry"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// viewCounts holds the views that are not yet in SQL, by entry.
type viewCounts struct {
	// saving is held while counts move from memory to SQL.
	saving sync.RWMutex
	mu     sync.Mutex
	counts map[int64]*atomic.Int64
}

// of returns an entry's counter. It and saveViews both run under the spotlight's lock, so a counter is never dropped
// while a snapshot has it.
func (v *viewCounts) of(number int64) *atomic.Int64 {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.counts == nil {
		v.counts = map[int64]*atomic.Int64{}
	}
	if v.counts[number] == nil {
		v.counts[number] = new(atomic.Int64)
	}
	return v.counts[number]
}

func (v *viewCounts) unsaved(number int64) int64 {
	v.mu.Lock()
	defer v.mu.Unlock()
	if count := v.counts[number]; count != nil {
		return count.Load()
	}
	return 0
}

// due returns the counts to save, and drops the empty counters that no snapshot has.
func (v *viewCounts) due(shown map[int64]bool) map[int64]int64 {
	v.mu.Lock()
	defer v.mu.Unlock()
	due := map[int64]int64{}
	for number, count := range v.counts {
		if n := count.Load(); n > 0 {
			due[number] = n
		} else if !shown[number] {
			delete(v.counts, number)
		}
	}
	return due
}

// saveInterval is how long views are counted in memory alone, and so what a crash can lose of them.
const saveInterval = 5 * time.Second

// SaveViews moves the counts of views to SQL now and then, and once more when ctx ends.
func (s *Spotlight) SaveViews(ctx context.Context) {
	for more := true; more; {
		more = retry.Pause(ctx, saveInterval) == nil
		if err := s.saveViews(context.WithoutCancel(ctx)); err != nil {
			s.parts.Logger.Error("cannot save the spotlight's views", "error", err)
		}
	}
}

func (s *Spotlight) saveViews(ctx context.Context) error {
	if err := s.lock(ctx); err != nil {
		return err
	}
	defer s.unlock()
	shown := map[int64]bool{}
	for _, b := range s.snapshots.Range {
		for _, blocks := range b.(*snapshot).blocks {
			for _, entries := range blocks {
				for _, c := range entries {
					shown[c.number] = true
				}
			}
		}
	}
	due := s.views.due(shown)
	if len(due) == 0 {
		return nil
	}
	s.views.saving.Lock()
	defer s.views.saving.Unlock()
	ctx = context.WithoutCancel(ctx)
	err := s.parts.DB.Transact(ctx, func(tx sqldb.Tx) error {
		// Take the row lock that every change takes, or two nodes could lock entries in opposite orders.
		if _, err := tx.ExecContext(ctx, `UPDATE spotlight SET last_number = last_number`); err != nil {
			return err
		}
		add := tx.Each(`UPDATE spotlight_entries SET views = views + $1 WHERE number = $2`, 2)
		for number, n := range due {
			add.Add(ctx, n, number)
		}
		return add.Flush(ctx)
	})
	if err != nil {
		return err
	}
	for number, n := range due {
		s.views.of(number).Add(-n)
	}
	return nil
}
