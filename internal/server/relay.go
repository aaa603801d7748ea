package server

import (
	"context"

	"github.com/millrace/millrace/internal/auth/identity"
	"github.com/millrace/millrace/internal/relay"
)

func (e *engine) openRelay(ctx context.Context) (err error) {
	e.Identities = &identity.Service{
		DB:        e.db,
		Users:     e.Users,
		Outbound:  e.outbound,
		PublicURL: e.config.PublicURL,
		Now:       e.Now,
	}
	e.Relay, err = relay.Open(ctx, relay.Parts{
		DB:           e.db,
		Store:        e.Store,
		Intake:       e.Intake,
		Restrictions: e.Posts.Restrictions,
		Users:        e.Users,
		Outbound:     e.outbound,
		PublicURL:    e.config.PublicURL,
		Room:         e.checkRoom,
		Published:    e.wakeWebhooks,
		Node:         e.Node,
		Now:          e.Now,
		Logger:       e.Logger,
	})
	return err
}
