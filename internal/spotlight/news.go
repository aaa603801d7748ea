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

// Announcer sends an encoded invalidation to the [Spotlight.Hear] of every node.
type Announcer func(ctx context.Context, data []byte) error

// invalidation names what a change has made out of date in other nodes' caches.
type news struct {
	Blocks             []int64
	Members, Countries []string
	Settings           bool
}

// pendingInvalidations holds invalidated blocks and countries until the next view. Reloading them takes the lock, which
// the receiver of an invalidation must not wait for.
type heard struct {
	// due is set while anything is pending.
	due atomic.Bool

	mu        sync.Mutex
	all       bool
	blocks    map[int64]bool
	countries []string
}

// maxPending bounds the memory of a node that serves no views. Past it, all snapshots are dropped instead.
const mostHeard = 100_000

func (c *change) tellOthers(ctx context.Context, tell Announcer, failed bool) error {
	n := news{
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
	return tell(context.WithoutCancel(ctx), data)
}

// Hear applies the invalidation of a change. Nil data means that some may have been missed.
func (s *Spotlight) Hear(ctx context.Context, data []byte) error {
	n := news{Settings: true}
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
	s.Forget(n.Members)
	s.heard.add(&n, data == nil)
	s.sooner.Notify()
	return nil
}

func (h *heard) add(n *news, all bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.all = h.all || all || len(h.blocks)+len(h.countries) > mostHeard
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
func (s *Spotlight) actOnNews(ctx context.Context) {
	h := &s.heard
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
		s.boards.Clear()
	} else {
		s.publish(shown, countries)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.due.Store(h.all || len(h.blocks)+len(h.countries) > 0)
}
