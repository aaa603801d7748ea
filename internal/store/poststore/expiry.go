package poststore

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/millrace/millrace/internal/base/pack"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/segment"
)

const (
	expiryVersion = 1
	// expiryStep is about the most posts that one event removes, which bounds its transaction.
	expiryStep = 20_000
)

// dueBy returns how many stored posts expire in each second up to a time. It may leave out later seconds once it has
// found more than most posts in earlier ones.
func (s *Partition) dueBy(ctx context.Context, snapshot *segment.Snapshot, unixMilli int64, most int) (map[int64]int, error) {
	due := map[int64]int{}
	last := appendTimeTerm(nil, expiresAt, unixMilli/1000)
	err := s.expiries.UpTo(ctx, snapshot, last, most, func(term []byte, posts int) { due[timeOfTerm(term)] += posts })
	return due, err
}

// Expire removes posts whose time in the store is up, and reports whether there are more. It leaves no
// tombstones and tells no stream: they were not deleted. It goes through the log, so that caches hear of it.
func (s *Partition) Expire(ctx context.Context, sequencer *eventlog.Sequencer, now time.Time) (more bool, err error) {
	var due map[int64]int
	err = s.index.Read(ctx, func(snapshot *segment.Snapshot) (err error) {
		due, err = s.dueBy(ctx, snapshot, now.UnixMilli(), expiryStep)
		return err
	})
	if err != nil || len(due) == 0 {
		return false, err
	}
	until, more := segment.EarliestDue(due, expiryStep)
	body := pack.AppendUint([]byte{expiryVersion}, uint64(until*1000))
	position, _, err := sequencer.Write(ctx, &eventlog.Event{Kind: PostsExpired, Body: body})
	if err != nil {
		return false, err
	}
	return more, s.ownStage().Sync(ctx, position)
}

// expire removes every post that is due by the time in an event.
func (w *writer) expire(ctx context.Context, e *eventlog.Event) error {
	body := pack.NewVersionedReader(e.Body, expiryVersion)
	until := int64(body.Uint())
	if body.Err() != nil {
		return fmt.Errorf("reading an expiry: %w", body.Err())
	}
	for _, r := range w.added {
		if r.ownsKey() && !r.removed && r.ExpiresAt != 0 && expirySecond(r.ExpiresAt) <= until/1000 {
			if err := w.removeRecord(ctx, r); err != nil {
				return err
			}
		}
	}
	due, err := w.store.dueBy(ctx, w.index.Snapshot, until, math.MaxInt)
	if err != nil {
		return err
	}
	for second := range due {
		hits, err := w.hits(ctx, appendTimeTerm(nil, expiresAt, second))
		if err != nil {
			return err
		}
		if err := w.removeAll(ctx, hits); err != nil {
			return err
		}
	}
	return nil
}

func (w *writer) removeAll(ctx context.Context, hits []segment.Hit) error {
	for some := range slices.Chunk(hits, readStep) {
		records, err := readRecords(ctx, w.index.Snapshot, some)
		if err != nil {
			return err
		}
		for i := range records {
			if err := w.removeRecord(ctx, &records[i]); err != nil {
				return err
			}
		}
	}
	return nil
}
