package projection

import (
	"context"
	"log/slog"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// Uncached is a [Projection] whose tables nobody caches, given as its Apply.
type Uncached func(ctx context.Context, tx sqldb.Tx, frames []*eventlog.Frame) error

// Apply implements [Projection].
func (apply Uncached) Apply(ctx context.Context, tx sqldb.Tx, frames []*eventlog.Frame) (Invalidations, error) {
	return nil, apply(ctx, tx, frames)
}

// NewStage returns a stage that is run by its own Run, for the tests of one projection.
func NewStage(db *sqldb.DB, log *eventlog.Log, stored eventlog.Checkpoint, _ *slog.Logger) *Stage {
	return NewTracker(db, log, stored.Position).Stage()
}

// Run applies the log to one projection until ctx ends.
func (s *Stage) Run(ctx context.Context, p interface {
	Apply(ctx context.Context, tx sqldb.Tx, frames []*eventlog.Frame) error
}) error {
	specs := []Spec{{Name: "only", Projection: Uncached(p.Apply), Required: true}}
	runner, err := OpenRunner(ctx, s.tracker.db, s.tracker.log, specs, slog.New(slog.DiscardHandler))
	if err != nil {
		return err
	}
	return runner.Run(ctx, advancer{s.tracker}, s.tracker.Awaited())
}

type advancer struct{ *Tracker }

func (a advancer) Committed(_ context.Context, c *Commit) { a.Advance(c.Progress) }
func (advancer) Watched(context.Context) bool             { return false }
