package server

import (
	"cmp"
	"context"
	"errors"

	"github.com/millrace/millrace/internal/api"
	"github.com/millrace/millrace/internal/auth"
	"github.com/millrace/millrace/internal/store/projection"
)

// keysTopic names, by id, the API keys that were made, changed or revoked.
const keysTopic projection.Topic = "keys"

// tokensTopic names the users whose tokens were revoked.
const tokensTopic projection.Topic = "keys.tokens"

func keysFeature() Feature { return Feature{Name: "keys", Open: openKeys} }

func openKeys(ctx context.Context, e *Engine) (_ Hooks, err error) {
	if e.Keys, err = auth.Open(ctx, e.DB, e.config.AdminKey, e.Now); err != nil {
		return Hooks{}, err
	}
	e.Keys.AnnounceChanges(func(ctx context.Context, id string) error {
		return e.Announce(ctx, projection.Invalidations{keysTopic: {id}})
	})
	e.Keys.AnnounceRevocations(func(ctx context.Context, user string) error {
		return e.Announce(ctx, projection.Invalidations{tokensTopic: {user}})
	})
	e.Keys.LimitUserWrites(cmp.Or(e.config.UserWrites, auth.DefaultUserWrites))
	invalidate := func(ctx context.Context, stale projection.Invalidations) error {
		if MissedAnnouncements(stale) {
			return errors.Join(e.Keys.Refresh(ctx, ""), e.Keys.RefreshRevocations(ctx, ""))
		}
		for _, user := range stale[tokensTopic] {
			if err := e.Keys.RefreshRevocations(ctx, user); err != nil {
				return err
			}
		}
		for _, id := range stale[keysTopic] {
			if err := e.Keys.Refresh(ctx, id); err != nil {
				return err
			}
		}
		return nil
	}
	return Hooks{Invalidate: invalidate, Routes: api.KeyRoutes}, nil
}
