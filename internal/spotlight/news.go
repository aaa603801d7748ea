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

// Announcer passes news of a change on to the [Spotlight.Hear] of every node.
type Announcer func(ctx context.Context, news []byte) error

// news is what one node's change means for the others' copies.
type news struct {
	Blocks             []int64
	Members, Countries []string
	Settings           bool
}

// heard holds the blocks and countries of news until they are next viewed. Loading them takes a turn, which Hear may
// not wait for.
type heard struct {
	due atomic.Bool

	mu        sync.Mutex
	all       bool
	blocks    map[int64]bool
	countries []string
}

// mostHeard bounds what a node that nobody views holds.
const mostHeard = 100_000

func (c *change) tellOthers(ctx context.Context, tell Announcer, failed bool) error {
	n := news{slices.Collect(maps.Keys(c.stale)), c.members, c.countries, c.settings != c.before}
	if !failed && len(n.Blocks)+len(n.Members)+len(n.Countries) == 0 && !n.Settings {
		return nil
	}
	data, err := json.Marshal(n)
	if err != nil {
		return err
	}
	return tell(context.WithoutCancel(ctx), data)
}

// Hear takes what a change has announced. Without data, any may have been missed.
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

// actOnNews brings the boards up to date. It is called in a turn, and until it returns viewers wait for that turn.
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

	if shown, err := s.loadShown(ctx, s.parts.DB, blocks); err != nil || all {
		s.boards.Clear()
	} else {
		s.publish(shown, countries)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.due.Store(h.all || len(h.blocks)+len(h.countries) > 0)
}
