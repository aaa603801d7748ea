package matches

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/stream"
)

// FirstPast returns a shard's first segment that reaches past p.
func (l *Lane) FirstPast(ctx context.Context, shard int, p eventlog.Position) (eventlog.Entry, error) {
	return firstPast(ctx, l.journals[shard], p)
}

// From returns a shard's first segment at or after a sequence.
func (l *Lane) From(ctx context.Context, shard int, seq uint64) (eventlog.Entry, error) {
	return l.journals[shard].From(ctx, seq)
}

// Saver appends to the journals of some shards of a lane.
type Saver struct {
	held    stream.ShardSet
	writers [stream.Shards]*eventlog.Journal
	// last is each journal's last segment when the saver was opened, and reached is how far the journal goes now.
	last    [stream.Shards]Segment
	reached [stream.Shards]eventlog.Position
}

// OpenSaver returns a saver that starts where the journals now end.
func (l *Lane) OpenSaver(ctx context.Context, held stream.ShardSet) (*Saver, error) {
	s := &Saver{held: held}
	return s, held.Each(func(i int) (err error) {
		s.writers[i], err = l.journals[i].Reopened(ctx)
		if err != nil {
			return err
		}
		entry, err := s.writers[i].Last(ctx)
		if errors.Is(err, eventlog.ErrEnd) {
			return nil
		}
		if err != nil {
			return err
		}
		s.last[i], err = OpenSegment(entry)
		s.reached[i] = s.last[i].Through
		return err
	})
}

// Reach returns how far the shards that were saved least and most had got when the saver was opened.
func (s *Saver) Reach() (least, most eventlog.Position) {
	least = math.MaxUint64
	for i := range s.last {
		if s.held.Has(i) {
			least = min(least, s.last[i].Through)
			most = max(most, s.last[i].Through)
		}
	}
	return least, most
}

// Start returns how far a shard had been saved when the saver was opened.
func (s *Saver) Start(shard int) eventlog.Position { return s.last[shard].Through }

// Throttled returns the streams that were throttled at Start, and since where. It may be called once.
func (s *Saver) Throttled() (map[stream.ID]eventlog.Position, error) {
	since := map[stream.ID]eventlog.Position{}
	for i := range s.last {
		segment := &s.last[i]
		err := segment.each(func(stream.ID) bool { return true }, func(id stream.ID, hits Hits) {
			if n := len(hits.List); n > 0 && hits.List[n-1].Kind == Throttled && hits.last() == segment.Through {
				since[id] = hits.List[n-1].Since()
			}
		})
		if err != nil {
			return nil, err
		}
		segment.parts = nil
	}
	return since, nil
}

// Save writes a segment to every shard, even an empty one, so that each records its progress.
//
// It fails with eventlog.ErrFenced if another matcher has written meanwhile. That one may have throttled other streams,
// so the caller must start again from the journals.
func (s *Saver) Save(ctx context.Context, g *Generation) error {
	var runs [stream.Shards][]run
	for _, r := range g.runs {
		runs[r.mailbox.Shard] = append(runs[r.mailbox.Shard], r)
	}
	return s.held.Each(func(i int) error {
		if g.Through <= s.reached[i] {
			return nil // it was saved before a crash
		}
		data := startSegment(Span{Through: g.Through})
		for _, r := range runs[i] {
			data = appendPart(data, r.mailbox.ID, r.hits.withReferences())
		}
		if _, err := s.writers[i].Append(ctx, data); err != nil {
			return fmt.Errorf("saving matches: %w", err)
		}
		s.reached[i] = g.Through
		return nil
	})
}
