package spotlight

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/go-json-experiment/json"
)

// Announcer sends an encoded invalidation to the [Spotlight.Invalidate] of every node.
type Announcer func(ctx context.Context, data []byte) error

// invalidation names what a change has made out of date in other nodes' caches.
type invalidation struct {
	Blocks             []int64
	Members, Countries []string
	Settings           bool
}

// pendingInvalidations holds invalidated blocks and countries until the next view. Reloading them takes the lock, which
// the receiver of an invalidation must not wait for.
type pendingInvalidations struct {
	// due is set while anything is pending.
	due atomic.Bool

	mu        sync.Mutex
	all       bool
	blocks    map[int64]bool
	countries []string
}

// maxPending bounds the memory of a node that serves no views. Past it, all snapshots are dropped instead.
const maxPending = 100_000

func (c *change) announce(ctx context.Context, announce Announcer, failed bool) error {
	n := invalidation{
		Blocks:    slices.Collect(maps.Keys(c.stale)),
		Members:   c.members,
		Countries: c.countries,
		Settings:  c.settings != c.before,
	}
	if !failed && len(n.Blocks)+len(n.Members)+len(n.Countries) == 0 && !n.Settings {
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
		s.viewers.InvalidateAll()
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
	s.pending.add(&n, data == nil)
	s.wakePacer.Notify()
	return nil
}

func (h *pendingInvalidations) add(n *invalidation, all bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.all = h.all || all || len(h.blocks)+len(h.countries) > maxPending
	if h.all {
		h.blocks, h.countries = nil, nil
	} else {
		h.countries = append(h.countries, n.Countries...)
		if h.blocks == nil {
			h.blocks = map[int64]bool{}
		}
		for _, number := range n.Blocks {
			h.blocks[number] = true
		}
	}
	h.due.Store(true)
}

// applyPending brings the snapshots up to date. The caller holds the lock, which viewers wait for meanwhile.
func (s *Spotlight) applyPending(ctx context.Context) {
	h := &s.pending
	h.mu.Lock()
	all := h.all
	blocks := slices.Collect(maps.Keys(h.blocks))
	countries := h.countries
	h.all = false
	h.blocks = nil
	h.countries = nil
	h.mu.Unlock()

	shown, err := s.loadShown(ctx, s.parts.DB, blocks)
	if err != nil || all {
		s.snapshots.Clear()
	} else {
		s.updateSnapshots(shown, countries)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.due.Store(h.all || len(h.blocks)+len(h.countries) > 0)
}
