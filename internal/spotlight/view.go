package spotlight

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"unique"

	"github.com/golang/geo/s2"
	"github.com/maypok86/otter/v2"
)

// viewerBytes holds about two million viewers.
const viewerBytes = 512 << 20

// viewer is what a member's view depends on. It never changes.
type viewer struct {
	point   s2.Point
	country string
	sees    []string
	// blocked holds those whom they block, and those who block them.
	blocked map[string]bool
}

func newViewerCache() *otter.Cache[string, *viewer] {
	return otter.Must(&otter.Options[string, *viewer]{
		MaximumWeight: viewerBytes,
		Weigher: func(user string, v *viewer) uint32 {
			return uint32(224 + len(user) + 16*len(v.sees) + 64*len(v.blocked))
		},
		Logger: &otter.NoopLogger{},
	})
}

func (s *Spotlight) loadViewer(ctx context.Context, user string) (*viewer, error) {
	m, err := needMember(ctx, s.parts.DB, user)
	if err != nil {
		return nil, err
	}
	// Countries and audiences are few, so all viewers share their names.
	v := &viewer{point: pointAt(*m.Lat, *m.Lon), country: unique.Make(m.Country).Value(), sees: m.Sees}
	for i, audience := range v.sees {
		v.sees[i] = unique.Make(audience).Value()
	}
	if v.blocked, err = s.parts.Users.Blocked(ctx, user); err != nil {
		return nil, fmt.Errorf("reading blocks: %w", err)
	}
	return v, nil
}

// Forget drops what is cached of users, whose blocks or membership may have changed.
func (s *Spotlight) Forget(users []string) {
	for _, user := range users {
		s.viewers.Invalidate(user)
	}
}

// View is the block that one member sees.
type View struct {
	District District
	// Faces are encoded, first place first.
	Faces []string
	// AsOf is for the viewer's next read.
	AsOf     int64
	Settings *Settings
}

// View returns a member's block, and counts a view of each entry that came into it after since. It uses the space of faces.
func (s *Spotlight) View(ctx context.Context, user string, since int64, faces []string) (View, error) {
	v, found := s.viewers.GetIfPresent(user)
	var err error
	if !found {
		// Others may be waiting for this load, so one reader's leaving must not end it.
		if v, err = s.viewers.Get(context.WithoutCancel(ctx), user, otter.LoaderFunc[string, *viewer](s.loadViewer)); err != nil {
			return View{}, err
		}
	}
	b, err := s.board(ctx, v.country)
	if err != nil {
		return View{}, err
	}
	settings, nearest := s.settings.Load(), b.atlas.nearest(v.point)
	var space [32]*card
	cards := b.appendCards(space[:0], v, nearest, settings.Slots)
	if len(cards) < settings.Slots {
		for _, centre := range b.othersByDistance(v, nearest) {
			if cards = b.appendCards(cards, v, centre, settings.Slots); len(cards) == settings.Slots {
				break
			}
		}
	}
	view := View{b.atlas.district(nearest, v.point), faces[:0], since, settings}
	for _, c := range cards {
		if view.Faces, view.AsOf = append(view.Faces, c.face), max(view.AsOf, c.entered); c.entered > since {
			c.views.Add(1)
		}
	}
	return view, nil
}

// appendCards adds what a viewer may see of one district, up to a number in all, and nobody twice.
func (b *board) appendCards(cards []*card, v *viewer, centre, slots int) []*card {
	start := len(cards)
	for _, audience := range v.sees {
		block := b.blocks[audience][centre]
		for i := range block {
			if !v.blocked[block[i].user] {
				cards = append(cards, &block[i])
			}
		}
	}
	if start == 0 && len(v.sees) == 1 {
		return cards[:min(len(cards), slots)]
	}
	slices.SortStableFunc(cards[start:], func(a, b *card) int { return cmp.Compare(b.turn, a.turn) })
	kept := cards[:start]
	for _, c := range cards[start:] {
		if len(kept) < slots && !slices.ContainsFunc(kept, func(other *card) bool { return other.user == c.user }) {
			kept = append(kept, c)
		}
	}
	return kept
}

// othersByDistance returns the centres, but one, whose districts show anyone to a viewer's audiences, nearest first.
func (b *board) othersByDistance(v *viewer, but int) (centres []int) {
	for _, audience := range v.sees {
		for centre := range b.blocks[audience] {
			if centre != but {
				centres = append(centres, centre)
			}
		}
	}
	slices.SortFunc(centres, func(i, j int) int {
		return cmp.Or(cmp.Compare(b.atlas.centres[i].chord(v.point), b.atlas.centres[j].chord(v.point)), i-j)
	})
	return slices.Compact(centres)
}
