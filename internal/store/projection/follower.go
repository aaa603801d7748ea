package projection

import (
	"log/slog"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// In a cluster each node has a Stage that is never run, and is told how far the one that does run has got.

// NewRunner returns the stage that runs, on the node that holds the duty.
func NewRunner(db *sqldb.DB, log *eventlog.Log, stored eventlog.Checkpoint, logger *slog.Logger) *Stage {
	return newStage(db, log, log.NewUntrackedStage(max(stored.Position, log.Floor())), stored, logger)
}

// Advance records that the runner has reached p.
func (s *Stage) Advance(p eventlog.Position) { s.stage.Advance(p) }

// Awaited has a value whenever someone is waiting in Sync, for passing on to the runner's Hurry.
func (s *Stage) Awaited() <-chan struct{} { return s.hurry }

// Hurry ends the wait for a transaction to fill.
func (s *Stage) Hurry() { s.hurry.Notify() }
