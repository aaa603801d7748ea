package server

import (
	"context"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/projection"
)

// loadDedupWindow tells a sequencer of the latest posts: those that the store has, and those that it has yet to apply.
// Neither the sequencer nor the runner may be running.
func (e *Engine) loadDedupWindow(ctx context.Context, sequencer *eventlog.Sequencer, runner *projection.Runner) error {
	stored, err := e.Posts.RecentFingerprints(ctx)
	if err != nil {
		return err
	}
	return sequencer.LoadWindow(ctx, stored, runner.Checkpoint().Position)
}
