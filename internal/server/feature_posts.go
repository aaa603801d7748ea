package server

import (
	"context"

	"github.com/millrace/millrace/internal/cluster"
	"github.com/millrace/millrace/internal/store/archive"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/store/projection"
	"github.com/millrace/millrace/internal/store/segment"
	"github.com/millrace/millrace/internal/store/sqldb"
)

func postsFeature() Feature {
	return Feature{
		Name:       "posts",
		Kinds:      poststore.Kinds(),
		Placements: poststore.Placements(),
		Indexes:    []segment.Declaration{poststore.Index()},
		Open:       openPosts,
	}
}

func openPosts(ctx context.Context, e *Engine) (Hooks, error) {
	files, err := archive.Open(ctx, e.config.Archive)
	if err != nil {
		return Hooks{}, err
	}
	stage := e.Progress.Shared()
	if e.Posts, err = poststore.Open(ctx, e.DB, stage, files); err != nil {
		return Hooks{}, err
	}
	if err := e.Posts.Upgrade(ctx, e.config.UpgradeStep, e.Logger); err != nil {
		return Hooks{}, err
	}
	// Tombstones hold from their acknowledgement, however far behind the store is.
	if err := e.Log.Observe(ctx, stage.Position(), e.Posts.Observe); err != nil {
		return Hooks{}, err
	}
	e.Maintenance = poststore.NewMaintenance(e.Posts, e.Sequencer, e.config.ArchiveAfter, e.Now, e.Logger)
	e.HurryErasures = func(ctx context.Context) {
		_ = e.Announce(ctx, projection.Invalidations{poststore.ErasureAwaitedTopic: nil}) // they are done anyway, but later
	}
	maintain := func(ctx context.Context, db *sqldb.DB) {
		peers := poststore.Peers{CatchUp: e.Barrier.Pass, Announce: e.Announce}
		e.Maintenance.Run(ctx, db.Partition(), e.config.Upkeep, peers)
	}
	keepFilters := func(ctx context.Context) {
		if e.Node == nil || e.Node.Has(cluster.Web, cluster.Worker) {
			e.Posts.KeepFilters(ctx, e.config.Upkeep)
		}
	}
	return Hooks{
		Projection:  e.Posts,
		Required:    true,
		Partitioned: true,
		Invalidate: func(_ context.Context, stale projection.Invalidations) error {
			e.Posts.Invalidate(stale)
			e.Maintenance.Invalidate(stale)
			return nil
		},
		Jobs: []Job{
			{InEachPartition: maintain},
			{InEachPartition: func(ctx context.Context, db *sqldb.DB) { db.RunShrinking(ctx, e.Logger) }},
			{InEveryProcess: keepFilters},
			{InEveryProcess: func(ctx context.Context) { e.Posts.RunFilter(ctx, e.Logger) }},
		},
	}, nil
}
