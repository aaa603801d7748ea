package server

import (
	"context"
	"fmt"

	"github.com/millrace/millrace/internal/api"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/ops/move"
	"github.com/millrace/millrace/internal/store/projection"
	"github.com/millrace/millrace/internal/store/segment"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// Feature declares one part of the product. Listed in features.go, it works the same on a standalone server and in a
// cluster, and is covered by backups and by the commands that move data.
type Feature struct {
	// Name is stored with the checkpoint of the feature's projection, so it never changes.
	Name string
	// Kinds are the events that it adds to the log.
	Kinds []eventlog.KindSpec
	// Placements say how its tables are spread over several databases. A table without one stays in the first.
	Placements []sqldb.Placement
	// Indexes are its segment indexes, of which each partition has one.
	Indexes []segment.Declaration
	// Erases is set if its projection acts on a user's being erased or hidden. Those requests are answered only once it
	// has, even while it is detached.
	Erases bool
	// Open makes its parts, in every process. It may use those of the features that are listed before it.
	Open func(ctx context.Context, e *Engine) (Hooks, error)
}

// Hooks are how an open feature takes part in the server. Any may be left out.
type Hooks struct {
	// Projection writes the feature's tables from the log. See [projection.Spec] for Required.
	Projection projection.Projection
	Required   bool
	// Partitioned has Projection run in every partition, and not only in the first. Its Apply is then called from several
	// goroutines, each with all the events, and writes what its transaction owns.
	Partitioned bool
	// AfterCommit follows each transaction that Projection took part in, in the process that committed it, before
	// anyone who waits for it goes on. A crash may cut it short.
	AfterCommit func(ctx context.Context, c *projection.Commit)
	// Recover finishes what a crash may have cut short. It is called in a process that is about to run the first
	// partition's projections, and [MissedAnnouncements] follows.
	Recover func(ctx context.Context) error
	// Invalidate drops what the feature has cached. Every process gets all invalidations, in order, and picks its own
	// topics; among them must be [projection.Everything]. After an error it gets them again.
	Invalidate func(ctx context.Context, stale projection.Invalidations) error

	Routes  func(*api.Server)
	Exports []api.Export
	Jobs    []Job
}

// Job is work in the background, which runs until its context ends. It has one of these.
type Job struct {
	// InEveryProcess runs whatever a node's roles are, and OnEveryWorker on each node that has that role.
	InEveryProcess, OnEveryWorker func(ctx context.Context)
	// InEachPartition runs for each database, in the one process that applies the log to it. Its context fences its
	// transactions there. BesideProjections is the same for the first database alone.
	InEachPartition   func(ctx context.Context, db *sqldb.DB)
	BesideProjections func(ctx context.Context)
	// Sharded runs on every worker, and is started again whenever that owns other names.
	Sharded func(ctx context.Context, owns func(name string) bool)
}

// openFeature is a feature with its hooks.
type openFeature struct {
	Feature
	Hooks
}

func kindsOf(features []Feature) (kinds []eventlog.KindSpec) {
	for _, f := range features {
		kinds = append(kinds, f.Kinds...)
	}
	return kinds
}

func placementsOf(features []Feature) (placements []sqldb.Placement) {
	for _, f := range features {
		placements = append(placements, f.Placements...)
	}
	return placements
}

// schemaOf returns what the commands that move data must know of features.
func schemaOf(features []Feature) move.Schema {
	schema := move.Schema{Kinds: kindsOf(features), Placements: placementsOf(features)}
	for _, f := range features {
		schema.Indexes = append(schema.Indexes, f.Indexes...)
	}
	return schema
}

func erasersOf(features []Feature) (names []string) {
	for _, f := range features {
		if f.Erases {
			names = append(names, f.Name)
		}
	}
	return names
}

func (e *Engine) openFeatures(ctx context.Context, features []Feature) error {
	names := map[string]bool{}
	for _, f := range features {
		if names[f.Name] {
			return fmt.Errorf("two features are named %q", f.Name)
		}
		names[f.Name] = true
		hooks, err := f.Open(ctx, e)
		if err != nil {
			return err
		}
		if f.Erases && hooks.Projection == nil {
			return fmt.Errorf("the feature %q erases, but has no projection", f.Name)
		}
		if len(f.Placements)+len(f.Indexes) > 0 && hooks.Projection != nil && !hooks.Partitioned {
			return fmt.Errorf("the feature %q has data in every partition, but a projection only in the first", f.Name)
		}
		e.features = append(e.features, openFeature{f, hooks})
		e.jobs = append(e.jobs, hooks.Jobs...)
		if hooks.Projection != nil {
			e.projections = append(e.projections, projection.Spec{
				Name:        f.Name,
				Projection:  hooks.Projection,
				Required:    hooks.Required,
				Partitioned: hooks.Partitioned,
			})
		}
	}
	return e.Progress.Load(ctx, e.projections)
}

// newAPI returns the handler of every route.
func (e *Engine) newAPI() *api.Server {
	s := api.New(e.Parts)
	for _, f := range e.features {
		if f.Routes != nil {
			f.Routes(s)
		}
		for _, export := range f.Exports {
			s.AddExport(export)
		}
	}
	return s
}
