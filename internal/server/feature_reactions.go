package server

import (
	"context"

	"github.com/millrace/millrace/internal/api"
	"github.com/millrace/millrace/internal/store/projection"
	"github.com/millrace/millrace/internal/store/reactions"
	"github.com/millrace/millrace/internal/store/segment"
	"github.com/millrace/millrace/internal/store/sqldb"
)

const reactionsName = "reactions"

func reactionsFeature() Feature {
	return Feature{
		Name:       reactionsName,
		Kinds:      reactions.Kinds(),
		Placements: reactions.Placements(),
		Indexes:    []segment.Declaration{reactions.Index()},
		Erases:     true,
		Open:       openReactions,
	}
}

func openReactions(_ context.Context, e *Engine) (Hooks, error) {
	store := reactions.NewStore(e.DB, e.Posts, e.Users.Store)
	e.Reactions = reactions.NewManager(store, e.Sequencer, e.Progress.Stage(reactionsName))
	maintain := func(ctx context.Context, db *sqldb.DB) {
		e.Reactions.Maintenance(db, e.Now, e.Logger).Run(ctx, e.config.Upkeep, e.Announce)
	}
	return Hooks{
		Projection:  store,
		Partitioned: true,
		Invalidate: func(_ context.Context, stale projection.Invalidations) error {
			store.Invalidate(stale)
			return nil
		},
		Routes: api.ReactionRoutes,
		Jobs:   []Job{{InEachPartition: maintain}},
	}, nil
}
