package projection

import (
	"context"
	"time"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/sqldb"
)

const (
	syncTimeout = 30 * time.Second
	// downCheck is how often a wait on one of several partitions looks whether that is down.
	downCheck = 100 * time.Millisecond
)

var errBehind = fault.New(fault.Unavailable, "store_behind",
	"The store is too far behind to answer. Try again; any write so far is durable, and a repeat is safe.")

// Stage is the progress of some projections, for those who read their tables. It is as far as the slowest of them, in
// the slowest partition.
type Stage struct {
	tracker *Tracker
	names   []string
	reached *eventlog.Stage
	// parts are its stages in each partition. Those have db instead.
	parts []*Stage
	db    *sqldb.DB
}

// In returns the stage in one partition. That waits for no other, nor for the fan-out.
func (s *Stage) In(partition int) *Stage { return s.parts[partition] }

// For returns the stage in the partition that holds a name.
func (s *Stage) For(name string) *Stage { return s.parts[s.tracker.db.For(name).Partition()] }

// Log returns the log that the projections follow.
func (s *Stage) Log() *eventlog.Log { return s.tracker.log }

// Position returns the position up to which the tables are complete.
func (s *Stage) Position() eventlog.Position { return s.reached.Position() }

// Hurry ends the runners' wait for a transaction to fill.
func (s *Stage) Hurry() { s.tracker.Hurry() }

// Available is [Tracker.Available].
func (s *Stage) Available() error { return s.tracker.Available() }

// Sync returns once everything up to p can be read from the tables, and in timelines. It gives up on a partition that
// is down.
func (s *Stage) Sync(ctx context.Context, p eventlog.Position) error {
	timeout := time.NewTimer(syncTimeout)
	defer timeout.Stop()
	for moved := s.reached.Moved(); s.Position() < p; moved = s.reached.Moved() {
		s.Hurry()
		var check <-chan time.Time
		if len(s.tracker.hurry) > 1 {
			check = time.After(downCheck)
		}
		select {
		case <-moved:
		case <-check:
			if down := s.downBefore(p); down != nil {
				return errDown(down)
			}
		case <-timeout.C:
			return errBehind
		case <-ctx.Done():
			return errBehind
		}
	}
	if s.db != nil {
		return nil
	}
	return s.tracker.awaitDelivered(ctx, p, timeout.C)
}

// downBefore returns a database of the stage that is down and has not reached p, or nil.
func (s *Stage) downBefore(p eventlog.Position) *sqldb.DB {
	if s.db != nil && s.db.IsDown() && s.Position() < p {
		return s.db
	}
	for _, part := range s.parts {
		if down := part.downBefore(p); down != nil {
			return down
		}
	}
	return nil
}

// SyncAll is Sync for everything acknowledged so far.
func (s *Stage) SyncAll(ctx context.Context) error { return s.Sync(ctx, s.tracker.log.Head()) }

// SyncFilled returns once no fill is under way. A read of a [Filler]'s tables that waits for nothing else
// must wait for this.
func (s *Stage) SyncFilled(ctx context.Context) error {
	if s.Position() > 0 {
		return nil
	}
	return s.Sync(ctx, 1)
}

// SyncStored is Sync for all that is in the tables already. Caches and queues follow a moment after them,
// so whoever finds a write there that is being sent again must wait for that before acknowledging it.
func (s *Stage) SyncStored(ctx context.Context) (err error) {
	var stored eventlog.Checkpoint
	if s.db != nil {
		stored, err = s.db.Checkpoint(ctx)
	} else {
		_, stored, err = s.tracker.db.Checkpoints(ctx)
	}
	if err != nil {
		return err
	}
	return s.Sync(ctx, stored.Position)
}
