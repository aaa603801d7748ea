package matches

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"time"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/stream"
)

// PollEvery is how often the readers of a throttled stream look for more in its journal.
const PollEvery = 100 * time.Millisecond

// StreamJournal holds the hits that one stream had while it was throttled. Its segments follow each other without a gap
// for as long as the stream stays throttled and keeps up with retention.
type StreamJournal struct {
	id      stream.ID
	entries *eventlog.Journal

	// All of a stream's readers share one look at the journal's end.
	mu       sync.Mutex
	lastSeq  uint64
	lookedAt time.Time
}

// throttledPrefix starts the short name of each stream's journal. It sorts after the lanes' names, so a backup copies
// these journals after the shards' that point into them.
const throttledPrefix = "throttled."

func streamJournalName(id stream.ID) string {
	return throttledPrefix + strconv.FormatUint(uint64(id), 10)
}

// OpenStreamJournal opens a stream's journal, and makes it if there is none.
func (s *Store) OpenStreamJournal(ctx context.Context, id stream.ID) (*StreamJournal, error) {
	entries, err := s.openJournal(ctx, streamJournalName(id))
	if err != nil {
		return nil, err
	}
	return &StreamJournal{id: id, entries: entries}, nil
}

// JournalOf is OpenStreamJournal for readers, who share the result.
func (s *Store) JournalOf(ctx context.Context, m *Mailbox) (*StreamJournal, error) {
	if m.journal.Load() == nil {
		journal, err := s.OpenStreamJournal(ctx, m.ID)
		if err != nil {
			return nil, err
		}
		m.journal.CompareAndSwap(nil, journal)
	}
	return m.journal.Load(), nil
}

// Last returns the newest segment, which is zero if there is none.
func (j *StreamJournal) Last(ctx context.Context) (Segment, error) {
	entry, err := j.entries.Last(ctx)
	if errors.Is(err, eventlog.ErrEnd) {
		return Segment{}, nil
	}
	if err != nil {
		return Segment{}, err
	}
	return OpenSegment(entry)
}

// Append saves a segment, and returns its size. It is fenced by any other writer since the journal was opened.
func (j *StreamJournal) Append(ctx context.Context, span Span, hits *Hits) (int, error) {
	data := appendPart(startSegment(span), j.id, hits)
	if _, err := j.entries.Append(ctx, data); err != nil {
		return 0, fmt.Errorf("saving the matches of a throttled stream: %w", err)
	}
	return len(data), nil
}

// Next returns the first segment that reaches past p, or eventlog.ErrEnd if there is none yet. seq is where to start
// looking, or zero. Next moves it on, so that reading each segment to its end needs no search.
func (j *StreamJournal) Next(ctx context.Context, p eventlog.Position, seq *uint64) (Segment, error) {
	lastSeq, err := j.end(ctx)
	if err != nil {
		return Segment{}, err
	}
	for *seq <= lastSeq {
		var entry eventlog.Entry
		searched := *seq == 0
		if searched {
			entry, err = firstPast(ctx, j.entries, p)
		} else {
			entry, err = j.entries.From(ctx, *seq)
		}
		switch {
		case errors.Is(err, eventlog.ErrPurged) && !searched:
			*seq = 0
			continue
		case errors.Is(err, eventlog.ErrEnd) && searched:
			*seq = lastSeq + 1
			return Segment{}, err
		case err != nil:
			return Segment{}, err
		}
		*seq = entry.Seq + 1
		segment, err := OpenSegment(entry)
		if err != nil || segment.Through > p {
			return segment, err
		}
	}
	return Segment{}, eventlog.ErrEnd
}

// end returns the sequence that the journal ended at a moment ago.
func (j *StreamJournal) end(ctx context.Context) (uint64, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if time.Since(j.lookedAt) >= PollEvery {
		extent, err := j.entries.Extent(ctx)
		if err != nil {
			return 0, err
		}
		j.lastSeq = extent.Last
		j.lookedAt = time.Now()
	}
	return j.lastSeq, nil
}
