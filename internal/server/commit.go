package server

import (
	"context"
	"slices"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/store/projection"
)

// broadcaster takes the results of a commit to every process that answers requests.
type broadcaster interface {
	invalidate(ctx context.Context, stale projection.Invalidations)
	advance(progress projection.Progress)
}

// fanouter is a fanout.Local or a fanout.Cluster.
type fanouter interface {
	Deliver(ctx context.Context, at eventlog.Checkpoint, entries []poststore.Entry, stale projection.Invalidations)
	Watched(ctx context.Context) bool
}

// afterCommit is the work that follows each transaction of the store, on a standalone server and in a cluster alike.
type afterCommit struct {
	fanouter
	engine *Engine
	all    broadcaster
}

// Committed implements projection.Observer. The order matters: caches go before the queues that were made from them,
// and whoever waits for the transaction goes on last.
func (a afterCommit) Committed(ctx context.Context, c *projection.Commit) {
	if len(c.Invalidations) > 0 {
		a.all.invalidate(ctx, c.Invalidations)
	}
	for _, f := range a.engine.features {
		if f.AfterCommit != nil && slices.Contains(c.Applied, f.Name) {
			f.AfterCommit(ctx, c)
		}
	}
	if c.Shared {
		a.Deliver(ctx, c.Checkpoint, a.engine.Posts.Changes().Entries, c.Invalidations)
	}
	a.all.advance(c.Progress)
}

// openRunner makes this process the one that applies the log to the database.
func (e *Engine) openRunner(ctx context.Context) (*projection.Runner, error) {
	runner, err := projection.OpenRunner(ctx, e.DB, e.Log, e.projections, e.Logger)
	if err != nil {
		return nil, err
	}
	for _, f := range e.features {
		if f.Recover == nil {
			continue
		}
		if err := f.Recover(ctx); err != nil {
			return nil, err
		}
	}
	return runner, nil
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
