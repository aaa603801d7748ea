// Package projection applies the event log to the SQL tables, in transactions that each record how far they got.
package projection

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/base/notify"
	"github.com/millrace/millrace/internal/base/retry"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/sqldb"
)

const (
	// One transaction takes frames up to these sizes.
	commitEvents = 20_000
	commitBytes  = 16 << 20
	// A transaction is left to fill, unless someone is waiting for it. The fuller it is, the fewer pages each post costs.
	linger, watchedLinger = 250 * time.Millisecond, 50 * time.Millisecond
	// After a transaction of crowdFrames, the next waits crowdLinger even if hurried: with many writers
	// waiting, commits would otherwise run back to back and take the CPU from their requests.
	crowdFrames, crowdLinger = 4, 10 * time.Millisecond

	syncTimeout = 30 * time.Second
)

// Projection keeps a capability's tables in step with the log.
type Projection interface {
	// Apply writes what frames imply. If the transaction fails, it gets them again.
	Apply(ctx context.Context, tx sqldb.Tx, frames []*eventlog.Frame) error
}

// Stage applies the log to the database. Each transaction also records the
// position that it covers, so every event is applied exactly once.
type Stage struct {
	db     *sqldb.DB
	log    *eventlog.Log
	stage  *eventlog.Stage
	stored eventlog.Checkpoint
	// unsure is where the last transaction ended, if that failed in a way that leaves open whether it committed.
	unsure    *eventlog.Checkpoint
	logger    *slog.Logger
	hurry     notify.Notifier
	committed []func(context.Context, eventlog.Checkpoint)
	// Watched, if set before Run, says whether anyone is likely to be polling for what the next transaction brings.
	Watched func(context.Context) bool
}

// NewStage returns the stage for a database that is at stored.
func NewStage(db *sqldb.DB, log *eventlog.Log, stored eventlog.Checkpoint, logger *slog.Logger) *Stage {
	return newStage(db, log, log.NewStage("store", stored.Position), stored, logger)
}

func newStage(
	db *sqldb.DB, log *eventlog.Log, stage *eventlog.Stage, stored eventlog.Checkpoint, logger *slog.Logger,
) *Stage {
	return &Stage{db: db, log: log, stage: stage, stored: stored, logger: logger, hurry: notify.NewNotifier()}
}

// Position returns the position up to which the tables are complete.
func (s *Stage) Position() eventlog.Position { return s.stage.Position() }

// OnCommit has a function called after each transaction, before anyone who waits for that goes on. It may not be
// called once Run has been.
func (s *Stage) OnCommit(committed func(context.Context, eventlog.Checkpoint)) {
	s.committed = append(s.committed, committed)
}

// Stored returns the checkpoint that the tables are at. It may not be called once Run has been.
func (s *Stage) Stored() eventlog.Checkpoint { return s.stored }

// Sync returns once everything up to p can be read from the tables.
func (s *Stage) Sync(ctx context.Context, p eventlog.Position) error {
	ctx, cancel := context.WithTimeout(ctx, syncTimeout)
	defer cancel()
	for at := s.Position(); at < p; at = s.Position() {
		s.Hurry()
		if s.stage.Wait(ctx, at+1) != nil {
			return fault.New(fault.Unavailable, "store_behind",
				"The store is too far behind to answer. Try again; any write so far is durable, and a repeat is safe.")
		}
	}
	return nil
}

// SyncAll is Sync for everything acknowledged so far.
func (s *Stage) SyncAll(ctx context.Context) error { return s.Sync(ctx, s.log.Head()) }

// SyncStored is Sync for all that is in the tables already. Caches and queues follow a moment after them,
// so whoever finds a write there that is being sent again must wait for that before acknowledging it.
func (s *Stage) SyncStored(ctx context.Context) error {
	stored, err := s.db.Checkpoint(ctx)
	if err != nil {
		return err
	}
	return s.Sync(ctx, stored.Position)
}

// CatchUp applies the log up to its head, and ties the database to its epoch.
func (s *Stage) CatchUp(ctx context.Context, projections ...Projection) error {
	for head := s.log.Head(); s.Position() < head || s.stored.Epoch != s.log.Epoch(); {
		if _, err := s.step(ctx, projections); err != nil {
			return err
		}
	}
	return nil
}

// Run follows the log until ctx ends. It outlasts a database that fails for a while; intake then backs off.
func (s *Stage) Run(ctx context.Context, projections ...Projection) error {
	var last load
	for ctx.Err() == nil && s.stage.WaitForWork(ctx) {
		if !last.full {
			s.letFill(ctx, last)
		}
		var err error
		if last, err = s.step(ctx, projections); errors.Is(err, errFenced) {
			return err
		} else if err != nil && ctx.Err() == nil {
			s.logger.Error("cannot write to the database; trying again", "error", err)
			_ = retry.Pause(ctx, time.Second)
		}
	}
	return nil
}

// load is what a transaction took. It is full if more was waiting than it could take.
type load struct {
	frames int
	full   bool
	ended  time.Time
}

func (s *Stage) letFill(ctx context.Context, last load) {
	wait := linger
	if s.Watched != nil && s.Watched(ctx) {
		wait = watchedLinger
	}
	select {
	case <-s.hurry:
	case <-time.After(wait):
	case <-ctx.Done():
	}
	if last.frames >= crowdFrames {
		_ = retry.Pause(ctx, crowdLinger-time.Since(last.ended))
	}
}

var errFenced = errors.New("another process is writing the log to this database")

// step commits one transaction.
func (s *Stage) step(ctx context.Context, projections []Projection) (taken load, err error) {
	if s.unsure != nil {
		if err := s.makeSure(ctx); err != nil {
			return load{}, err
		}
	}
	next := eventlog.Checkpoint{Epoch: s.log.Epoch(), Position: s.Position(), Key: s.stored.Key}
	var frames []*eventlog.Frame
	for events, size := 0, 0; next.Position < s.log.Head() && !taken.full; {
		f, err := s.log.After(ctx, next.Position)
		if err != nil {
			return load{}, err
		}
		frames = append(frames, f)
		events = events + f.Len()
		size = size + f.Size()
		next.Position, next.Key, taken.full = f.End(), f.LastKey(), events >= commitEvents || size >= commitBytes
	}
	err = s.db.Transact(ctx, func(tx sqldb.Tx) error {
		result, err := tx.ExecContext(ctx,
			`UPDATE log_checkpoint SET epoch = $1, log_position = $2, last_key = $3 WHERE log_position = $4`,
			next.Epoch, int64(next.Position), int64(next.Key), int64(s.stored.Position))
		if err != nil {
			return err
		}
		if changed, err := result.RowsAffected(); err != nil || changed == 0 {
			return errors.Join(errFenced, err)
		}
		for _, p := range projections {
			if err := p.Apply(ctx, tx, frames); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		s.unsure = &next
		return load{}, fmt.Errorf("storing the log: %w", err)
	}
	s.finish(ctx, next)
	taken.frames, taken.ended = len(frames), time.Now()
	return taken, nil
}

func (s *Stage) makeSure(ctx context.Context) error {
	var at eventlog.Position
	err := s.db.Maintain(ctx, func(tx sqldb.Tx) error {
		return tx.QueryRowContext(ctx, `SELECT log_position FROM log_checkpoint`).Scan(&at)
	})
	if err == nil {
		err = s.db.AwaitCommits(ctx)
	}
	if err != nil {
		return fmt.Errorf("reading the database's checkpoint: %w", err)
	}
	if at == s.unsure.Position && at != s.stored.Position {
		s.finish(ctx, *s.unsure)
	}
	s.unsure = nil
	return nil
}

func (s *Stage) finish(ctx context.Context, next eventlog.Checkpoint) {
	s.stored = next
	for _, committed := range s.committed {
		committed(ctx, next)
	}
	s.stage.Advance(next.Position)
}
