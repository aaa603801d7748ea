// Package projection applies the event log to the SQL tables, exactly once, and says what caches must then drop.
//
// Each [Projection] has a named checkpoint. Those that are at the same place share one transaction and one row of
// log_checkpoint, so an idle projection costs nothing. One that fails is detached: it keeps its own position while the
// others go on, is retried in transactions of its own, and rejoins when it has caught up. A new one starts at the
// shared checkpoint, and is filled from what was stored before.
//
// Each partition of the store has its own checkpoints, and one process has its [Runner]. Every process has a [Tracker],
// which is told how far the runners have got, and whose [Stage] values let requests wait until they can read their
// writes.
package projection

import (
	"context"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// Projection keeps a feature's tables in step with the log.
type Projection interface {
	// Apply writes what frames imply, and returns what that makes stale. If the transaction fails, it gets the frames
	// again, so it must change nothing outside the transaction that a second call would not put right.
	Apply(ctx context.Context, tx sqldb.Tx, frames []*eventlog.Frame) (Invalidations, error)
}

// Filler is a projection that, when it is new to a database, must be filled from what is stored there.
//
// Apply gets every event from then on, between the steps of the fill. So it must cope with a change to something
// that has not been filled in yet.
type Filler interface {
	Projection
	// Fill fills in one short step's worth of what was stored at keys up to until, as that stands now. The cursor
	// is empty at first, and then what the last step returned. An empty one ends the fill.
	Fill(ctx context.Context, tx sqldb.Tx, until eventlog.SortKey, cursor string) (next string, err error)
}

// Spec declares a projection to the runner.
type Spec struct {
	// Name is stored with its checkpoint.
	Name       string
	Projection Projection
	// Required marks one that the shared checkpoint may not pass: the others read its tables, or a restart replays
	// the log to it only from there. It is never detached or filled. While it fails, all wait and intake backs off.
	Required bool
	// Partitioned marks one that runs in every partition, at the same time. Any other runs in the first alone.
	Partitioned bool
}

func (s Spec) runsIn(partition int) bool { return partition == 0 || s.Partitioned }

// Commit describes a transaction that has been committed.
type Commit struct {
	Partition int
	// Shared is false for the transaction of one detached projection, or of a fill.
	Shared bool
	// Applied names the projections whose Apply took part.
	Applied []string
	// Checkpoint is the shared one.
	Checkpoint    eventlog.Checkpoint
	Invalidations Invalidations
	Progress      Progress
}
