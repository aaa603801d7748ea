// Package backfill delivers the stored past matches of new rules.
//
// A worker searches the store, oldest first, and writes what it finds to the log again, addressed to one stream. The
// matcher treats those events as it does new posts, so limits, feeds, replays and webhooks need nothing of their own.
//
// Each batch of posts goes into one frame with the backfill's progress, which the catalog stores. So after a crash the
// worker carries on exactly where the log ends. The sequencer takes each step of a backfill once, which stops a worker
// that has been replaced, and a write that was thought to have failed.
package backfill

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/millrace/millrace/internal/auth"
	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/base/pace"
	"github.com/millrace/millrace/internal/base/retry"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/feeds"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/store/projection"
	"github.com/millrace/millrace/internal/stream"
	"github.com/millrace/millrace/internal/stream/catalog"
)

var backoff = retry.Backoff{First: 100 * time.Millisecond, Longest: 30 * time.Second}

// Worker runs the backfills of all streams, in turns. It must run in the process that applies the log to the catalog.
type Worker struct {
	Catalog *catalog.Catalog
	// Stage is that of the catalog and the posts together.
	Stage     *projection.Stage
	Posts     *poststore.Store
	Feeds     *feeds.Store
	Keys      *auth.Keyring
	Sequencer *eventlog.Sequencer
	Logger    *slog.Logger
}

// setback is a backfill's run of failed turns.
type setback struct {
	failures int
	retryAt  time.Time
}

// outcome is how a backfill's turn has ended.
type outcome struct {
	backfill eventlog.Position
	setback
}

// schedule starts the turns. Each has a goroutine, so that one which is held up by a slow post can let others in.
type schedule struct {
	*Worker
	turns    *pace.Turns
	started  map[eventlog.Position]bool
	setbacks map[eventlog.Position]setback
	outcomes chan outcome
}

// Run works until ctx ends. Backfills use at most half of one core.
func (w *Worker) Run(ctx context.Context) {
	s := &schedule{
		Worker:   w,
		turns:    pace.NewTurns(1, longestTurn),
		started:  map[eventlog.Position]bool{},
		setbacks: map[eventlog.Position]setback{},
		outcomes: make(chan outcome),
	}
	for failures := 0; ctx.Err() == nil; {
		next, err := s.startDue(ctx)
		if err == nil {
			failures = 0
		} else if ctx.Err() == nil {
			w.Logger.Warn("cannot read the backfills; trying again", "error", err)
			failures++
			next = time.After(backoff.After(failures))
		}
		select {
		case ended := <-s.outcomes:
			s.note(ended)
			s.awaitOthers()
		case <-next:
		case <-w.Catalog.BackfillStarted():
		case <-ctx.Done():
		}
	}
	for len(s.started) > 0 {
		s.note(<-s.outcomes)
	}
}

// startDue has each stream that has a backfill wait for a turn. It returns when to look again, or nil if none has one.
func (s *schedule) startDue(ctx context.Context) (<-chan time.Time, error) {
	if err := s.Stage.SyncAll(ctx); err != nil {
		return nil, err
	}
	current, err := s.Catalog.CurrentBackfills(ctx)
	if err != nil || len(current) == 0 {
		clear(s.setbacks)
		return nil, err
	}
	wait := backoff.Longest
	for _, b := range current {
		before := s.setbacks[b.ID]
		if rest := time.Until(before.retryAt); rest > 0 {
			wait = min(wait, rest)
		} else if !s.started[b.ID] {
			s.started[b.ID] = true
			go func() { s.outcomes <- outcome{b.ID, s.try(ctx, b, before)} }()
		}
	}
	return time.After(wait), nil
}

// awaitOthers gives the other turns a moment to end, so that many short ones do not each cause a reading of all backfills.
func (s *schedule) awaitOthers() {
	for moment := time.After(turnTime); len(s.started) > 0; {
		select {
		case ended := <-s.outcomes:
			s.note(ended)
		case <-moment:
			return
		}
	}
}

func (s *schedule) note(ended outcome) {
	delete(s.started, ended.backfill)
	delete(s.setbacks, ended.backfill)
	if ended.failures > 0 {
		s.setbacks[ended.backfill] = ended.setback
	}
}

// try takes one turn.
func (s *schedule) try(ctx context.Context, b stream.Backfill, before setback) setback {
	t := &turn{Worker: s.Worker, backfill: b}
	var err error
	if s.turns.Take(ctx, func(yield func() bool) { err = t.run(ctx, yield) }) != nil || err == nil {
		return setback{}
	}
	reason := "internal"
	if refusal, ok := errors.AsType[*fault.Error](err); ok {
		reason = refusal.Code
	} else {
		s.Logger.Error("a backfill has failed; trying again", "stream_id", uint64(b.Stream), "error", err)
	}
	if reason != t.backfill.Paused {
		_ = t.write(ctx, t.backfill.Through, reason) // only the stream's state needs it, and the next turn tries again
	}
	failures := before.failures + 1
	return setback{failures, time.Now().Add(backoff.After(failures))}
}
