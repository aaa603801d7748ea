package server

import (
	"context"

	"github.com/millrace/millrace/internal/api"
	"github.com/millrace/millrace/internal/auth/identity"
	"github.com/millrace/millrace/internal/relay"
	"github.com/millrace/millrace/internal/store/projection"
)

func relayFeature() Feature { return Feature{Name: relayName, Erases: true, Open: openRelay} }

func openRelay(ctx context.Context, e *Engine) (_ Hooks, err error) {
	e.Identities = &identity.Service{
		DB:        e.DB,
		Users:     e.Users,
		Outbound:  e.Outbound,
		PublicURL: e.config.PublicURL,
		Now:       e.Now,
	}
	e.Relay, err = relay.Open(ctx, relay.Parts{
		DB:           e.DB,
		Stage:        e.Progress.Stage(relayName),
		Intake:       e.Intake,
		Restrictions: e.Posts.Restrictions,
		Users:        e.Users,
		Outbound:     e.Outbound,
		PublicURL:    e.config.PublicURL,
		Room:         e.checkRoom,
		Published:    e.wakeWebhooks,
		Peers:        e.Peers(),
		Now:          e.Now,
		Logger:       e.Logger,
	})
	deliver := func(ctx context.Context) { e.Relay.Run(ctx, e.config.Upkeep) }
	return Hooks{
		Projection: projection.Uncached(relay.Erasure{Now: e.Now}.Apply),
		Routes:     api.RelayRoutes,
		Jobs:       []Job{{OnEveryWorker: deliver}},
	}, err
}
