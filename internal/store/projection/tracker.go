package projection

import (
	"context"

	"github.com/millrace/millrace/internal/base/notify"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// Tracker holds what this process knows of the runner's progress, wherever that runs.
type Tracker struct {
	db  *sqldb.DB
	log *eventlog.Log
	// shared holds back intake and retention. oldest holds back retention alone.
	shared, oldest *eventlog.Stage
	// delivered is the fan-out's, which follows shared. It is nil if there is none.
	delivered *eventlog.Stage
	stages    []*Stage
	hurry     notify.Notifier
}

// NewTracker returns the tracker for a database whose shared checkpoint is at a position.
func NewTracker(db *sqldb.DB, log *eventlog.Log, stored eventlog.Position) *Tracker {
	t := &Tracker{
		db:     db,
		log:    log,
		shared: log.NewStage("store", stored),
		oldest: log.NewUntrackedStage(0),
		hurry:  notify.NewNotifier(),
	}
	log.Retain(t.oldest.Position)
	return t
}

// Shared returns the stage of the shared checkpoint. It covers the required projections, and waits for no other that is
// detached or being filled.
func (t *Tracker) Shared() *Stage { return &Stage{tracker: t, reached: t.shared} }

// Stored returns how far the shared checkpoint has got, for the fan-out to wait on.
func (t *Tracker) Stored() *eventlog.Stage { return t.shared }

// Stage returns the stage of the required projections together with the named ones. It may not be called after Load.
func (t *Tracker) Stage(names ...string) *Stage {
	s := &Stage{tracker: t, names: names, reached: t.log.NewUntrackedStage(0)}
	t.stages = append(t.stages, s)
	return s
}

// Load reads where each projection stands now.
func (t *Tracker) Load(ctx context.Context, specs []Spec) error {
	all, err := readCheckpoints(ctx, t.db)
	if err != nil {
		return err
	}
	progress := all.declare(specs).progress(t.log.Floor())
	// This process has seen the tombstones only of the frames up to where it started.
	progress.Shared = t.shared.Position()
	t.Advance(progress)
	return nil
}

// Advance lets reads go as far as the runner has got. Caches must have been invalidated first.
func (t *Tracker) Advance(p Progress) {
	t.oldest.Advance(p.Oldest)
	t.shared.Advance(p.Shared)
	for _, s := range t.stages {
		position := p.Shared
		for _, name := range s.names {
			position = min(position, p.Complete[name])
		}
		s.reached.Advance(position)
	}
}

// Awaited has a value whenever someone is waiting in [Stage.Sync], for hurrying [Runner.Run].
func (t *Tracker) Awaited() <-chan struct{} { return t.hurry }
