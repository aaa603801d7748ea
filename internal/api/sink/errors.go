package sink

import (
	"context"
	"errors"

	"github.com/millrace/millrace/internal/base/fault"
)

// ErrEnd is what a delivery.Render returns to end a reply cleanly.
var ErrEnd = errors.New("the reader has reached the end that it asked for")

// ClientError is a failure to write to a reader, which is no fault of the server's.
type ClientError struct{ error }

// BlameClient wraps an error, if there is one, as a ClientError.
func BlameClient(err error) error {
	if err == nil {
		return nil
	}
	return ClientError{err}
}

// logEnd reports why a reader ended, if that was the server's fault.
func (s Sender) logEnd(ctx context.Context, name string, err error) {
	_, refused := errors.AsType[*fault.Error](err)
	_, gone := errors.AsType[ClientError](err)
	if err != nil && !refused && !gone && !errors.Is(err, context.Canceled) {
		s.Logger.ErrorContext(ctx, "a stream failed", "stream", name, "error", err)
	}
}
