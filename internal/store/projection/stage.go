package projection

import (
	"context"
	"time"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/eventlog"
)

const syncTimeout = 30 * time.Second

var errBehind = fault.New(fault.Unavailable, "store_behind",
	"The store is too far behind to answer. Try again; any write so far is durable, and a repeat is safe.")

// Stage is the progress of some projections, for those who read their tables. It is as far as the slowest of them.
type Stage struct {
	tracker *Tracker
	names   []string
	reached *eventlog.Stage
}

// Position returns the position up to which the tables are complete.
func (s *Stage) Position() eventlog.Position { return s.reached.Position() }

// Hurry ends the runner's wait for a transaction to fill.
func (s *Stage) Hurry() { s.tracker.hurry.Notify() }

// Sync returns once everything up to p can be read from the tables, and in timelines.
func (s *Stage) Sync(ctx context.Context, p eventlog.Position) error {
	ctx, cancel := context.WithTimeout(ctx, syncTimeout)
	defer cancel()
	for at := s.Position(); at < p; at = s.Position() {
		s.Hurry()
		if s.reached.Wait(ctx, at+1) != nil {
			return errBehind
		}
	}
	return s.tracker.awaitDelivered(ctx, p)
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
func (s *Stage) SyncStored(ctx context.Context) error {
	stored, err := s.tracker.db.Checkpoint(ctx)
	if err != nil {
		return err
	}
	return s.Sync(ctx, stored.Position)
}
