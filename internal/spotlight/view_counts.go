package spotlight

import (
	"context"
	"database/sql"
	"errors"
	"maps"
	"slices"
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

// attach gives the entries of some blocks their counters, and calls publish to put them in a snapshot. The two happen as
// one, so that a counter is never dropped while a snapshot has it.
func (v *viewCounts) attach(shown []shownBlock, publish func()) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.counts == nil {
		v.counts = map[int64]*atomic.Int64{}
	}
	for _, b := range shown {
		for i, e := range b.entries {
			if v.counts[e.number] == nil {
				v.counts[e.number] = new(atomic.Int64)
			}
			b.entries[i].views = v.counts[e.number]
		}
	}
	publish()
}

// saved takes views that are now in SQL off their counters.
func (v *viewCounts) saved(views map[int64]int64) {
	v.mu.Lock()
	defer v.mu.Unlock()
	for number, n := range views {
		v.counts[number].Add(-n)
	}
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
func (v *viewCounts) due(caches []countryCache) map[int64]int64 {
	v.mu.Lock()
	defer v.mu.Unlock()
	shown := map[int64]bool{}
	for i := range caches {
		if b := caches[i].snapshot.Load(); b != nil {
			b.addNumbers(shown)
		}
	}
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

func (b *snapshot) addNumbers(numbers map[int64]bool) {
	for _, blocks := range b.blocks {
		for _, entries := range blocks {
			for _, e := range entries {
				numbers[e.number] = true
			}
		}
	}
}

func (s *Spotlight) saveViews(ctx context.Context) error {
	due := s.views.due(s.caches[:])
	byCountry, err := entriesByCountry(ctx, s.parts.DB, slices.Collect(maps.Keys(due)))
	for country, numbers := range byCountry {
		err = errors.Join(err, s.saveViewsIn(ctx, country, numbers, due))
	}
	return err
}

// saveViewsIn saves the views of those entries that are still in a country. The others' wait for the next time.
func (s *Spotlight) saveViewsIn(ctx context.Context, country string, numbers []int64, due map[int64]int64) error {
	sc := scopeOf(lockOf(country))
	unlock, err := s.locks.lock(ctx, sc, true)
	if err != nil {
		return err
	}
	defer unlock()
	saved := map[int64]int64{}
	saving := false
	err = s.parts.DB.Transact(ctx, func(tx sqldb.Tx) error {
		if err := sc.lockIn(ctx, tx); err != nil {
			return err
		}
		now, err := entriesByCountry(ctx, tx, numbers)
		if err != nil {
			return err
		}
		add := tx.Each(`UPDATE spotlight_entries SET views = views + $1 WHERE number = $2`, 2)
		for _, number := range now[country] {
			saved[number] = due[number]
			add.Add(ctx, due[number], number)
		}
		// Readers of entries wait only for the commit.
		err = add.Flush(ctx)
		s.views.saving.Lock()
		saving = true
		return err
	})
	if err == nil {
		s.views.saved(saved)
	}
	if saving {
		s.views.saving.Unlock()
	}
	return err
}

func entriesByCountry(ctx context.Context, from sqldb.Tables, numbers []int64) (map[string][]int64, error) {
	byCountry := map[string][]int64{}
	err := sqldb.EachIn(ctx, from, func(rows *sql.Rows) error {
		var country string
		var number int64
		err := rows.Scan(&country, &number)
		byCountry[country] = append(byCountry[country], number)
		return err
	}, `SELECT country, number FROM spotlight_entries WHERE number IN (...)`, numbers)
	return byCountry, err
}
