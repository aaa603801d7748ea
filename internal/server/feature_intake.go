package server

import (
	"context"

	"github.com/millrace/millrace/internal/api"
	"github.com/millrace/millrace/internal/ingest"
	"github.com/millrace/millrace/internal/store/projection"
)

func intakeFeature() Feature { return Feature{Name: "intake", Open: openIntake} }

func openIntake(_ context.Context, e *Engine) (Hooks, error) {
	e.Intake = ingest.New(ingest.Parts{
		ReaderCountries: e.config.ReaderCountries,
		Log:             e.Log,
		Sequencer:       e.Sequencer,
		DB:              e.DB,
		Stage:           e.SharedStage,
		Posts:           e.Posts,
		Users:           e.Users.Store,
		Feeds:           e.Feeds.Store,
		Now:             e.Now,
	})
	forget := func(ctx context.Context) { e.Intake.RunForgetting(ctx, e.Log, e.config.Upkeep, e.Logger) }
	invalidate := func(_ context.Context, stale projection.Invalidations) error {
		e.Intake.Parties().Invalidate(stale)
		return nil
	}
	return Hooks{Invalidate: invalidate, Routes: api.IntakeRoutes, Jobs: []Job{{BesideProjections: forget}}}, nil
}
