package server

import (
	"context"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/graph"
	"github.com/millrace/millrace/internal/store/projection"
	"github.com/millrace/millrace/internal/store/sqldb"
)

func usersFeature() Feature {
	return Feature{Name: "users", Kinds: graph.Kinds(), Placements: graph.Placements(), Open: openUsers}
}

func openUsers(ctx context.Context, e *Engine) (Hooks, error) {
	if err := graph.UpgradeHandles(ctx, e.DB, e.Logger); err != nil {
		return Hooks{}, err
	}
	store := graph.NewStore(e.DB, e.Posts.Restrictions)
	e.Users = graph.NewManager(store, e.Sequencer, e.Store)
	return Hooks{Projection: usersProjection{store}, Required: true}, nil
}

type usersProjection struct{ *graph.Store }

func (p usersProjection) Apply(ctx context.Context, tx sqldb.Tx, frames []*eventlog.Frame) (projection.Invalidations, error) {
	err := p.Store.Apply(ctx, tx, frames)
	return p.Changes().Invalidations(), err
}
