package server

import (
	"context"
	"slices"
	"time"

	"github.com/millrace/millrace/internal/store/graph"
	"github.com/millrace/millrace/internal/store/projection"
	"github.com/millrace/millrace/internal/store/sqldb"
	"github.com/millrace/millrace/internal/timeline/fanout"
)

// broadcaster takes the report of a commit to every process that answers requests. It calls between after the commit,
// and before anyone who waits for it goes on.
type broadcaster interface {
	report(ctx context.Context, r projection.Report, between func())
}

// fanouter is a fanout.Local or a fanout.Sender.
type fanouter interface {
	Record(ctx context.Context, tx sqldb.Tx, b fanout.Batch) error
	Add(ctx context.Context, b fanout.Batch)
	Watched(ctx context.Context) bool
}

// afterCommit is the work that follows each transaction of a partition, on a standalone server and in a cluster alike.
type afterCommit struct {
	fanouter
	engine *Engine
	all    broadcaster
}

// Committing implements projection.Observer.
func (a afterCommit) Committing(ctx context.Context, tx sqldb.Tx, c *projection.Commit) error {
	return a.Record(ctx, tx, a.batchOf(c))
}

func (a afterCommit) batchOf(c *projection.Commit) fanout.Batch {
	return fanout.Batch{
		Partition: c.Partition,
		At:        c.Checkpoint,
		Entries:   a.engine.Posts.In(c.Partition).Changes().Entries,
		Readers:   c.Invalidations[graph.RelationsTopic],
	}
}

// Committed implements projection.Observer. The order matters: caches go before the progress that lets them be read,
// and the fan-out waits for that progress.
func (a afterCommit) Committed(ctx context.Context, c *projection.Commit) {
	a.all.report(ctx, projection.Report{Progress: c.Progress, Invalidations: c.Invalidations}, func() {
		for _, f := range a.engine.features {
			if f.AfterCommit != nil && slices.Contains(c.Applied, f.Name) {
				f.AfterCommit(ctx, c)
			}
		}
	})
	if c.Shared {
		a.Add(ctx, a.batchOf(c))
	}
}

// openRunner makes this process the one that applies the log to a database.
func (e *Engine) openRunner(ctx context.Context, db *sqldb.DB) (*projection.Runner, error) {
	runner, err := projection.OpenRunner(ctx, db, e.Log, e.projections, e.Logger)
	if err != nil {
		return nil, err
	}
	for _, f := range e.features {
		if f.Recover == nil || db.Partition() > 0 {
			continue
		}
		if err := f.Recover(ctx); err != nil {
			return nil, err
		}
	}
	return runner, nil
}

// startPartitionJobs starts the jobs that run beside a database's runner.
func (e *Engine) startPartitionJobs(l loops, db *sqldb.DB) {
	for _, job := range e.jobs {
		if job.InEachPartition != nil {
			l.start(func(ctx context.Context) { job.InEachPartition(ctx, db) })
		}
		if db.Partition() == 0 {
			l.start(job.BesideProjections)
		}
	}
}

// monitorDatabases keeps track of which databases this process can reach.
func (e *Engine) monitorDatabases(l loops, patience time.Duration) {
	for _, db := range e.DB.All() {
		l.start(func(ctx context.Context) {
			db.Monitor(ctx, patience, func(err error) {
				if err != nil {
					e.Logger.Warn("a database is out of reach", "database", db.Partition()+1, "error", err)
				} else {
					e.Logger.Info("a database is back", "database", db.Partition()+1)
				}
			})
		})
	}
}

// invalidate has every feature of this process drop what is stale.
func (e *Engine) invalidate(ctx context.Context, stale projection.Invalidations) error {
	for _, f := range e.features {
		if f.Invalidate == nil {
			continue
		}
		if err := f.Invalidate(ctx, stale); err != nil {
			return err
		}
	}
	return nil
}

// unannouncedTopic has no names. It means that a call of Announce may have been lost.
const unannouncedTopic projection.Topic = "unannounced"

// Announce invalidates what a feature has changed in SQL itself, and not through the log. It returns once this process
// has acted on that, and every other will before its next request. Such a feature must watch [MissedAnnouncements].
func (e *Engine) Announce(ctx context.Context, stale projection.Invalidations) error {
	return e.mode.announce(ctx, stale)
}

// MissedAnnouncements reports whether anything that features announce may have changed.
func MissedAnnouncements(stale projection.Invalidations) bool {
	return stale.Has(unannouncedTopic) || stale.Has(projection.Everything)
}
