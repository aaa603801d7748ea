package cli

import (
	"context"
	"errors"
	"time"

	"github.com/millrace/millrace/client"
)

// Tail prints a stream's events as JSON lines.
func Tail(
	ctx context.Context, t Terminal, c client.Client, stream string, options client.ReadOptions, checkpoints bool,
) error {
	options.Raw = true
	options.OnBreak = func(cause error, wait time.Duration) { t.notef("%v; resuming in %v", cause, wait) }
	cursor := options.Cursor
	for event, err := range c.Events(ctx, stream, options) {
		if errors.Is(err, context.Canceled) {
			t.notef("To carry on from here: --cursor %s", cursor)
			return nil
		}
		if err == nil && (checkpoints || event.Type != client.Checkpoint) {
			_, err = t.Out.Write(append(event.JSON, '\n'))
		}
		if err != nil {
			return err
		}
		cursor = event.Cursor
	}
	return nil
}
