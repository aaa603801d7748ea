package poststore

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/millrace/millrace/internal/base/notify"
	"github.com/millrace/millrace/internal/base/retry"
	"github.com/millrace/millrace/internal/eventlog"
)

// Maintenance does the store's slow work: archiving, erasure and expiry. One goroutine does
// them all, so an erasure finds every file that was begun before it.
type Maintenance struct {
	store     *Store
	sequencer *eventlog.Sequencer
	// age is how old a post must be to be archived. Zero means never.
	age    time.Duration
	now    func() time.Time
	logger *slog.Logger
	wake   notify.Notifier
	// turn is held for each round.
	turn *semaphore.Weighted
}

// NewMaintenance returns a keeper that archives posts at an age, or never if that is zero.
func NewMaintenance(store *Store, sequencer *eventlog.Sequencer, age time.Duration, now func() time.Time, logger *slog.Logger) *Maintenance {
	return &Maintenance{store, sequencer, age, now, logger, notify.NewNotifier(), semaphore.NewWeighted(1)}
}

// Hold waits for the end of a round, and keeps the next from starting, so the archive stays as it is until release.
func (k *Maintenance) Hold(ctx context.Context) (release func(), err error) {
	if err := k.turn.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	return func() { k.turn.Release(1) }, nil
}

// Run looks for work at an interval until ctx ends. A round that fails is only late.
// catchUp returns once this process knows every tombstone that the tables do.
func (k *Maintenance) Run(ctx context.Context, interval time.Duration, catchUp func(context.Context) error) {
	// Each round of archiving makes a file, so rounds are few.
	period := min(k.age/10, time.Hour)
	var archived time.Time
	for wait := interval; ; {
		select {
		case <-k.wake:
		case <-time.After(wait):
		case <-ctx.Done():
			return
		}
		if catchUp(ctx) != nil {
			continue
		}
		release, err := k.Hold(ctx)
		if err != nil {
			return
		}
		err = k.store.Erase(ctx, k.sequencer)
		expiring, expiryErr := k.store.Expire(ctx, k.sequencer, k.now())
		if err, wait = errors.Join(err, expiryErr), interval; expiring {
			wait = 0
		}
		if now := k.now(); k.age > 0 && now.Sub(archived).Abs() >= period && k.sequencer.DiskSpace() != eventlog.DiskFull {
			more, archiveErr := k.store.Archive(ctx, now.Add(-k.age))
			if err = errors.Join(err, archiveErr); more {
				wait = 0
			} else if archiveErr == nil {
				archived = now
			}
		}
		if release(); err != nil && ctx.Err() == nil {
			k.logger.Error("cannot archive or erase posts; trying again", "error", err)
			wait = 30 * interval
		}
	}
}

// WaitErased reports whether an erasure that the store has begun was finished before ctx ended.
func (k *Maintenance) WaitErased(ctx context.Context, user string) bool {
	k.wake.Notify()
	for pause := time.Millisecond; retry.Pause(ctx, pause) == nil; pause = min(2*pause, 200*time.Millisecond) {
		if erasing, err := k.store.Erasing(ctx, user); err == nil && !erasing {
			return true
		}
	}
	return false
}
