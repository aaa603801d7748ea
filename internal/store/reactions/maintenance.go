package reactions

import (
	"context"
	"database/sql"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/millrace/millrace/internal/base/retry"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/projection"
	"github.com/millrace/millrace/internal/store/segment"
	"github.com/millrace/millrace/internal/store/sqldb"
)

const (
	// purgePeriod takes undone reactions off the disk within a day, as it does deleted posts.
	purgePeriod = 12 * time.Hour
	// expiryStep is about the most reactions that one event removes, which bounds its transaction.
	expiryStep = 20_000
	// Erasures that nobody waits for, such as a firehose's, rest for erasureRest times as long as they took.
	erasureRest = 10
	// intervalsAfterFailure is how many intervals pass before a job that has failed is tried again.
	intervalsAfterFailure = 30
)

// Maintenance merges, expires, erases and purges one partition's reactions. It must run in the process that applies
// the log to that partition, which is the index's one writer.
type Maintenance struct {
	*partition
	manager *Manager
	db      *sqldb.DB
	index   *segment.Index
	now     func() time.Time
	logger  *slog.Logger
}

// Maintenance returns that of the partition in db.
func (m *Manager) Maintenance(db *sqldb.DB, now func() time.Time, logger *slog.Logger) *Maintenance {
	return &Maintenance{
		partition: &m.partitions[db.Partition()],
		manager:   m,
		db:        db,
		index:     m.index.In(db.Partition()),
		now:       now,
		logger:    logger,
	}
}

// Run looks for work at an interval until ctx ends. announce passes invalidations to every process.
func (k *Maintenance) Run(
	ctx context.Context, interval time.Duration, announce func(context.Context, projection.Invalidations) error,
) {
	var others sync.WaitGroup
	defer others.Wait()
	others.Go(func() { k.index.RunMerges(ctx, k.hasRoom, k.logger) })
	others.Go(func() { k.runExpiry(ctx, interval) })
	for wait := interval; ; {
		select {
		case <-k.wake:
		case <-time.After(wait):
		case <-ctx.Done():
			return
		}
		started := time.Now()
		rewrites := k.index.Rewrites()
		err := k.erase(ctx)
		wait = min(interval+erasureRest*time.Since(started), time.Hour)
		if err = errors.Join(err, k.purge(ctx)); err != nil {
			k.logFailure(ctx, "purge", err)
			wait = intervalsAfterFailure * interval
		}
		if k.index.Rewrites() != rewrites {
			_ = announce(ctx, projection.Invalidations{blocksTopic: {k.index.Name()}}) // a cached block gives the same answers
		}
	}
}

func (k *Maintenance) hasRoom() bool { return k.manager.sequencer.DiskSpace() != eventlog.DiskFull }

func (k *Maintenance) logFailure(ctx context.Context, job string, err error) {
	if ctx.Err() == nil {
		k.logger.Error("cannot "+job+" reactions; trying again", "error", err)
	}
}

func (k *Maintenance) runExpiry(ctx context.Context, interval time.Duration) {
	for wait := interval; retry.Pause(ctx, wait) == nil; {
		switch more, err := k.expire(ctx); {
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

// dueBy returns how many reactions expire in each second up to one. It may leave out later seconds once it has found
// more than most in earlier ones.
func (p *partition) dueBy(ctx context.Context, snapshot *segment.Snapshot, second int64, most int) (map[int64]int, error) {
	due := map[int64]int{}
	err := p.expiries.UpTo(ctx, snapshot, appendExpiryTerm(nil, second), most, func(term []byte, reactions int) {
		due[secondOf(term)] += reactions
	})
	return due, err
}

// expire goes through the log, so that caches hear of it. It reports whether more reactions are due.
func (k *Maintenance) expire(ctx context.Context) (more bool, err error) {
	var due map[int64]int
	err = k.index.Read(ctx, func(snapshot *segment.Snapshot) (err error) {
		due, err = k.dueBy(ctx, snapshot, k.now().Unix(), expiryStep)
		return err
	})
	if err != nil || len(due) == 0 {
		return false, err
	}
	until, more := segment.EarliestDue(due, expiryStep)
	position, _, err := k.manager.sequencer.Write(ctx, expiryEvent(until))
	if err != nil {
		return false, err
	}
	return more, k.manager.Stage.In(k.db.Partition()).Sync(ctx, position)
}

func (k *Maintenance) purge(ctx context.Context) error {
	if !k.hasRoom() {
		return nil
	}
	var purged int64
	if err := k.db.Reader.QueryRowContext(ctx, `SELECT purged_ms FROM reaction_purges`).Scan(&purged); err != nil {
		return err
	}
	now := k.now()
	if now.Sub(time.UnixMilli(purged)).Abs() < purgePeriod {
		return k.index.PurgeSpent(ctx)
	}
	if err := k.index.PurgeDeleted(ctx, true); err != nil {
		return err
	}
	if err := k.scrub(ctx); err != nil {
		return err
	}
	return k.db.Exec(ctx, `UPDATE reaction_purges SET purged_ms = $1`, now.UnixMilli())
}

// scrub removes what rows that have been deleted or rewritten still leave in the database's files.
func (k *Maintenance) scrub(ctx context.Context) error {
	if err := k.index.DeleteRetired(ctx); err != nil {
		return err
	}
	return k.db.Scrub(ctx, tablePrefix)
}

func queueErasure(ctx context.Context, tx sqldb.Tx, user string) error {
	_, err := tx.ExecContext(ctx, `INSERT INTO reaction_erasures (user_id, requests) VALUES ($1, 1)
		ON CONFLICT (user_id) DO UPDATE SET requests = reaction_erasures.requests + 1`, user)
	return err
}

// erase purges the reactions that name erased users, which are deleted already. It can be cut short and run again.
func (k *Maintenance) erase(ctx context.Context) error {
	requests := map[string]int64{}
	var terms [][]byte
	err := sqldb.EachRow(ctx, k.db, func(rows *sql.Rows) error {
		var user string
		var count int64
		err := rows.Scan(&user, &count)
		requests[user] = count
		terms = append(terms, termsNaming(user)...)
		return err
	}, `SELECT user_id, requests FROM reaction_erasures`)
	if err != nil || len(requests) == 0 {
		return err
	}
	k.index.Invalidate() // so that it shows the deletes that were committed with the requests
	if err := k.index.PurgeTerms(ctx, terms); err != nil {
		return err
	}
	if err := k.scrub(ctx); err != nil {
		return err
	}
	return k.db.Transact(ctx, func(tx sqldb.Tx) error {
		// A user who has returned, and been erased again meanwhile, stays waiting.
		done := tx.Each(`DELETE FROM reaction_erasures WHERE user_id = $1 AND requests = $2`, 2)
		for user, count := range requests {
			done.Add(ctx, user, count)
		}
		return done.Flush(ctx)
	})
}

// WaitErased reports whether an erasure that the store has begun was finished before ctx ended.
func (s *Store) WaitErased(ctx context.Context, user string) bool {
	backoff := retry.Backoff{First: time.Millisecond, Longest: 200 * time.Millisecond}
	for attempt := 1; ; attempt++ {
		waiting, err := sqldb.ColumnOfAll[int](ctx, s.db, `SELECT 1 FROM reaction_erasures WHERE user_id = $1`, user)
		if err == nil && len(waiting) == 0 {
			return true
		}
		if retry.Pause(ctx, backoff.After(attempt)) != nil {
			return false
		}
	}
}
