package spotlight

import (
	"context"
	"database/sql"
	"fmt"
	"maps"
	"sync"
	"sync/atomic"

	"github.com/millrace/millrace/internal/store/sqldb"
)

// countryCache is what this process has of a country.
type countryCache struct {
	// snapshot is nil until it is read. It is replaced only under the country's lock.
	snapshot atomic.Pointer[snapshot]
	// due is set while anything in it is stale.
	due atomic.Bool

	mu       sync.Mutex
	stale    map[int64]bool
	allStale bool
}

func (s *Spotlight) cacheOf(code string) *countryCache { return &s.caches[lockOf(code)] }

// snapshot is what is showing in one country. It is immutable.
type snapshot struct {
	districts *districtMap
	// index gives a centre's place in the district map by its id.
	index map[string]int
	// blocks is keyed by audience and then by that place. Empty blocks are left out.
	blocks map[string]map[int][]shownEntry
}

// shownEntry is an entry that is showing.
type shownEntry struct {
	number int64
	user   string
	// face is the encoded [Face].
	face string
	// rank is as in a slot, and entered is when the entry came into the block.
	rank, entered int64
	views         *atomic.Int64
}

type shownBlock struct {
	number                      int64
	country, audience, district string
	entries                     []shownEntry
}

// loadShown reads what some blocks show. Empty blocks are returned too.
func loadShown(ctx context.Context, from sqldb.Tables, numbers []int64) (blocks []shownBlock, err error) {
	var last int64
	err = sqldb.EachIn(ctx, from, func(rows *sql.Rows) error {
		var b shownBlock
		var c shownEntry
		var face []byte
		err := rows.Scan(&b.number, &b.country, &b.audience, &b.district, &c.number, &c.user, &face, &c.rank, &c.entered)
		if err != nil {
			return err
		}
		if b.number != last {
			blocks = append(blocks, b)
			last = b.number
		}
		c.face = string(face)
		if c.number != 0 {
			blocks[len(blocks)-1].entries = append(blocks[len(blocks)-1].entries, c)
		}
		return nil
	}, `SELECT b.number, b.country, audience, district,
			COALESCE(entry, 0), COALESCE(user_id, ''), face, COALESCE(turn, 0), COALESCE(entered_ms, 0)
		FROM spotlight_blocks b
		LEFT JOIN spotlight_turns t ON t.block = b.number AND t.state = 'showing'
		LEFT JOIN spotlight_entries e ON e.number = t.entry
		WHERE b.number IN (...) ORDER BY b.number, turn DESC`, numbers)
	return blocks, err
}

// with returns a copy of the snapshot with some of its blocks replaced.
func (b *snapshot) with(shown []shownBlock) *snapshot {
	next := &snapshot{b.districts, b.index, maps.Clone(b.blocks)}
	copied := map[string]bool{}
	for _, block := range shown {
		centre, known := b.index[block.district]
		if !copied[block.audience] {
			copied[block.audience] = true
			next.blocks[block.audience] = map[int][]shownEntry{}
			maps.Copy(next.blocks[block.audience], b.blocks[block.audience])
		}
		if known && len(block.entries) > 0 {
			next.blocks[block.audience][centre] = block.entries
		} else if known {
			delete(next.blocks[block.audience], centre)
		}
	}
	return next
}

// updateSnapshots puts changed blocks into the snapshots. Those of countries whose districts have changed are dropped,
// and loaded again by their next reader.
func (s *Spotlight) updateSnapshots(shown []shownBlock, redrawn []string) {
	for _, code := range redrawn {
		s.cacheOf(code).snapshot.Store(nil)
	}
	byCountry := map[string][]shownBlock{}
	for _, block := range shown {
		byCountry[block.country] = append(byCountry[block.country], block)
	}
	for code, blocks := range byCountry {
		cc := s.cacheOf(code)
		if before := cc.snapshot.Load(); before != nil {
			s.show(cc, before, blocks)
		}
	}
}

// show replaces a country's snapshot by one with some blocks changed.
func (s *Spotlight) show(cc *countryCache, before *snapshot, shown []shownBlock) *snapshot {
	next := before.with(shown)
	s.views.attach(shown, func() { cc.snapshot.Store(next) })
	return next
}

// snapshotOf returns a country's snapshot. One that is missing is loaded under its lock, so that it misses no change.
func (s *Spotlight) snapshotOf(ctx context.Context, code string) (*snapshot, error) {
	cc := s.cacheOf(code)
	if !cc.due.Load() {
		if b := cc.snapshot.Load(); b != nil {
			return b, nil
		}
	}
	unlock, err := s.locks.lock(ctx, scopeOf(lockOf(code)), false)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if cc.due.Load() {
		s.refresh(ctx, cc)
	}
	if b := cc.snapshot.Load(); b != nil {
		return b, nil
	}
	b, err := s.loadSnapshot(ctx, code)
	if err != nil {
		return nil, fmt.Errorf("loading the spotlight of %s: %w", code, err)
	}
	return b, nil
}

func (s *Spotlight) loadSnapshot(ctx context.Context, code string) (*snapshot, error) {
	a, err := loadDistricts(ctx, s.parts.DB, code)
	if err != nil {
		return nil, err
	}
	numbers, err := sqldb.Column[int64](ctx, s.parts.DB,
		`SELECT number FROM spotlight_blocks WHERE country = $1 AND due_ms > 0`, code)
	if err != nil {
		return nil, err
	}
	shown, err := loadShown(ctx, s.parts.DB, numbers)
	if err != nil {
		return nil, err
	}
	empty := &snapshot{a, map[string]int{}, map[string]map[int][]shownEntry{}}
	for i, centre := range a.centres {
		empty.index[centre.ID] = i
	}
	return s.show(s.cacheOf(code), empty, shown), nil
}
