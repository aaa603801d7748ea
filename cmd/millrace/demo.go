package main

import (
	"context"

	"github.com/millrace/millrace/internal/app"
	"github.com/millrace/millrace/internal/command"
)

type demoFlags struct{}

func (demoFlags) serve(ctx context.Context, _ command.Terminal, config app.Config) error {
	return app.Serve(ctx, config, func(string) {})
}
