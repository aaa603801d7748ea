package matches

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/stream"
)

const (
	// ThrottledShare is the divisor of the retention's bytes that gives what the journals of all throttled streams may
	// hold. They hold it beside the log, so that they never shorten it.
	ThrottledShare = 4

	// Throttled streams' journals are looked over, and counts are copied, this often.
	trimEvery, copyEvery = time.Second, 10 * time.Second
)

// upkeep is the state of Purge.
type upkeep struct {
	purged           eventlog.Position
	trimmed, counted time.Time
}

// Size returns the bytes of saved matches and enrichments that count towards the retention with the log's.
func (s *Store) Size(ctx context.Context) (uint64, error) {
	var bytes atomic.Uint64
	err := stream.AllShards.Each(func(shard int) error {
		for _, l := range s.lanes {
			extent, err := l.journals[shard].Extent(ctx)
			if err != nil {
				return err
			}
			bytes.Add(extent.Bytes)
		}
		return nil
	})
	results, resultsErr := s.config.Results.Size(ctx)
	return bytes.Load() + results, errors.Join(err, resultsErr)
}

// Purge removes the saved matches and enrichments that point at purged posts, and the oldest matches of throttled
// streams that are over their share. It is for one goroutine.
func (s *Store) Purge(ctx context.Context) error {
	purged, err := s.config.Log.Purged(ctx)
	if err != nil {
		return err
	}
	moved := purged != s.upkeep.purged
	var trimErr error
	if moved || time.Since(s.upkeep.trimmed) >= trimEvery {
		s.upkeep.trimmed = time.Now()
		trimErr = s.trimStreamJournals(ctx, purged)
	}
	if moved || time.Since(s.upkeep.counted) >= copyEvery {
		s.upkeep.counted = time.Now()
		for _, l := range s.lanes {
			err = errors.Join(err, l.CopyCounts(ctx, stream.AllShards))
		}
	}
	if moved && err == nil {
		err = s.purgeShards(ctx, purged)
	}
	return errors.Join(trimErr, err)
}

func (s *Store) purgeShards(ctx context.Context, purged eventlog.Position) error {
	err := stream.AllShards.Each(func(shard int) error {
		return errors.Join(purge(ctx, s.lanes[0].journals[shard], purged), purge(ctx, s.lanes[1].journals[shard], purged))
	})
	err = errors.Join(err, s.config.Results.Purge(ctx, purged))
	if err == nil {
		s.upkeep.purged = purged
	}
	return err
}

// purge removes the segments that point only at or before floor, but for the last, which records the progress.
func purge(ctx context.Context, journal *eventlog.Journal, floor eventlog.Position) error {
	// The last comes first, since what is appended after the search has not been looked at.
	last, err := journal.Last(ctx)
	if errors.Is(err, eventlog.ErrEnd) {
		return nil
	}
	if err != nil {
		return err
	}
	kept, err := firstPast(ctx, journal, floor)
	if errors.Is(err, eventlog.ErrEnd) {
		kept = last
	} else if err != nil {
		return err
	}
	return journal.Purge(ctx, kept.First-1)
}

// trimStreamJournals deletes the journals of deleted streams, and holds the others to their shares.
func (s *Store) trimStreamJournals(ctx context.Context, purged eventlog.Position) error {
	// A stream that was deleted by then has no runner, so the copy has its last counts.
	finished := min(s.config.Stage.Position(), s.lanes[0].Saved.Position(), s.lanes[1].Saved.Position())
	journals, err := s.streamJournals(ctx)
	if err == nil {
		err = s.copyThrottledCounts(ctx, journals)
	}
	if err == nil {
		err = s.deleteUnused(ctx, journals, finished)
	}
	if err != nil {
		return err
	}
	sizes := map[stream.ID]uint64{}
	for id, journal := range journals {
		if purged != s.upkeep.purged {
			if err := purge(ctx, journal, purged); err != nil {
				return err
			}
		}
		extent, err := journal.Extent(ctx)
		if err != nil {
			return err
		}
		sizes[id] = extent.Bytes
	}
	share := fairShare(slices.Collect(maps.Values(sizes)), s.config.RetentionBytes/ThrottledShare)
	for id, size := range sizes {
		if size > share {
			err = errors.Join(err, s.trim(ctx, id, journals[id], share))
		}
	}
	return err
}

// streamJournals opens the journals of the streams that have been throttled.
func (s *Store) streamJournals(ctx context.Context) (map[stream.ID]*eventlog.Journal, error) {
	suffixes, err := eventlog.ListJournals(ctx, s.config.NATS, s.fullName(throttledPrefix))
	if err != nil {
		return nil, err
	}
	journals := map[stream.ID]*eventlog.Journal{}
	for _, suffix := range suffixes {
		number, err := strconv.ParseUint(suffix, 10, 64)
		if err != nil {
			return nil, err
		}
		id := stream.ID(number)
		if journals[id], err = s.openJournal(ctx, streamJournalName(id)); err != nil {
			return nil, err
		}
	}
	return journals, nil
}

// deleteUnused deletes the journals of the streams that were deleted up to a position, and takes them out of the map.
func (s *Store) deleteUnused(ctx context.Context, journals map[stream.ID]*eventlog.Journal, through eventlog.Position) error {
	for id, journal := range journals {
		deleted, err := s.config.Catalog.DeletedBy(ctx, id, through)
		if err != nil {
			return err
		}
		if !deleted {
			continue
		}
		if err := s.config.Catalog.ForgetJournal(ctx, streamJournalName(id)); err != nil {
			return err
		}
		if err := journal.Delete(ctx); err != nil {
			return err
		}
		delete(journals, id)
	}
	return nil
}

// fairShare divides a total by max-min fairness: those who use less than an equal part leave the rest to the others. It
// returns the most that any may have.
func fairShare(sizes []uint64, total uint64) uint64 {
	slices.SortFunc(sizes, cmp.Compare)
	left := total
	for i, size := range sizes {
		equal := left / uint64(len(sizes)-i)
		if size > equal {
			return equal
		}
		left -= size
	}
	return total
}

// trim removes a stream's oldest segments until its journal is within size, but never the last one.
func (s *Store) trim(ctx context.Context, id stream.ID, journal *eventlog.Journal, size uint64) error {
	for {
		extent, err := journal.Extent(ctx)
		if err != nil || extent.Bytes <= size {
			return err
		}
		// Segments vary in size, so go half of the way that their average suggests, and look again.
		excess := float64(extent.Bytes-size) / float64(extent.Bytes)
		oldest, err := journal.From(ctx, extent.First+uint64(excess/2*float64(extent.Last-extent.First)))
		if err == nil {
			_, err = journal.From(ctx, oldest.Seq+1)
		}
		if errors.Is(err, eventlog.ErrEnd) {
			return nil
		}
		if err != nil {
			return err
		}
		segment, err := OpenSegment(oldest)
		if err != nil {
			return err
		}
		// The floor goes first, so that no cursor is accepted whose matches are gone.
		if err := s.config.Catalog.RaiseFloor(ctx, id, segment.Through); err != nil {
			return err
		}
		if err := journal.Purge(ctx, oldest.Seq); err != nil {
			return err
		}
	}
}

// Forget removes the old streams and rules that nothing can need. The catalog must be complete up to stored.
func (s *Store) Forget(ctx context.Context, stored eventlog.Position) error {
	purged, err := s.config.Log.Purged(ctx)
	if err != nil {
		return err
	}
	return s.config.Catalog.Forget(ctx, min(stored, s.lanes[0].Saved.Position(), s.lanes[1].Saved.Position()), purged)
}
