package segment

import (
	"context"
	"errors"
	"log/slog"
	"math/bits"
	"sync"
	"time"

	"github.com/millrace/millrace/internal/base/retry"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// Segments are merged in tiers. A tier holds those of like size, each mergeWidth times the size of the tier below, and
// is merged into one segment once it has mergeWidth of them. So a document's postings are rewritten once for each
// tier, and there are few segments to ask.
const (
	tierBits   = 3
	mergeWidth = 1 << tierBits
	// Tiers is how many are merged. Leaving segments of two million documents or more alone bounds a merge's memory.
	Tiers = 7
	// maxMergeWidth lets a tier that has fallen behind catch up.
	maxMergeWidth     = 4 * mergeWidth
	maxMergeDocuments = mergeWidth << (tierBits * Tiers)

	// retiredGrace is how long the pages of a retired segment stay.
	retiredGrace = 2 * time.Second
	// failurePause follows a merge that has failed.
	failurePause = 5 * time.Second
)

func tierOf(segment *Segment) int { return (bits.Len(uint(segment.documents)) - 1) / tierBits }

// isHollow reports a segment that is mostly purged. It is rewritten on its own, which takes it down to a lower tier.
func isHollow(segment *Segment) bool {
	return segment.documents > maxRegroupDocuments && 2*segment.marks[purged].count > segment.documents
}

// RunMerges merges segments and deletes the retired ones until ctx ends. Only the process that writes may call it.
// Each tier has a goroutine of its own, so that a large merge holds up no small one. mayWrite is asked before each.
func (ix *Index) RunMerges(ctx context.Context, mayWrite func() bool, logger *slog.Logger) {
	logger = logger.With("index", ix.sql("@segments"))
	failed := func(err error) {
		ix.invalidations.Add(1) // the cause may be a snapshot that is out of date
		damage, isDamage := errors.AsType[*DamageError](err)
		switch {
		case ctx.Err() != nil || errors.Is(err, errChanged):
			return
		case isDamage:
			logger.Error("cannot merge a damaged segment", "segment", damage.Segment, "error", err)
		case sqldb.IsDiskFull(err):
			logger.Error("cannot merge the store's segments, as the disk is full; nothing is lost, "+
				"and merging goes on once you free some space", "error", err)
		default:
			logger.Error("cannot merge the store's segments; trying again", "error", err)
		}
		_ = retry.Pause(ctx, failurePause) // every loop checks ctx
	}
	for err := ix.retireUnfinished(ctx); err != nil && ctx.Err() == nil; err = ix.retireUnfinished(ctx) {
		failed(err)
	}
	var running sync.WaitGroup
	defer running.Wait()
	for tier := range Tiers {
		running.Go(func() {
			for ctx.Err() == nil {
				if err := ix.mergeWhenDue(ctx, tier, mayWrite, logger); err != nil {
					failed(err)
				}
			}
		})
	}
	for due := []int64(nil); retry.Pause(ctx, retiredGrace) == nil; {
		err := ix.deleteSegments(ctx, due)
		if err == nil {
			due, err = ix.retiredSegments(ctx)
		}
		if err != nil {
			failed(err)
		}
	}
}

// mergeWhenDue does one merge, or waits until one may have become due.
func (ix *Index) mergeWhenDue(ctx context.Context, tier int, mayWrite func() bool, logger *slog.Logger) error {
	invalidated := ix.invalidated.Next()
	if mayWrite() {
		merged, err := ix.MergeTier(ctx, tier, logger)
		if merged || err != nil {
			return err
		}
	}
	select {
	case <-invalidated:
	case <-ctx.Done():
	}
	return nil
}

// MergeTier merges a tier's oldest segments, if it has enough that nothing else is working on.
func (ix *Index) MergeTier(ctx context.Context, tier int, logger *slog.Logger) (merged bool, err error) {
	s, err := ix.Snapshot(ctx)
	if err != nil {
		return false, err
	}
	for _, segment := range s.segments {
		if min(tierOf(segment), Tiers-1) == tier && isHollow(segment) && !segment.isDamaged() && ix.locks.tryLock(segment.id) {
			defer ix.locks.unlock(segment.id)
			return true, ix.mergeAndLog(ctx, []int64{segment.id}, logger)
		}
	}
	var locked []int64
	documents := 0
	for _, segment := range s.dueIn(tier) {
		fits := len(locked) < maxMergeWidth && documents+segment.documents <= maxMergeDocuments
		if fits && ix.locks.tryLock(segment.id) {
			defer ix.locks.unlock(segment.id)
			locked = append(locked, segment.id)
			documents += segment.documents
		}
	}
	if len(locked) < mergeWidth/2 {
		return false, nil
	}
	return true, ix.mergeAndLog(ctx, locked, logger)
}

func (ix *Index) mergeAndLog(ctx context.Context, ids []int64, logger *slog.Logger) error {
	logger.Debug("merging segments", "segments", ids)
	err := ix.merge(ctx, ids)
	logger.Debug("a merge has ended", "segments", ids, "merged", err == nil)
	return err
}

// dueIn returns a tier's segments of one version, if there are enough to merge.
func (s *Snapshot) dueIn(tier int) []*Segment {
	var byVersion map[int][]*Segment
	for _, segment := range s.segments {
		if tierOf(segment) != tier || segment.isDamaged() {
			continue
		}
		if byVersion == nil {
			byVersion = map[int][]*Segment{}
		}
		byVersion[segment.version] = append(byVersion[segment.version], segment)
	}
	for _, segments := range byVersion {
		if len(segments) >= mergeWidth {
			return segments
		}
	}
	return nil
}

// retireUnfinished gives up the merges that a crash cut short. It also learns the last serial number that another
// process has used, which a merge must know before it takes any.
func (ix *Index) retireUnfinished(ctx context.Context) error {
	return ix.Update(ctx, func(w *Writer) error {
		_, err := w.tx.ExecContext(ctx, ix.sql(`UPDATE @segments SET state = $1 WHERE state = $2`), retired, building)
		return err
	})
}

func (ix *Index) retiredSegments(ctx context.Context) ([]int64, error) {
	ids, err := sqldb.Column[int64](ctx, ix.DB, ix.sql(`SELECT id FROM @segments WHERE state = $1`), retired)
	if err != nil || len(ids) == 0 {
		return nil, err
	}
	// A new snapshot is checked against the listing, so a live segment whose row is damaged is never deleted.
	ix.invalidations.Add(1)
	if _, err := ix.Snapshot(ctx); err != nil {
		return nil, err
	}
	return ids, nil
}

// deleteSegments deletes retired segments, in short transactions.
func (ix *Index) deleteSegments(ctx context.Context, ids []int64) error {
	for len(ids) > 0 {
		err := ix.DB.Transact(ctx, func(tx sqldb.Tx) error {
			pages := tx.Bulk(ix.sql(`DELETE FROM @segment_pages WHERE id IN (...)`), 1)
			segments := tx.Bulk(ix.sql(`DELETE FROM @segments WHERE id IN (...)`), 1)
			for room := ix.turnBytes() / termPageBytes; room > 0 && len(ids) > 0; {
				found, err := sqldb.Column[int64](ctx, tx,
					ix.sql(`SELECT id FROM @segment_pages WHERE segment = $1 LIMIT $2`), ids[0], room)
				if err != nil {
					return err
				}
				for _, id := range found {
					pages.Add(ctx, id)
				}
				if len(found) < room {
					segments.Add(ctx, ids[0])
					ids = ids[1:]
				}
				room -= len(found)
			}
			return sqldb.Flush(ctx, pages, segments)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
