package poststore

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/millrace/millrace/internal/base/notify"
	"github.com/millrace/millrace/internal/base/retry"
	"github.com/millrace/millrace/internal/eventlog"
)

// Maintenance does the store's slow work: archiving, erasure and expiry. One goroutine archives and erases, so an
// erasure finds every file that was begun before it. Expiry needs no archive, and has a goroutine of its own, so
// that an archive which fails or hangs cannot let the disk fill.
type Maintenance struct {
	store     *Store
	sequencer *eventlog.Sequencer
	// age is how old a post must be to be archived. Zero means never.
	age    time.Duration
	now    func() time.Time
	logger *slog.Logger
	wake   notify.Notifier
	// turn is held for each round of erasing and archiving.
	turn *semaphore.Weighted
}

// NewMaintenance returns a Maintenance that archives posts at an age, or never if that is zero.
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

// Run looks for work at an interval until ctx ends. A job that fails is tried again later, and delays no other.
// catchUp returns once this process knows every tombstone that the tables do.
func (k *Maintenance) Run(ctx context.Context, interval time.Duration, catchUp func(context.Context) error) {
	var expiry sync.WaitGroup
	defer expiry.Wait()
	expiry.Go(func() { k.runExpiry(ctx, interval) })

	// Each round of archiving makes a file, so rounds are few.
	period := min(k.age/10, time.Hour)
	var archived time.Time
	// After a failure, the job is left alone until its time here.
	var eraseAt, archiveAt time.Time
	for wait := interval; ; {
		select {
		case <-k.wake:
			eraseAt = time.Time{}
		case <-time.After(wait):
		case <-ctx.Done():
			return
		}
		wait = interval
		if catchUp(ctx) != nil {
			continue
		}
		release, err := k.Hold(ctx)
		if err != nil {
			return
		}
		if time.Now().After(eraseAt) {
			if err := k.store.Erase(ctx, k.sequencer); err != nil {
				k.logFailure(ctx, "erase", err)
				eraseAt = time.Now().Add(intervalsAfterFailure * interval)
			}
		}
		now := k.now()
		due := k.age > 0 && now.Sub(archived).Abs() >= period && time.Now().After(archiveAt)
		if due && k.sequencer.DiskSpace() != eventlog.DiskFull {
			switch more, err := k.store.Archive(ctx, now.Add(-k.age)); {
			case err != nil:
				k.logFailure(ctx, "archive", err)
				archiveAt = time.Now().Add(intervalsAfterFailure * interval)
			case more:
				wait = 0
			default:
				archived = now
			}
		}
		release()
	}
}

// intervalsAfterFailure is how many intervals a job that has failed waits before its next attempt.
const intervalsAfterFailure = 30

func (k *Maintenance) runExpiry(ctx context.Context, interval time.Duration) {
	for wait := interval; retry.Pause(ctx, wait) == nil; {
		switch more, err := k.store.Expire(ctx, k.sequencer, k.now()); {
		case err != nil:
			k.logFailure(ctx, "expire", err)
			wait = intervalsAfterFailure * interval
		case more:
			wait = 0
		default:
			wait = interval
		}
	}
}

func (k *Maintenance) logFailure(ctx context.Context, job string, err error) {
	if ctx.Err() == nil {
		k.logger.Error("cannot "+job+" posts; trying again", "error", err)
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
