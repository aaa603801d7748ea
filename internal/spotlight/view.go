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
	b, err := s.snapshotOf(ctx, v.country)
	if err != nil {
		return View{}, err
	}
	settings := s.settings.Load()
	nearest := b.districts.nearest(v.point)
	var space [32]*shownEntry
	entries := b.appendVisible(space[:0], v, nearest, settings.Slots)
	if len(entries) < settings.Slots {
		for _, centre := range b.othersByDistance(v, nearest) {
			entries = b.appendVisible(entries, v, centre, settings.Slots)
			if len(entries) == settings.Slots {
				break
			}
		}
	}
	view := View{b.districts.district(nearest, v.point), faces[:0], since, settings}
	for _, c := range entries {
		view.Faces = append(view.Faces, c.face)
		view.AsOf = max(view.AsOf, c.entered)
		if c.entered > since {
			c.views.Add(1)
		}
	}
	return view, nil
}

// appendVisible adds the entries of one district that a viewer may see, up to slots in all, and no member twice.
func (b *snapshot) appendVisible(entries []*shownEntry, v *viewer, centre, slots int) []*shownEntry {
	start := len(entries)
	for _, audience := range v.sees {
		block := b.blocks[audience][centre]
		for i := range block {
			if !v.blocked[block[i].user] {
				entries = append(entries, &block[i])
			}
		}
	}
	if start == 0 && len(v.sees) == 1 {
		return entries[:min(len(entries), slots)]
	}
	slices.SortStableFunc(entries[start:], func(a, b *shownEntry) int { return cmp.Compare(b.rank, a.rank) })
	kept := entries[:start]
	for _, c := range entries[start:] {
		if len(kept) < slots && !slices.ContainsFunc(kept, func(other *shownEntry) bool { return other.user == c.user }) {
			kept = append(kept, c)
		}
	}
	return kept
}

// othersByDistance returns the centres whose districts show anyone to a viewer's audiences, nearest first. It leaves
// out the centre except.
func (b *snapshot) othersByDistance(v *viewer, except int) (centres []int) {
	for _, audience := range v.sees {
		for centre := range b.blocks[audience] {
			if centre != except {
				centres = append(centres, centre)
			}
		}
	}
	slices.SortFunc(centres, func(i, j int) int {
		return cmp.Or(cmp.Compare(b.districts.centres[i].chord(v.point), b.districts.centres[j].chord(v.point)), i-j)
	})
	return slices.Compact(centres)
}
