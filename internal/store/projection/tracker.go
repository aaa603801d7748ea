package projection

import (
	"context"
	"slices"
	"sync"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/base/notify"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// Tracker holds what this process knows of the runners' progress, wherever those run.
type Tracker struct {
	db  *sqldb.DB
	log *eventlog.Log
	// shared holds back intake and retention. oldest holds back retention alone.
	shared *Stage
	oldest *eventlog.Stage
	// delivered is the fan-out's, which follows shared. It is nil if there is none.
	delivered *eventlog.Stage
	stages    []*Stage
	// hurry has a notifier for each partition.
	hurry []notify.Notifier

	mu sync.Mutex
	// oldestIn is the last Progress.Oldest of each partition.
	oldestIn []eventlog.Position
}

// NewTracker returns the tracker for databases whose shared checkpoints have all reached a position.
func NewTracker(db *sqldb.DB, log *eventlog.Log, stored eventlog.Position) *Tracker {
	t := &Tracker{db: db, log: log, oldest: log.NewUntrackedStage(0), oldestIn: make([]eventlog.Position, len(db.All()))}
	t.shared = t.addStage(log.NewStage("store", stored), nil)
	for range db.All() {
		t.hurry = append(t.hurry, notify.NewNotifier())
	}
	log.Retain(t.oldest.Position)
	return t
}

func (t *Tracker) addStage(reached *eventlog.Stage, names []string) *Stage {
	s := &Stage{tracker: t, names: names, reached: reached}
	for _, db := range t.db.All() {
		s.parts = append(s.parts, &Stage{tracker: t, db: db, reached: t.log.NewUntrackedStage(reached.Position())})
	}
	t.stages = append(t.stages, s)
	return s
}

// Shared returns the stage of the shared checkpoints. It covers the required projections, and waits for no other that is
// detached or being filled.
func (t *Tracker) Shared() *Stage { return t.shared }

// Stored returns the least of the shared checkpoints, for the fan-out to wait on.
func (t *Tracker) Stored() *eventlog.Stage { return t.shared.reached }

// Stage returns the stage of the required projections together with the named ones. It may not be called after Load.
func (t *Tracker) Stage(names ...string) *Stage { return t.addStage(t.log.NewUntrackedStage(0), names) }

// Load reads where each projection stands now.
func (t *Tracker) Load(ctx context.Context, specs []Spec) error {
	// This process has seen the tombstones only of the frames up to where it started.
	seen := t.shared.Position()
	return t.db.EachPartition(func(db *sqldb.DB) error {
		all, err := readCheckpoints(ctx, db)
		if err != nil {
			return err
		}
		progress := all.declare(specs).progress(t.log.Floor())
		progress.Shared = seen
		t.Advance(progress)
		return nil
	})
}

// Advance lets reads go as far as a partition's runner has got. Caches must have been invalidated first.
func (t *Tracker) Advance(p Progress) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.oldestIn[p.Partition] = p.Oldest
	t.oldest.Advance(slices.Min(t.oldestIn))
	for _, s := range t.stages {
		position := p.Shared
		for _, name := range s.names {
			if complete, runsThere := p.Complete[name]; runsThere || p.Partition == 0 {
				position = min(position, complete)
			}
		}
		s.parts[p.Partition].reached.Advance(position)
		for _, part := range s.parts {
			position = min(position, part.Position())
		}
		s.reached.Advance(position)
	}
}

// Hurry ends each runner's wait for a transaction to fill.
func (t *Tracker) Hurry() {
	for _, runner := range t.hurry {
		runner.Notify()
	}
}

// Awaited has a value whenever someone is waiting in [Stage.Sync], for hurrying a partition's [Runner.Run].
func (t *Tracker) Awaited(partition int) <-chan struct{} { return t.hurry[partition] }

// Available refuses a read that needs every partition, while one of several is down. What this process has cached would
// then lack all that has been acknowledged since.
func (t *Tracker) Available() error {
	if all := t.db.All(); len(all) > 1 {
		if at := slices.IndexFunc(all, (*sqldb.DB).IsDown); at >= 0 {
			return errDown(all[at])
		}
	}
	return nil
}

func errDown(db *sqldb.DB) error {
	return fault.New(fault.Unavailable, "database_unavailable",
		"Database %d, which holds a part of the store, is out of reach. Try again; any write so far is durable, "+
			"and a repeat is safe.", db.Partition()+1)
}
