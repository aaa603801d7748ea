package poststore

import (
	"context"
	"time"

	"github.com/millrace/millrace/internal/base/retry"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/segment"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// MayHold is false only if no stored post has the id. It nearly always answers from memory.
func (s *Store) MayHold(ctx context.Context, id string) (bool, error) {
	snapshot, err := s.index.For(id).Filters(ctx)
	return err == nil && mayHold(snapshot, id), err
}

func mayHold(s *segment.Snapshot, id string) bool {
	original := termOfID(isOriginal, id)
	repost := original.as(isRepost)
	return s.MayHave(original[:]) || s.MayHave(repost[:])
}

// MayHoldOld is MayHold for intake, and may miss a post that is still in the sequencer's dedup window. So it also
// answers for a partition that went down before the filters of its last transactions had been loaded.
func (s *Store) MayHoldOld(ctx context.Context, id string) (bool, error) {
	p := s.In(s.db.For(id).Partition())
	if p.db.IsDown() && p.lacksOnlyRecentIDs() {
		return mayHold(p.index.LastSnapshot(), id), nil
	}
	snapshot, err := p.loadFilters(ctx)
	if err == nil {
		return mayHold(snapshot, id), nil
	}
	if sqldb.IsUnavailable(err) && p.lacksOnlyRecentIDs() {
		return mayHold(p.index.LastSnapshot(), id), nil
	}
	return false, err
}

func (s *Partition) loadFilters(ctx context.Context) (*segment.Snapshot, error) {
	at := s.postsObserved.Load() + 1
	snapshot, err := s.index.Filters(ctx)
	if err == nil && s.filteredAt.Load() != at {
		s.filteredAt.Store(at)
	}
	return snapshot, err
}

// lacksOnlyRecentIDs leaves half of the dedup window for the posts that were not yet stored when the filters were loaded.
// Backpressure keeps those far fewer.
func (s *Partition) lacksOnlyRecentIDs() bool {
	at := s.filteredAt.Load()
	return at > 0 && s.postsObserved.Load()-at < eventlog.DedupWindowSize/2
}

// KeepFilters loads each partition's filters of ids at an interval, until ctx ends. Intake needs them to take posts for
// a partition that is down, when it would be too late to load them.
func (s *Store) KeepFilters(ctx context.Context, interval time.Duration) {
	for s.isDivided() && retry.Pause(ctx, interval) == nil {
		for _, p := range s.partitions {
			if !p.db.IsDown() {
				_, _ = p.loadFilters(ctx) // whoever needs them meets the error too
			}
		}
	}
}
