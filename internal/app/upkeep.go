package app

import (
	"context"
	"time"

	"github.com/millrace/millrace/internal/eventlog"
)

func (e *engine) checkDisk() {
	e.Sequencer.CheckDisk(e.config.FreeSpace, e.config.DiskReserve, e.Logger)
}

func (e *engine) guardDisk(ctx context.Context) {
	for eventlog.Pause(ctx, e.config.Upkeep) == nil {
		e.checkDisk()
	}
}

// retain keeps the log within its age and size. A round that fails is only late.
func (e *engine) retain(ctx context.Context) {
	// Erasing by age costs the most at its edge, so it is done seldom.
	period := min(e.config.Retention/10, 10*time.Minute)
	var expired time.Time
	var purged eventlog.Position
	round := func() error {
		if now := e.Now(); now.Sub(expired).Abs() >= period {
			if err := e.Sequencer.Expire(ctx, e.config.Retention); err != nil {
				return err
			}
			if err := e.Matcher.Forget(ctx, e.store.Position()); err != nil {
				return err
			}
			expired = now
		}
		if err := e.shrink(ctx); err != nil {
			return err
		}
		if floor := e.Log.Floor(); floor != purged {
			if err := e.Matcher.Purge(ctx); err != nil {
				return err
			}
			purged = floor
		}
		return nil
	}
	for eventlog.Pause(ctx, e.config.Upkeep) == nil {
		if err := round(); err != nil && ctx.Err() == nil {
			e.Logger.Error("cannot apply retention; trying again", "error", err)
		}
	}
}

// shrink cuts the log, and with it the matches that point into it, to a little under the cap.
func (e *engine) shrink(ctx context.Context) error {
	posts, err := e.Log.Size(ctx)
	if err != nil {
		return err
	}
	matches, err := e.Matcher.Size(ctx)
	if err != nil || posts+matches <= e.config.RetentionBytes {
		return err
	}
	return e.Log.Shrink(ctx, uint64(0.95*float64(e.config.RetentionBytes)*float64(posts)/float64(posts+matches)))
}
