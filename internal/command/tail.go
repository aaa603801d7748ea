package command

import (
	"bufio"
	"context"
	"errors"
	"time"

	"github.com/millrace/millrace/internal/client"
	"github.com/millrace/millrace/internal/format"
)

// Tail prints a stream's events as JSON lines.
func Tail(ctx context.Context, t Terminal, c client.Client, tail client.Tail, checkpoints bool) error {
	out := bufio.NewWriterSize(t.Out, 64<<10)
	tail.Handle = func(kind string, line []byte, more bool) (err error) {
		if checkpoints || kind != format.CheckpointEvent {
			_, err = out.Write(append(line, '\n'))
		}
		if !more {
			err = out.Flush()
		}
		return err
	}
	tail.Lost = func(cause error, wait time.Duration) {
		_ = out.Flush() // an error shows at the next write
		t.notef("%v; resuming in %v", cause, wait)
	}
	err := tail.Run(ctx, c)
	if errors.Is(err, context.Canceled) {
		t.notef("To carry on from here: --cursor %s", tail.Cursor)
		err = nil
	}
	return errors.Join(err, out.Flush())
}
