package server

import (
	"context"

	"github.com/millrace/millrace/internal/api"
	"github.com/millrace/millrace/internal/notification"
	"github.com/millrace/millrace/internal/screen"
	"github.com/millrace/millrace/internal/store/projection"
)

const notificationsName = "notifications"

func notificationsFeature() Feature {
	return Feature{
		Name:       notificationsName,
		Kinds:      notification.Kinds(),
		Placements: notification.Placements(),
		Erases:     true,
		Open:       openNotifications,
	}
}

func openNotifications(_ context.Context, e *Engine) (Hooks, error) {
	e.Notifications = &notification.Service{
		DB:        e.DB,
		Log:       e.Log,
		Sequencer: e.Sequencer,
		Posts:     e.Posts,
		Reactions: e.Reactions.Store,
		Users:     e.Users.Store,
		Timelines: e.Timelines,
		Stage:     e.Progress.Stage(reactionsName, notificationsName),
		Shared:    e.SharedStage,
	}
	return Hooks{Projection: e.Notifications, Partitioned: true, Routes: api.NotificationRoutes}, nil
}

func screensFeature() Feature { return Feature{Name: "screens", Open: openScreens} }

func openScreens(_ context.Context, e *Engine) (Hooks, error) {
	e.Screens = screen.New(screen.Parts{
		Log:           e.Log,
		Stage:         e.SharedStage,
		Posts:         e.Posts,
		Timelines:     e.Timelines,
		Notifications: e.Notifications,
		Barrier:       e.Barrier,
		Quiet:         e.Quiet,
	})
	invalidate := func(_ context.Context, stale projection.Invalidations) error {
		e.Screens.Invalidate(stale)
		return nil
	}
	return Hooks{Projection: screen.Announcer{}, Invalidate: invalidate, Routes: api.ScreenRoutes}, nil
}
