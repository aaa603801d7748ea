package api

import (
	"context"
	"time"

	"github.com/millrace/millrace/internal/auth"
	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/eventlog"
)

// whileWelcome returns a context for a long request. It ends, with a refusal
// as its cause, when the server drains or the request's key is revoked or expires.
func (s *Server) whileWelcome(request context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(request)
	stopDrain := context.AfterFunc(s.draining, func() { cancel(eventlog.Stopping()) })
	stopKey := keyOf(ctx).OnRevoke(func() {
		cancel(fault.New(fault.Unauthenticated, "key_invalid", "The key has been revoked."))
	})
	stopExpiry := func() bool { return false }
	if expires := keyOf(ctx).Expires; !expires.IsZero() {
		stopExpiry = time.AfterFunc(expires.Sub(s.Now()), func() { cancel(auth.TokenExpired()) }).Stop
	}
	return ctx, func() {
		stopExpiry()
		stopDrain()
		stopKey()
		cancel(nil)
	}
}

// afterFunc is context.AfterFunc with a stop that also waits for f, so that f cannot touch a connection that has
// moved on to its next request.
func afterFunc(ctx context.Context, f func()) (stop func()) {
	done := make(chan struct{})
	cancel := context.AfterFunc(ctx, func() {
		defer close(done)
		f()
	})
	return func() {
		if !cancel() {
			<-done
		}
	}
}
