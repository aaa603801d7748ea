package matches

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"sync/atomic"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/stream"
)

// Journals keep one lane's hits, with one journal for each shard of streams.
type Journals [stream.Shards]*eventlog.Journal

func (j *Journals) open(
	ctx context.Context, js eventlog.Streams, log *eventlog.Log, lane string, logger *slog.Logger,
) error {
	return stream.AllShards.Each(func(i int) (err error) {
		// The epoch in the name keeps the hits of a lost log from being taken for this one's.
		j[i], err = eventlog.OpenJournal(ctx, js, fmt.Sprintf("matches.%s.%s.%02d", log.Epoch(), lane, i), 0, logger)
		return err
	})
}

// FirstPast returns a shard's first segment that reaches past p.
func (j *Journals) FirstPast(ctx context.Context, shard int, p eventlog.Position) (eventlog.Entry, error) {
	return j[shard].Search(ctx, func(entry eventlog.Entry) (bool, error) {
		through, err := reachOf(entry)
		return through > p, err
	})
}

// purge removes the segments that point only at or before floor, but for the last, which records the shard's progress.
func (j *Journals) purge(ctx context.Context, floor eventlog.Position) error {
	return stream.AllShards.Each(func(i int) error {
		kept, err := j.FirstPast(ctx, i, floor)
		if errors.Is(err, eventlog.ErrEnd) {
			kept, err = j[i].Last(ctx)
		}
		if errors.Is(err, eventlog.ErrEnd) {
			return nil
		} else if err != nil {
			return err
		}
		return j[i].Purge(ctx, kept.First-1)
	})
}

func (j *Journals) size(ctx context.Context) (uint64, error) {
	var bytes atomic.Uint64
	err := stream.AllShards.Each(func(i int) error {
		extent, err := j[i].Extent(ctx)
		bytes.Add(extent.Bytes)
		return err
	})
	return bytes.Load(), err
}

// Saver appends to the journals of some shards.
type Saver struct {
	held    stream.ShardSet
	writers Journals
	// reached is the position that each journal's last segment reaches.
	reached [stream.Shards]eventlog.Position
}

func (j *Journals) OpenSaver(ctx context.Context, held stream.ShardSet) (*Saver, error) {
	s := &Saver{held: held, writers: *j}
	return s, held.Each(func(i int) error { return s.reopen(ctx, i) })
}

func (s *Saver) reopen(ctx context.Context, i int) (err error) {
	if s.writers[i], err = s.writers[i].Reopened(ctx); err != nil {
		return err
	}
	last, err := s.writers[i].Last(ctx)
	if errors.Is(err, eventlog.ErrEnd) {
		return nil
	} else if err == nil {
		s.reached[i], err = reachOf(last)
	}
	return err
}

// Reach returns how far the shards that are saved least and most have got.
func (s *Saver) Reach() (least, most eventlog.Position) {
	least = math.MaxUint64
	for i, reached := range s.reached {
		if s.held.Has(i) {
			least = min(least, reached)
			most = max(most, reached)
		}
	}
	return least, most
}

// Save writes a segment to every shard, even an empty one, so that each records its progress.
func (s *Saver) Save(ctx context.Context, g *Generation) error {
	var parts [stream.Shards][]Part
	for _, p := range g.parts {
		parts[p.mailbox.Shard] = append(parts[p.mailbox.Shard], p)
	}
	return s.held.Each(func(i int) error {
		// A shard may be further already: from before a crash, or by a matcher that has yet to hear that it has lost it.
		// That one makes the same hits, so it is enough that each segment reaches past the one before.
		for g.Through > s.reached[i] {
			_, err := s.writers[i].Append(ctx, encodeSegment(g.Through, parts[i]))
			if err == nil {
				s.reached[i] = g.Through
			} else if errors.Is(err, eventlog.ErrFenced) {
				err = s.reopen(ctx, i)
			}
			if err != nil {
				return fmt.Errorf("saving matches: %w", err)
			}
		}
		return nil
	})
}
