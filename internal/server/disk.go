package server

import (
	"context"
	"errors"
	"time"

	"github.com/millrace/millrace/internal/base/retry"
	"github.com/millrace/millrace/internal/eventlog"
)

// Measuring the log and its matches takes a request for each of over 30 journals, which would be most of an idle
// server's work. So it is left out for as many rounds as they need to reach the cap.
const mostGrowthInRound, mostRoomyRounds = 256 << 20, 30

func (e *Engine) checkDisk() {
	e.Sequencer.CheckDisk(e.config.FreeSpace, e.config.DiskReserve, e.Logger)
}

func (e *Engine) guardDisk(ctx context.Context) {
	for retry.Pause(ctx, e.config.Upkeep) == nil {
		e.checkDisk()
	}
}

// retain keeps the log within its age and size. The next round makes up for one that fails.
func (e *Engine) retain(ctx context.Context) {
	// Expiry by age writes the block at the cut-off again, so it is done seldom.
	period := min(e.config.Retention/10, 10*time.Minute)
	var expired time.Time
	var roomyRounds uint64
	for retry.Pause(ctx, e.config.Upkeep) == nil {
		if !e.Backups.Retention.TryAcquire(1) {
			continue
		}
		// No step depends on another: on a full disk Expire cannot write its tick, and the rest must still run.
		var err error
		if now := e.Now(); now.Sub(expired).Abs() >= period && !e.Webhooks.Resuming(ctx) {
			done, expireErr := e.Sequencer.Expire(ctx, e.config.Retention)
			err = errors.Join(expireErr, e.Matcher.Forget(ctx, e.catalogStage.Position()))
			if done && err == nil {
				expired = now
			}
		}
		if roomyRounds > 0 {
			roomyRounds--
		} else {
			room, shrinkErr := e.shrink(ctx)
			err = errors.Join(err, shrinkErr)
			roomyRounds = min(room/mostGrowthInRound, mostRoomyRounds)
		}
		err = errors.Join(err, e.Matcher.Purge(ctx))
		if err != nil && ctx.Err() == nil {
			e.Logger.Error("cannot apply retention; trying again", "error", err)
		}
		e.Backups.Retention.Release(1)
	}
}

// shrink cuts the log, and with it the matches that point into it, to a little under the cap. If they are under it
// already, it returns by how much.
func (e *Engine) shrink(ctx context.Context) (room uint64, err error) {
	posts, err := e.Log.Size(ctx)
	if err != nil {
		return 0, err
	}
	matches, err := e.Matcher.Size(ctx)
	if err != nil {
		return 0, err
	}
	if posts+matches <= e.config.RetentionBytes {
		return e.config.RetentionBytes - posts - matches, nil
	}
	logFraction := float64(posts) / float64(posts+matches)
	return 0, e.Log.Shrink(ctx, uint64(0.95*float64(e.config.RetentionBytes)*logFraction))
}

// checkRoom refuses a write while the disk is low. It is for the features that write to SQL, and not through the log.
func (e *Engine) checkRoom() error {
	if e.Sequencer.DiskSpace() != eventlog.DiskFine {
		return eventlog.NoSpace()
	}
	return nil
}
