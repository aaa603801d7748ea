package server

import (
	"context"

	"github.com/millrace/millrace/internal/eventlog"
)

// A process that takes over the log, at a start or as the new pipeline, finds events there that the store has yet to
// apply. As a rule they are posts and their tombstones. Reads and writes allow for those at any time, so it serves at
// once and stores them meanwhile.

// storeFirst returns the position that the store must reach before anything is served or written.
//
// Other changes, such as a block, are acknowledged only once they are stored. One that is not stored may still have been
// acknowledged, if the database is being rebuilt or was put back from a copy.
func (e *Engine) storeFirst(ctx context.Context, stored eventlog.Position) (until eventlog.Position, err error) {
	head := e.Log.Head()
	if e.config.Rebuild {
		return head, nil
	}
	events := 0
	for at := stored; at < head; {
		f, err := e.Log.After(ctx, at)
		if err != nil {
			return 0, err
		}
		at = f.End()
		// The dedup window must cover all that is not stored, with room for what comes meanwhile.
		events += f.Len()
		if events > e.config.DedupWindow/2 {
			return head, nil
		}
		for p := f.First(); p <= f.End(); p++ {
			if !e.Log.MayLag(f.Kind(p)) {
				until = at
			}
		}
	}
	return until, nil
}

// loadWindow tells a sequencer that is not running of the latest posts, stored or not. Every partition must have reached
// the position.
func (e *Engine) loadWindow(ctx context.Context, sequencer *eventlog.Sequencer, stored eventlog.Position) error {
	fingerprints, err := e.Posts.RecentFingerprints(ctx)
	if err != nil {
		return err
	}
	return sequencer.LoadWindow(ctx, fingerprints, stored)
}
