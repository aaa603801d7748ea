package server

import (
	"context"

	"github.com/millrace/millrace/internal/api"
	"github.com/millrace/millrace/internal/store/graph"
	"github.com/millrace/millrace/internal/store/projection"
)

func usersFeature() Feature {
	return Feature{Name: "users", Kinds: graph.Kinds(), Placements: graph.Placements(), Open: openUsers}
}

func openUsers(ctx context.Context, e *Engine) (Hooks, error) {
	if err := graph.UpgradeHandles(ctx, e.DB, e.Logger); err != nil {
		return Hooks{}, err
	}
	if err := graph.UpgradeCounts(ctx, e.DB); err != nil {
		return Hooks{}, err
	}
	store := graph.NewStore(e.DB, e.Posts.Restrictions)
	e.Users = graph.NewManager(store, e.Sequencer, e.SharedStage, e.erasureStage)
	invalidate := func(_ context.Context, stale projection.Invalidations) error {
		store.Invalidate(stale)
		return nil
	}
	return Hooks{Projection: store, Required: true, Partitioned: true, Invalidate: invalidate, Routes: api.UserRoutes}, nil
}
