package matches

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/base/retry"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/stream"
	"github.com/millrace/millrace/internal/stream/catalog"
)

// A stream's count of matches is saved in the same segment as the matches, so the two always agree after a crash. The
// counts are copied to the catalog every few seconds, before a matcher starts, and before segments are purged.
// So are its memos, which must outlast the log.

// countsPatience is how long a request waits for counts, beside the delay of enrichment.
const countsPatience = 30 * time.Second

// CopyCounts brings the catalog's counts up to the end of the journals of some shards.
func (l *Lane) CopyCounts(ctx context.Context, held stream.ShardSet) error {
	journals := map[string]*eventlog.Journal{}
	for shard, journal := range l.journals {
		if held.Has(shard) {
			journals[l.journalName(shard)] = journal
		}
	}
	return copyCounts(ctx, l.catalog, journals, &l.counted)
}

// CopyThrottledCounts is CopyCounts for the streams' own journals. After a stream has rejoined, its count is only there
// until its next match.
func (s *Store) CopyThrottledCounts(ctx context.Context) error {
	journals, err := s.streamJournals(ctx)
	if err != nil {
		return err
	}
	return s.copyThrottledCounts(ctx, journals)
}

// AwaitCounts returns once the catalog has the counts of a stream's matches up to a position, or of as many as were
// saved if it is throttled.
func (s *Store) AwaitCounts(ctx context.Context, name string, through eventlog.Position) error {
	ctx, cancel := context.WithTimeout(ctx, countsPatience+s.config.Results.Delay())
	defer cancel()
	err := errors.Join(s.lanes[0].Saved.Wait(ctx, through), s.lanes[1].Saved.Wait(ctx, through))
	if err == nil {
		err = s.copyCountsOf(ctx, name)
	}
	// Retention may delete a throttled stream's journal while it is being read.
	for err != nil && retry.Pause(ctx, GenerationAge/10) == nil {
		err = s.copyCountsOf(ctx, name)
	}
	if err != nil {
		return errors.Join(fault.New(fault.Unavailable, "store_behind",
			"The last matches of the deleted stream with this name are still being counted. Try again shortly."), err)
	}
	return nil
}

func (s *Store) copyCountsOf(ctx context.Context, name string) error {
	ctx, cancel := context.WithTimeout(ctx, countsPatience/6)
	defer cancel()
	for _, l := range s.lanes {
		if err := l.CopyCounts(ctx, 1<<stream.ShardOf(name)); err != nil {
			return err
		}
	}
	return s.CopyThrottledCounts(ctx)
}

// MemoryOf returns what a throttled stream remembers at the end of its saved hits.
func (s *Store) MemoryOf(ctx context.Context, enriched bool, shard int, own *StreamJournal) (stream.Memory, error) {
	lane := s.Lane(enriched)
	journals := map[string]*eventlog.Journal{
		lane.journalName(shard):   lane.journals[shard],
		streamJournalName(own.id): own.entries,
	}
	if err := copyCounts(ctx, s.config.Catalog, journals, new(bookmarks)); err != nil {
		return stream.Memory{}, err
	}
	return s.config.Catalog.Memory(ctx, own.id)
}

func (s *Store) copyThrottledCounts(ctx context.Context, journals map[stream.ID]*eventlog.Journal) error {
	if len(journals) == 0 {
		return nil
	}
	named := map[string]*eventlog.Journal{}
	for id, journal := range journals {
		named[streamJournalName(id)] = journal
	}
	return copyCounts(ctx, s.config.Catalog, named, new(bookmarks))
}

func copyCounts(ctx context.Context, to *catalog.Catalog, journals map[string]*eventlog.Journal, read *bookmarks) error {
	before, err := to.Counted(ctx)
	if err != nil {
		return err
	}
	var mu sync.Mutex
	counts := map[catalog.StreamDay]stream.DayCount{}
	memos := map[stream.ID][]stream.Memos{}
	counted := map[string]eventlog.Position{}
	var all errgroup.Group
	for name, journal := range journals {
		all.Go(func() error {
			return read.eachCounted(ctx, journal, before[name], func(s *Segment) error {
				mu.Lock()
				defer mu.Unlock()
				counted[name] = s.Through
				return s.eachStored(func(p *storedPart) error {
					for _, count := range p.hits.Counts {
						key := catalog.StreamDay{Stream: p.id, Day: count.Day}
						if count.Total() > counts[key].Total() {
							counts[key] = count
						}
					}
					run, err := stream.DecodeMemos(p.memos)
					if len(run.List) > 0 {
						memos[p.id] = append(memos[p.id], run)
					}
					return err
				})
			})
		})
	}
	if err := all.Wait(); err != nil || len(counted) == 0 {
		return err
	}
	return to.RecordCounts(ctx, counts, memos, counted)
}

// bookmarks say where the copying of each journal's counts last ended. They spare a search, which reads many segments.
type bookmarks struct {
	mu  sync.Mutex
	all map[*eventlog.Journal]bookmark
}

type bookmark struct {
	through eventlog.Position
	seq     uint64
}

func (b *bookmarks) set(journal *eventlog.Journal, at bookmark) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.all == nil {
		b.all = map[*eventlog.Journal]bookmark{}
	}
	b.all[journal] = at
}

// firstAfter returns a journal's first segment that reaches past a position, and is in a format with counts.
func (b *bookmarks) firstAfter(
	ctx context.Context, journal *eventlog.Journal, after eventlog.Position,
) (eventlog.Entry, error) {
	b.mu.Lock()
	at, found := b.all[journal]
	b.mu.Unlock()
	if found && at.through == after {
		entry, err := journal.From(ctx, at.seq+1)
		if !errors.Is(err, eventlog.ErrPurged) {
			return entry, err
		}
	}
	return journal.Search(ctx, func(entry eventlog.Entry) (bool, error) {
		s, err := OpenSegment(entry)
		return s.Through > after && s.version >= 2, err
	})
}

// eachCounted passes on a journal's segments from [bookmarks.firstAfter] on.
func (b *bookmarks) eachCounted(
	ctx context.Context, journal *eventlog.Journal, after eventlog.Position, each func(*Segment) error,
) error {
	entry, err := b.firstAfter(ctx, journal, after)
	for err == nil {
		var s Segment
		s, err = OpenSegment(entry)
		if err == nil {
			err = each(&s)
		}
		if err == nil {
			b.set(journal, bookmark{s.Through, entry.Seq})
			entry, err = journal.From(ctx, entry.Seq+1)
		}
	}
	if errors.Is(err, eventlog.ErrEnd) {
		return nil
	}
	return err
}
