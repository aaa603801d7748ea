package projection

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/millrace/millrace/internal/base/retry"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/sqldb"
)

const (
	// A transaction is left to fill (group commit), unless someone is waiting for it. The fuller it is, the fewer pages
	// each post costs.
	linger, watchedLinger = 250 * time.Millisecond, 50 * time.Millisecond
	// After a transaction of busyFrames, the next waits busyLinger even if hurried: with many writers
	// waiting, commits would otherwise run back to back and take the CPU from their requests.
	busyFrames, busyLinger = 4, 10 * time.Millisecond

	// After a transaction of busyEvents, one of several partitions lingers that many times as long. Its segments are then
	// as large as a single one's would be, so the costs of transactions and merges divide among them too.
	busyEvents = 200

	// databasePause follows a failure of the shared transaction.
	databasePause = time.Second
)

// Observer follows a runner. Its methods are called from the runner's goroutine.
type Observer interface {
	// Committing comes last in each shared transaction, which fails if it does. c has no Progress yet.
	Committing(ctx context.Context, tx sqldb.Tx, c *Commit) error
	// Committed follows each transaction. It must end by passing the progress on to every [Tracker].
	Committed(ctx context.Context, c *Commit)
	// Watched reports whether anyone is likely to be polling for what the next transaction brings.
	Watched(ctx context.Context) bool
}

// Runner applies the log to one partition. Each transaction also records the positions that it covers, so every event
// is applied exactly once. It is for one goroutine.
type Runner struct {
	db     *sqldb.DB
	log    *eventlog.Log
	specs  []Spec
	logger *slog.Logger

	stored checkpoints
	// inDoubt is the last transaction, if its commit failed in a way that leaves open whether it took effect.
	inDoubt *transaction
	retries map[string]retryState
	// savesInvalidations has each transaction keep its own in the database.
	savesInvalidations bool
}

// OpenRunner records the projections that are new to the database, and returns their runner.
func OpenRunner(ctx context.Context, db *sqldb.DB, log *eventlog.Log, specs []Spec, logger *slog.Logger) (*Runner, error) {
	r := &Runner{db: db, log: log, logger: logger, retries: map[string]retryState{}}
	r.specs = slices.DeleteFunc(slices.Clone(specs), func(s Spec) bool { return !s.runsIn(db.Partition()) })
	var err error
	if r.stored, err = readCheckpoints(ctx, db); err != nil {
		return nil, err
	}
	declared := r.stored.declare(specs)
	if declared.equal(r.stored) {
		return r, nil
	}
	err = db.Transact(ctx, func(tx sqldb.Tx) error {
		if err := declared.advance(ctx, tx, r.stored); err != nil {
			return err
		}
		return declared.saveNamed(ctx, tx, r.stored)
	})
	if err != nil {
		return nil, fmt.Errorf("recording new projections: %w", err)
	}
	r.stored = declared
	return r, nil
}

// SaveInvalidations makes each transaction's invalidations part of it, for [LastReport]. It is for a runner whose
// process may die while others keep their caches.
func (r *Runner) SaveInvalidations() { r.savesInvalidations = true }

// Checkpoint returns the shared checkpoint.
func (r *Runner) Checkpoint() eventlog.Checkpoint { return r.stored.shared }

// Progress returns how far the tables have got.
func (r *Runner) Progress() Progress { return r.stored.progress(r.log.Floor()) }

// position is that of the shared checkpoint, or the start of a new log.
func (r *Runner) position() eventlog.Position { return max(r.stored.shared.Position, r.log.Floor()) }

func (r *Runner) behindLog() bool {
	return r.position() < r.log.Head() || r.stored.shared.Epoch != r.log.Epoch()
}

// CatchUp applies the log up to a position at least. It also records the log's epoch in a database that is new, or
// whose log is, so it must come before the log is written.
func (r *Runner) CatchUp(ctx context.Context, observer Observer, until eventlog.Position) error {
	for r.position() < until || r.stored.shared.Epoch != r.log.Epoch() {
		if _, err := r.stepShared(ctx, observer); err != nil {
			return err
		}
	}
	return nil
}

// Run follows the log until ctx ends, or until another runner has taken the database. It outlasts a database that
// fails for a while; intake then backs off. A value on hurry ends the wait for a transaction to fill.
func (r *Runner) Run(ctx context.Context, observer Observer, hurry <-chan struct{}) error {
	// What was waiting at the start has no reason to linger.
	last := batch{full: r.behindLog()}
	var lastEnded time.Time
	for r.waitForWork(ctx) {
		moreApart, err := r.stepApart(ctx, observer)
		if err == nil && r.behindLog() {
			if !last.full && !moreApart {
				r.letFill(ctx, observer, hurry, last)
			}
			if !last.full && len(last.frames) >= busyFrames {
				_ = retry.Pause(ctx, busyLinger-time.Since(lastEnded))
			}
			last, err = r.stepShared(ctx, observer)
			clear(last.frames) // only their number is needed
			lastEnded = time.Now()
		}
		if errors.Is(err, errFenced) {
			return err
		}
		if err != nil && ctx.Err() == nil {
			r.logger.Error("cannot write to the database; trying again", "database", r.db.Partition()+1, "error", err)
			_ = retry.Pause(ctx, databasePause)
		}
	}
	return nil
}

// waitForWork returns false once ctx has ended.
func (r *Runner) waitForWork(ctx context.Context) bool {
	for ctx.Err() == nil {
		grown := r.log.Grown()
		if r.behindLog() {
			return true
		}
		var due <-chan time.Time
		if at, found := r.nextApart(); found {
			due = time.After(time.Until(at))
		}
		select {
		case <-grown:
		case <-due:
			return true
		case <-ctx.Done():
		}
	}
	return false
}

func (r *Runner) letFill(ctx context.Context, observer Observer, hurry <-chan struct{}, last batch) {
	wait := linger
	if observer.Watched(ctx) {
		wait = watchedLinger
	}
	if last.events >= busyEvents {
		wait = min(linger, wait*time.Duration(len(r.db.All())))
	}
	select {
	case <-hurry:
	case <-time.After(wait):
	case <-ctx.Done():
	}
}
