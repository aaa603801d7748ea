package server

import (
	"log/slog"
	"net/http"
	"time"

	"github.com/millrace/millrace/internal/api"
	"github.com/millrace/millrace/internal/api/console"
	"github.com/millrace/millrace/internal/auth"
	"github.com/millrace/millrace/internal/cluster"
)

// maxConnections has room for every reader and live timeline, and half as many again.
const maxConnections = 150_000

// httpServer bounds what a client may hold without a route's leave. A route that wants a body, or
// has much to send, moves the deadlines. One that wants none would otherwise wait for it for ever.
func (e *Engine) httpServer(handler http.Handler) *http.Server {
	server := &http.Server{
		Handler:        handler,
		ReadTimeout:    10 * time.Second,
		WriteTimeout:   time.Minute,
		IdleTimeout:    2 * time.Minute,
		MaxHeaderBytes: 64 << 10,
		ErrorLog:       slog.NewLogLogger(e.Logger.Handler(), slog.LevelWarn),
	}
	api.LimitConnections(server, int(min(maxConnections, mostFiles()/4*3)))
	return server
}

func (e *Engine) withConsole(handler http.Handler) http.Handler {
	if e.Node != nil && !e.Node.Has(cluster.Web) {
		return handler
	}
	return console.New(handler, e.Keys, auth.NewSessions(e.Keys, e.Node), e.Barrier.Pass, e.config.PublicURL)
}
