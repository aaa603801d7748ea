package stream

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/millrace/millrace/internal/eventlog"
)

// saver keeps hits in one journal for each shard of streams.
type saver struct {
	journals [shards]*eventlog.Journal
	// reached is the position that each journal's last segment reaches.
	reached [shards]eventlog.Position
}

// openSaver also returns the position up to which every shard is saved.
func openSaver(ctx context.Context, js eventlog.Streams, log *eventlog.Log, lane string, logger *slog.Logger) (*saver, eventlog.Position, error) {
	s, all := new(saver), log.Head()
	for i := range s.journals {
		// The epoch in the name keeps the hits of a lost log from being taken for this one's.
		journal, err := eventlog.OpenJournal(ctx, js, fmt.Sprintf("matches.%s.%s.%02d", log.Epoch(), lane, i), 0, logger)
		if err != nil {
			return nil, 0, err
		}
		last, err := journal.Last(ctx)
		if err == nil {
			s.reached[i], err = reachOf(last)
		}
		if err != nil && !errors.Is(err, eventlog.ErrEnd) {
			return nil, 0, err
		}
		if s.reached[i] > log.Head() {
			return nil, 0, errors.New("the log ends before what has already been matched. Move the log away to carry on from the database alone")
		}
		s.journals[i], all = journal, min(all, s.reached[i])
	}
	return s, max(all, log.Floor()), nil
}

// save writes a segment to every shard, even an empty one, so that each records its progress.
func (s *saver) save(ctx context.Context, g *generation) error {
	var parts [shards][]part
	for _, p := range g.parts {
		parts[p.mailbox.shard] = append(parts[p.mailbox.shard], p)
	}
	for i, journal := range s.journals {
		if g.through <= s.reached[i] {
			continue // saved before a crash
		}
		if _, err := journal.Append(ctx, encodeSegment(g.through, parts[i])); err != nil {
			return fmt.Errorf("saving matches: %w", err)
		}
		s.reached[i] = g.through
	}
	return nil
}

// firstPast returns a shard's first segment that reaches past p.
func (s *saver) firstPast(ctx context.Context, shard int, p eventlog.Position) (eventlog.Entry, error) {
	return s.journals[shard].Search(ctx, func(entry eventlog.Entry) (bool, error) {
		through, err := reachOf(entry)
		return through > p, err
	})
}

// purge removes the segments that point only at or before floor, but for the last, which records the shard's progress.
func (s *saver) purge(ctx context.Context, floor eventlog.Position) error {
	for i, journal := range s.journals {
		kept, err := s.firstPast(ctx, i, floor)
		if errors.Is(err, eventlog.ErrEnd) {
			kept, err = journal.Last(ctx)
		}
		if err == nil {
			err = journal.Purge(ctx, kept.First-1)
		}
		if err != nil && !errors.Is(err, eventlog.ErrEnd) {
			return err
		}
	}
	return nil
}

func (s *saver) size(ctx context.Context) (bytes uint64, err error) {
	for _, journal := range s.journals {
		extent, err := journal.Extent(ctx)
		if err != nil {
			return 0, err
		}
		bytes += extent.Bytes
	}
	return bytes, nil
}
