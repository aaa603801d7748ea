package segment

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// A step of a rebuild takes documents up to these sizes.
const (
	rebuildDocuments = 8192
	rebuildBytes     = 16 << 20
	// rebuildReads documents are read at a time.
	rebuildReads = 64
)

// Rebuild indexes some documents of an outdated segment again, and reports whether it found any. They move to a new
// segment, and their blocks stay as they are. A segment whose bodies cannot be read holds up no other.
func (ix *Index) Rebuild(ctx context.Context) (worked bool, failures error) {
	s, err := ix.Snapshot(ctx)
	if err != nil {
		return false, err
	}
	for _, segment := range slices.Backward(s.segments) {
		if !s.isOutdated(segment) {
			continue
		}
		err := ix.withSegment(ctx, segment.id, func(s *Snapshot, segment *Segment) error {
			return s.rebuildSome(ctx, segment)
		})
		if err == nil {
			return true, nil
		}
		failures = errors.Join(failures, fmt.Errorf("rebuilding segment %d: %w", segment.id, err))
	}
	return false, failures
}

func (s *Snapshot) rebuildSome(ctx context.Context, segment *Segment) error {
	if waiting := segment.unpurged(doomed); len(waiting) > 0 {
		return s.index.purge(ctx, segment.id, waiting)
	}
	hits, documents, err := s.nextToRebuild(ctx, segment)
	if err != nil {
		return err
	}
	return s.index.Update(ctx, func(w *Writer) error {
		now := w.segment(segment.id)
		addresses := make([]address, len(hits))
		built, err := s.index.invert(ctx, documents, s.index.Version)
		if err != nil {
			return err
		}
		for i, hit := range hits {
			addresses[i] = hit.address
			if now.marks[deleted].has(hit.document) {
				built.marked[deleted] = append(built.marked[deleted], uint32(i))
			}
			// The old segment no longer has the document's content, which is what purged means.
			for _, kind := range []mark{deleted, doomed, purged} {
				w.mark(now, kind, hit.document)
			}
		}
		if now.marks[purged].count+len(hits) == now.documents {
			if err := w.retire(ctx, now); err != nil {
				return err
			}
		}
		if len(hits) == 0 {
			return nil
		}
		return w.addSegment(ctx, built, documents, addresses)
	})
}

// nextToRebuild returns the first documents that are still the segment's own, with their bodies. Deleted ones come
// too, since an erasure must be able to find them by their terms.
func (s *Snapshot) nextToRebuild(ctx context.Context, segment *Segment) (hits []Hit, documents []Document, err error) {
	size := 0
	for next := 0; next < segment.documents && len(hits) < rebuildDocuments && size < rebuildBytes; {
		for ; next < segment.documents && len(hits) < len(documents)+rebuildReads; next++ {
			if segment.marks[purged].has(uint32(next)) {
				continue
			}
			hit, err := s.hitAt(ctx, segment, uint32(next))
			if err != nil {
				return nil, nil, err
			}
			hits = append(hits, hit)
		}
		read, err := s.Documents(ctx, hits[len(documents):])
		if err != nil {
			return nil, nil, err
		}
		for _, d := range read {
			if err := s.index.FetchBody(ctx, hits[len(documents)], &d); err != nil {
				return nil, nil, err
			}
			documents = append(documents, d)
			size += len(d.Body)
		}
	}
	return hits, documents, nil
}
