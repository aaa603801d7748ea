package stream

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/internal/eventlog"
)

// journals keep one lane's hits, with one journal for each shard of streams.
type journals [shards]*eventlog.Journal

func (j *journals) open(
	ctx context.Context, js eventlog.Streams, log *eventlog.Log, lane string, logger *slog.Logger,
) error {
	return allShards.each(func(i int) (err error) {
		// The epoch in the name keeps the hits of a lost log from being taken for this one's.
		j[i], err = eventlog.OpenJournal(ctx, js, fmt.Sprintf("matches.%s.%s.%02d", log.Epoch(), lane, i), 0, logger)
		return err
	})
}

// each calls do for all the shards at once, as each waits for a disk or for an election of its own.
func (set shardSet) each(do func(shard int) error) error {
	var all errgroup.Group
	for shard := range shards {
		if set.has(shard) {
			all.Go(func() error { return do(shard) })
		}
	}
	return all.Wait()
}

// firstPast returns a shard's first segment that reaches past p.
func (j *journals) firstPast(ctx context.Context, shard int, p eventlog.Position) (eventlog.Entry, error) {
	return j[shard].Search(ctx, func(entry eventlog.Entry) (bool, error) {
		through, err := reachOf(entry)
		return through > p, err
	})
}

// purge removes the segments that point only at or before floor, but for the last, which records the shard's progress.
func (j *journals) purge(ctx context.Context, floor eventlog.Position) error {
	return allShards.each(func(i int) error {
		kept, err := j.firstPast(ctx, i, floor)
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

func (j *journals) size(ctx context.Context) (uint64, error) {
	var bytes atomic.Uint64
	err := allShards.each(func(i int) error {
		extent, err := j[i].Extent(ctx)
		bytes.Add(extent.Bytes)
		return err
	})
	return bytes.Load(), err
}

// saver appends to the journals of some shards.
type saver struct {
	held    shardSet
	writers journals
	// reached is the position that each journal's last segment reaches.
	reached [shards]eventlog.Position
}

func (j *journals) openSaver(ctx context.Context, held shardSet) (*saver, error) {
	s := &saver{held: held, writers: *j}
	return s, held.each(func(i int) error { return s.reopen(ctx, i) })
}

func (s *saver) reopen(ctx context.Context, i int) (err error) {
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

// reach returns how far the shards that are saved least and most have got.
func (s *saver) reach() (least, most eventlog.Position) {
	least = math.MaxUint64
	for i, reached := range s.reached {
		if s.held.has(i) {
			least = min(least, reached)
			most = max(most, reached)
		}
	}
	return least, most
}

// save writes a segment to every shard, even an empty one, so that each records its progress.
func (s *saver) save(ctx context.Context, g *generation) error {
	var parts [shards][]part
	for _, p := range g.parts {
		parts[p.mailbox.shard] = append(parts[p.mailbox.shard], p)
	}
	return s.held.each(func(i int) error {
		// A shard may be further already: from before a crash, or by a matcher that has yet to hear that it has lost it.
		// That one makes the same hits, so it is enough that each segment reaches past the one before.
		for g.through > s.reached[i] {
			_, err := s.writers[i].Append(ctx, encodeSegment(g.through, parts[i]))
			if err == nil {
				s.reached[i] = g.through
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
