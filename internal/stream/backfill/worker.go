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

// Run works until ctx ends.
func (w *Worker) Run(ctx context.Context) {
	setbacks := map[eventlog.Position]setback{}
	for failures := 0; ctx.Err() == nil; {
		next, err := w.round(ctx, setbacks)
		if err == nil {
			failures = 0
		} else if ctx.Err() == nil {
			w.Logger.Warn("cannot read the backfills; trying again", "error", err)
			failures++
			next = time.After(backoff.After(failures))
		}
		select {
		case <-next:
		case <-w.Catalog.BackfillStarted():
		case <-ctx.Done():
		}
	}
}

// round gives a turn to each stream that has a backfill. It returns when the next round is due, or nil if none is.
func (w *Worker) round(ctx context.Context, setbacks map[eventlog.Position]setback) (<-chan time.Time, error) {
	if err := w.Stage.SyncAll(ctx); err != nil {
		return nil, err
	}
	current, err := w.Catalog.CurrentBackfills(ctx)
	if err != nil || len(current) == 0 {
		clear(setbacks)
		return nil, err
	}
	wait := backoff.Longest
	for _, b := range current {
		s := setbacks[b.ID]
		if time.Until(s.retryAt) <= 0 {
			s = w.try(ctx, b, s)
		}
		setbacks[b.ID] = s
		if s.failures == 0 {
			delete(setbacks, b.ID)
		}
		wait = min(wait, time.Until(s.retryAt))
	}
	return time.After(wait), nil
}

// try takes one turn, and then rests for as long, so that backfills use at most half of one core.
func (w *Worker) try(ctx context.Context, b stream.Backfill, before setback) setback {
	began := time.Now()
	t := &turn{Worker: w, backfill: b}
	err := t.run(ctx)
	if retry.Pause(ctx, time.Since(began)) != nil || err == nil {
		return setback{}
	}
	reason := "internal"
	if refusal, ok := errors.AsType[*fault.Error](err); ok {
		reason = refusal.Code
	} else {
		w.Logger.Error("a backfill has failed; trying again", "stream_id", uint64(b.Stream), "error", err)
	}
	if reason != t.backfill.Paused {
		_ = t.write(ctx, t.backfill.Through, reason) // only the stream's state needs it, and the next turn tries again
	}
	failures := before.failures + 1
	return setback{failures, time.Now().Add(backoff.After(failures))}
}
