package segment

import (
	"context"
	"maps"
	"slices"
)

// Verify reads every page and block of every index from the database, and returns the first damage that it finds. It
// does not read the archive.
func (set *Set) Verify(ctx context.Context) error {
	for _, ix := range set.indexes {
		// An index of its own reads the manifest, the marks and the filters afresh too.
		fresh := Declaration{Prefix: ix.Prefix}.Open(ix.DB)
		err := fresh.verify(ctx)
		ix.damageMet.Add(fresh.damageMet.Load())
		if err != nil {
			return err
		}
	}
	return nil
}

// verify covers every document that was stored before the call, also those that a merge moves meanwhile.
func (ix *Index) verify(ctx context.Context) error {
	s, err := ix.Snapshot(ctx)
	if err != nil {
		return err
	}
	visited := map[int64]bool{}
	for start := s.serial; ; {
		next := slices.IndexFunc(s.segments, func(segment *Segment) bool {
			return segment.born <= start && !visited[segment.id]
		})
		if next < 0 {
			return nil
		}
		id := s.segments[next].id
		visited[id] = true
		err := ix.Read(ctx, func(now *Snapshot) error {
			s = now
			if segment := s.segment(id); segment != nil {
				return s.verifySegment(ctx, segment)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
}

func (s *Snapshot) verifySegment(ctx context.Context, segment *Segment) error {
	for refs := range slices.Chunk(segment.termPages, readAhead) {
		if _, err := segment.readPages(ctx, idsOf(refs)); err != nil {
			return err
		}
	}
	for page := 0; page < len(segment.documentPages); page += readAhead {
		entries, err := s.readEntries(ctx, segment, page, readAhead)
		if err != nil {
			return err
		}
		unread := map[int64]bool{}
		for i, e := range entries {
			if !segment.marks[deleted].has(uint32(page*documentsPerPage + i)) {
				unread[e.address.block()] = true
			}
		}
		ofSegment := func(int64) int64 { return segment.id }
		err = s.index.eachBlock(ctx, slices.Collect(maps.Keys(unread)), ofSegment, func(b *block) { delete(unread, b.id) })
		if err != nil {
			return err
		}
		for id := range unread {
			return segment.missingBlock(ctx, id)
		}
	}
	return nil
}
