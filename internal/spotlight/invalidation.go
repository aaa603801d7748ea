package spotlight

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
)

// Announcer sends an encoded invalidation to the [Spotlight.Invalidate] of every node.
type Announcer func(ctx context.Context, data []byte) error

// invalidation names what a change has made out of date in other nodes' caches.
type invalidation struct {
	// Blocks are by country.
	Blocks             map[string][]int64
	Members, Countries []string
	Settings           bool
}

// maxPending blocks of a country bound the memory of a node that serves no views. Past that, its snapshot is dropped.
const maxPending = 10_000

// announce tells other nodes of a change, or of what a commit that reported failure may have done.
func (c *change) announce(ctx context.Context, announce Announcer) error {
	n := invalidation{
		Blocks:    map[string][]int64{},
		Members:   c.members,
		Countries: c.countries,
		Settings:  c.settings != c.before,
	}
	for _, b := range c.shown {
		n.Blocks[b.country] = append(n.Blocks[b.country], b.number)
	}
	if len(n.Blocks)+len(n.Members)+len(n.Countries) == 0 && !n.Settings {
		return nil
	}
	data, err := json.Marshal(n)
	if err != nil {
		return err
	}
	return announce(context.WithoutCancel(ctx), data)
}

// Invalidate applies the invalidation of a change. Nil data means that some may have been missed.
func (s *Spotlight) Invalidate(ctx context.Context, data []byte) error {
	n := invalidation{Settings: true}
	if data == nil {
		s.forgetAll()
	} else if err := json.Unmarshal(data, &n); err != nil {
		return err
	}
	if n.Settings {
		settings, err := loadSettings(ctx, s.parts.DB)
		if err != nil {
			return fmt.Errorf("loading the spotlight's settings: %w", err)
		}
		s.settings.Store(settings)
	}
	s.InvalidateViewers(n.Members)
	for _, code := range n.Countries {
		s.cacheOf(code).invalidate(nil, true)
	}
	for code, blocks := range n.Blocks {
		s.cacheOf(code).invalidate(blocks, false)
	}
	s.wakePacer.Notify()
	return nil
}

func (s *Spotlight) forgetAll() {
	s.viewers.InvalidateAll()
	for i := range s.caches {
		s.caches[i].invalidate(nil, true)
	}
}

// invalidate leaves some blocks, or the whole snapshot, for the next view to reload. That takes the country's lock,
// which the receiver of an invalidation must not wait for.
func (cc *countryCache) invalidate(blocks []int64, all bool) {
	cc.mu.Lock()
	defer cc.mu.Unlock()
	cc.allStale = cc.allStale || all || len(cc.stale) > maxPending
	if cc.allStale {
		cc.stale = nil
	} else {
		if cc.stale == nil {
			cc.stale = map[int64]bool{}
		}
		for _, number := range blocks {
			cc.stale[number] = true
		}
	}
	cc.due.Store(true)
}

// refresh brings a country's snapshot up to date, or drops it. The caller holds its lock, which viewers wait for
// meanwhile.
func (s *Spotlight) refresh(ctx context.Context, cc *countryCache) {
	cc.mu.Lock()
	all := cc.allStale
	blocks := slices.Collect(maps.Keys(cc.stale))
	cc.allStale = false
	cc.stale = nil
	cc.mu.Unlock()

	if before := cc.snapshot.Load(); before == nil || all {
		cc.snapshot.Store(nil)
	} else if shown, err := loadShown(ctx, s.parts.DB, blocks); err != nil {
		cc.snapshot.Store(nil)
	} else {
		s.show(cc, before, shown)
	}
	cc.mu.Lock()
	defer cc.mu.Unlock()
	cc.due.Store(cc.allStale || len(cc.stale) > 0)
}

// currentDistricts returns nil unless the country's districts are in memory, and not known to have changed.
func (cc *countryCache) currentDistricts() *districtMap {
	cc.mu.Lock()
	defer cc.mu.Unlock()
	if b := cc.snapshot.Load(); b != nil && !cc.allStale {
		return b.districts
	}
	return nil
}
