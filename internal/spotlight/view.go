package spotlight

import (
	"cmp"
	"context"
	"slices"
)

// View is the block that one member sees.
type View struct {
	District District
	// Faces holds each entry as an encoded [Face], in display order.
	Faces []string
	// AsOf is what the viewer passes as since in their next read.
	AsOf     int64
	Settings *Settings
}

// View returns a member's block, and counts a view of each entry that came into it after since. The result reuses
// the memory of faces.
func (s *Spotlight) View(ctx context.Context, user string, since int64, faces []string) (View, error) {
	v, err := s.viewer(ctx, user)
	if err != nil {
		return View{}, err
	}
	b, err := s.board(ctx, v.country)
	if err != nil {
		return View{}, err
	}
	settings := s.settings.Load()
	nearest := b.atlas.nearest(v.point)
	var space [32]*card
	cards := b.appendCards(space[:0], v, nearest, settings.Slots)
	if len(cards) < settings.Slots {
		for _, centre := range b.othersByDistance(v, nearest) {
			cards = b.appendCards(cards, v, centre, settings.Slots)
			if len(cards) == settings.Slots {
				break
			}
		}
	}
	view := View{b.atlas.district(nearest, v.point), faces[:0], since, settings}
	for _, c := range cards {
		view.Faces = append(view.Faces, c.face)
		view.AsOf = max(view.AsOf, c.entered)
		if c.entered > since {
			c.views.Add(1)
		}
	}
	return view, nil
}

// appendVisible adds the entries of one district that a viewer may see, up to slots in all, and no member twice.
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

// othersByDistance returns the centres whose districts show anyone to a viewer's audiences, nearest first. It leaves
// out the centre except.
func (b *board) othersByDistance(v *viewer, except int) (centres []int) {
	for _, audience := range v.sees {
		for centre := range b.blocks[audience] {
			if centre != except {
				centres = append(centres, centre)
			}
		}
	}
	slices.SortFunc(centres, func(i, j int) int {
		return cmp.Or(cmp.Compare(b.atlas.centres[i].chord(v.point), b.atlas.centres[j].chord(v.point)), i-j)
	})
	return slices.Compact(centres)
}
