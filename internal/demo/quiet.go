package demo

import (
	"context"
	"log/slog"
)

// Quiet returns a logger for the demo's server, which leaves out the source and the webhook that fail on purpose.
func Quiet(logger *slog.Logger) *slog.Logger { return slog.New(quiet{logger.Handler()}) }

type quiet struct{ slog.Handler }

func (q quiet) Handle(ctx context.Context, record slog.Record) error {
	for attr := range record.Attrs {
		if attr.Equal(slog.String("source", brokenSource)) || attr.Equal(slog.String("webhook", brokenWebhook)) {
			return nil
		}
	}
	return q.Handler.Handle(ctx, record)
}
