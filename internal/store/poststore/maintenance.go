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
	"github.com/millrace/millrace/internal/store/projection"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// Maintenance does the store's slow work. That of a partition must run in the process that applies the log to it, which
// is its index's one writer. Erasing, purging, rebuilding and archiving take turns on one goroutine, so an erasure finds every file that
// was begun before it. Merges and expiry need no archive, and run beside those, so that an archive which fails or
// hangs can neither slow reads nor let the disk fill.
type Maintenance struct {
	store     *Store
	sequencer *eventlog.Sequencer
	// age is how old a post must be to be archived. Zero means never.
	age    time.Duration
	now    func() time.Time
	logger *slog.Logger
	// wake has a notifier for each partition.
	wake []notify.Notifier
	// turn is shared by the partitions for each round of the jobs that take turns.
	turn *semaphore.Weighted
}

// upkeep is the maintenance of one partition, for one term of its owner.
type upkeep struct {
	*Maintenance
	store      *Partition
	archivedAt time.Time
}

// NewMaintenance returns a Maintenance that archives posts at an age, or never if that is zero.
func NewMaintenance(
	store *Store, sequencer *eventlog.Sequencer, age time.Duration, now func() time.Time, logger *slog.Logger,
) *Maintenance {
	k := &Maintenance{
		store:     store,
		sequencer: sequencer,
		age:       age,
		now:       now,
		logger:    logger,
		turn:      semaphore.NewWeighted(sqldb.MaxDatabases),
	}
	for range store.partitions {
		k.wake = append(k.wake, notify.NewNotifier())
	}
	return k
}

// Hold waits for the end of a round, and keeps the next from starting, so the archive stays as it is until release.
func (k *Maintenance) Hold(ctx context.Context) (release func(), err error) {
	if err := k.turn.Acquire(ctx, sqldb.MaxDatabases); err != nil {
		return nil, err
	}
	return func() { k.turn.Release(sqldb.MaxDatabases) }, nil
}

const (
	// intervalsAfterFailure is how many intervals a job that has failed waits before its next attempt.
	intervalsAfterFailure = 30
	// Erasures that nobody waits for, such as a firehose's, rest for erasureRest times as long as they took. Each round
	// reads the postings of many segments, however few users it is for.
	erasureRest = 10
)

// Peers is how maintenance keeps in step with the other processes.
type Peers struct {
	// CatchUp returns once this process knows every tombstone that the tables do.
	CatchUp func(context.Context) error
	// Announce passes invalidations to every process.
	Announce func(context.Context, projection.Invalidations) error
}

// job is one kind of maintenance.
type job struct {
	// verb names it in the server's log.
	verb string
	// run does a bounded amount, and reports whether there is more.
	run func(ctx context.Context) (more bool, err error)
	// notBefore is real time, which tests do not move.
	notBefore time.Time
}

// Run looks for work in a partition at an interval, until ctx ends. A job that fails is tried again later, and delays
// no other.
func (k *Maintenance) Run(ctx context.Context, partition int, interval time.Duration, peers Peers) {
	own := &upkeep{Maintenance: k, store: k.store.In(partition)}
	own.run(ctx, interval, peers)
}

func (k *upkeep) run(ctx context.Context, interval time.Duration, peers Peers) {
	var others sync.WaitGroup
	defer others.Wait()
	others.Go(func() { k.store.index.RunMerges(ctx, k.hasRoom, k.logger) })
	others.Go(func() { k.runExpiry(ctx, interval) })

	erase := &job{verb: "erase"}
	erase.run = func(ctx context.Context) (bool, error) {
		started := time.Now()
		err := k.store.Erase(ctx, k.sequencer)
		erase.notBefore = time.Now().Add(min(erasureRest*time.Since(started), time.Hour))
		return false, err
	}
	jobs := []*job{erase, {verb: "reindex", run: k.rebuild}, {verb: "purge", run: k.purge}, {verb: "archive", run: k.archive}}
	for wait := interval; ; {
		select {
		case <-k.wake[k.store.db.Partition()]:
			erase.notBefore = time.Time{}
		case <-time.After(wait):
		case <-ctx.Done():
			return
		}
		wait = interval
		rewrites := k.store.index.Rewrites()
		if peers.CatchUp(ctx) == nil && k.runRound(ctx, jobs, interval) {
			wait = 0
		}
		if k.store.index.Rewrites() != rewrites {
			var stale projection.Invalidations
			stale.Add(blocksTopic, k.store.index.Name())
			_ = peers.Announce(ctx, stale) // a cached block gives the same answers
		}
		if k.store.rebuilt.Load() {
			// Posts that were converted while in the archive have only now been listed under their targets.
			err := peers.Announce(ctx, projection.Invalidations{indexTopic: {k.store.index.Name()}, RecountTopic: {""}})
			k.store.rebuilt.Store(err != nil)
		}
	}
}

// runRound runs each job that is due once, and reports whether any has more to do.
func (k *upkeep) runRound(ctx context.Context, jobs []*job, interval time.Duration) (anyMore bool) {
	if k.turn.Acquire(ctx, 1) != nil {
		return false
	}
	defer k.turn.Release(1)
	for _, j := range jobs {
		if time.Now().Before(j.notBefore) {
			continue
		}
		more, err := j.run(ctx)
		if err != nil {
			k.logFailure(ctx, j.verb, err)
			j.notBefore = time.Now().Add(intervalsAfterFailure * interval)
		}
		anyMore = anyMore || more && err == nil
	}
	return anyMore
}

func (k *Maintenance) hasRoom() bool { return k.sequencer.DiskSpace() != eventlog.DiskFull }

func (k *upkeep) rebuild(ctx context.Context) (more bool, err error) {
	if !k.hasRoom() {
		return false, nil
	}
	return k.store.rebuild(ctx)
}

func (k *upkeep) purge(ctx context.Context) (more bool, err error) {
	if !k.hasRoom() {
		return false, nil
	}
	if err := k.store.Purge(ctx, k.now()); err != nil {
		return false, err
	}
	return k.store.index.RewriteSomeFiles(ctx)
}

func (k *upkeep) archive(ctx context.Context) (more bool, err error) {
	now := k.now()
	// Each round of archiving makes a file, so rounds are few.
	if k.age <= 0 || now.Sub(k.archivedAt).Abs() < min(k.age/10, time.Hour) || !k.hasRoom() {
		return false, nil
	}
	more, err = k.store.index.ArchiveOld(ctx, now.Add(-k.age))
	if err == nil && !more {
		k.archivedAt = now
	}
	return more, err
}

func (k *upkeep) runExpiry(ctx context.Context, interval time.Duration) {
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

// ErasureAwaitedTopic has no names. It is announced when a request waits for an erasure, which may be another node's
// work, and ends the rest between erasures.
const ErasureAwaitedTopic projection.Topic = "posts.erasure_awaited"

// Invalidate acts on [ErasureAwaitedTopic].
func (k *Maintenance) Invalidate(stale projection.Invalidations) {
	if stale.Has(ErasureAwaitedTopic) {
		for _, partition := range k.wake {
			partition.Notify()
		}
	}
}

// WaitErased reports whether an erasure that the store has begun was finished before ctx ended.
func (k *Maintenance) WaitErased(ctx context.Context, user string) bool {
	backoff := retry.Backoff{First: time.Millisecond, Longest: 200 * time.Millisecond}
	for attempt := 1; retry.Pause(ctx, backoff.After(attempt)) == nil; attempt++ {
		if erasing, err := k.store.Erasing(ctx, user); err == nil && !erasing {
			return true
		}
	}
	return false
}
