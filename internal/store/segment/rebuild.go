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
		if !segment.isOutdated() {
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
	return s.index.update(ctx, segment.id, func(w *Writer, now *Segment) error {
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
// too, since an erasure must be able to find them by their terms. Those in a lost file are left for last.
func (s *Snapshot) nextToRebuild(ctx context.Context, segment *Segment) (hits []Hit, documents []Document, err error) {
	lost := map[string]bool{}
	var lastLoss error
	size := 0
	for next := 0; next < segment.documents && len(hits) < rebuildDocuments && size < rebuildBytes; next += rebuildReads {
		some, err := s.unpurgedHits(ctx, segment, next, min(next+rebuildReads, segment.documents))
		if err != nil {
			return nil, nil, err
		}
		read, err := s.Documents(ctx, some)
		if err != nil {
			return nil, nil, err
		}
		for i, d := range read {
			if lost[d.Archived.File] {
				continue
			}
			switch err := s.index.FetchBody(ctx, some[i], &d); {
			case isLost(err):
				lost[d.Archived.File] = true
				lastLoss = err
			case err != nil:
				return nil, nil, err
			default:
				hits = append(hits, some[i])
				documents = append(documents, d)
				size += len(d.Body)
			}
		}
	}
	if len(hits) == 0 {
		return nil, nil, lastLoss
	}
	return hits, documents, nil
}

func (s *Snapshot) unpurgedHits(ctx context.Context, segment *Segment, from, to int) (hits []Hit, err error) {
	for document := uint32(from); document < uint32(to); document++ {
		if segment.marks[purged].has(document) {
			continue
		}
		hit, err := s.hitAt(ctx, segment, document)
		if err != nil {
			return nil, err
		}
		hits = append(hits, hit)
	}
	return hits, nil
}
