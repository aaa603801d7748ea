package middleware

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/millrace/millrace/internal/auth"
	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/eventlog"
)

// Sessions keeps track of long requests, so that they end when their key does, and when the server shuts down.
type Sessions struct {
	logger *slog.Logger
	now    func() time.Time
	// draining ends when the server begins to shut down.
	draining context.Context //nolint:containedctx // the server's own lifetime, not a request's
	drain    context.CancelFunc
	// detached counts WebSockets, long-lived replies and samplers, which http.Server.Shutdown does not wait for.
	detached sync.WaitGroup
}

// NewSessions returns a Sessions with none open.
func NewSessions(logger *slog.Logger, now func() time.Time) *Sessions {
	s := &Sessions{logger: logger, now: now}
	s.draining, s.drain = context.WithCancel(context.Background())
	return s
}

// Drain ends every session, and any that begins later.
func (s *Sessions) Drain() { s.drain() }

// Draining returns a context that Drain ends.
func (s *Sessions) Draining() context.Context { return s.draining }

// Hold makes Wait wait until done is called. It is for work that http.Server.Shutdown does not see.
func (s *Sessions) Hold() (done func()) {
	s.detached.Add(1)
	return s.detached.Done
}

// Go runs work in the background, with a context that Drain ends.
func (s *Sessions) Go(work func(context.Context)) { s.detached.Go(func() { work(s.draining) }) }

// Wait returns once everything counted by Hold and Go has ended.
func (s *Sessions) Wait() { s.detached.Wait() }

// Begin returns a context for a long request that only reads. It ends, with a refusal as its cause, when the server
// drains or the request's key expires, is revoked or is disabled.
func (s *Sessions) Begin(request context.Context) (context.Context, func()) {
	return s.begin(request, false)
}

// BeginWrite is Begin for a request that writes, which also ends when its key is made read-only.
func (s *Sessions) BeginWrite(request context.Context) (context.Context, func()) {
	return s.begin(request, true)
}

func (s *Sessions) begin(request context.Context, writes bool) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(request)
	stopDrain := context.AfterFunc(s.draining, func() { cancel(eventlog.Stopping()) })
	stopKey := KeyOf(ctx).Watch(func(latest *auth.Key) {
		if latest == nil {
			cancel(fault.New(fault.Unauthenticated, "key_invalid", "The key has been revoked."))
		} else if err := latest.CheckUsable(writes); err != nil {
			cancel(err)
		}
	})
	stopToken := KeyOf(ctx).WatchToken(func() { cancel(auth.TokenRevoked()) })
	stopExpiry := func() bool { return false }
	if expires := KeyOf(ctx).Expires; !expires.IsZero() {
		stopExpiry = time.AfterFunc(expires.Sub(s.now()), func() { cancel(auth.TokenExpired()) }).Stop
	}
	return ctx, func() {
		stopExpiry()
		stopDrain()
		stopKey()
		stopToken()
		cancel(nil)
	}
}

// AfterFunc is context.AfterFunc with a stop that also waits for f, so that f cannot touch a connection that has
// moved on to its next request.
func AfterFunc(ctx context.Context, f func()) (stop func()) {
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
