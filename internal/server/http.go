package server

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/millrace/millrace/internal/api"
	"github.com/millrace/millrace/internal/api/console"
	"github.com/millrace/millrace/internal/api/middleware"
	"github.com/millrace/millrace/internal/auth"
	"github.com/millrace/millrace/internal/cluster"
)

// maxConnections has room for every reader and live timeline, and half as many again.
const maxConnections = 150_000

// httpServer is the running HTTP server. Requests reach the routes once its startup has ended.
type httpServer struct {
	*http.Server
	url     string
	startup *api.Startup
	served  chan error
}

// startHTTP serves a listener, and calls ended when it no longer does.
func startHTTP(c *Config, listener net.Listener, ended func()) *httpServer {
	s := &httpServer{url: c.urlOf(listener), startup: api.NewStartup(c.Logger), served: make(chan error, 1)}
	// These bound what a client may hold unless its route allows more. A route that wants a body, or has much to send,
	// moves the deadlines. One that wants no body would otherwise wait for it for ever.
	s.Server = &http.Server{
		Handler:        s.startup,
		ReadTimeout:    10 * time.Second,
		WriteTimeout:   time.Minute,
		IdleTimeout:    2 * time.Minute,
		MaxHeaderBytes: 64 << 10,
		ErrorLog:       slog.NewLogLogger(c.Logger.Handler(), slog.LevelWarn),
	}
	middleware.LimitConnections(s.Server, int(min(maxConnections, mostFiles()/4*3)))
	go func() {
		s.served <- s.Serve(listener)
		ended()
	}()
	return s
}

// close ends every connection, and reports whether the server had failed before that.
func (s *httpServer) close() error {
	s.startup.End(nil)
	_ = s.Close() // Serve says what matters
	if err := <-s.served; !errors.Is(err, http.ErrServerClosed) {
		return fmt.Errorf("serving: %w", err)
	}
	return nil
}

func (e *Engine) withConsole(handler http.Handler) http.Handler {
	if e.Node != nil && !e.Node.Has(cluster.Web) {
		return handler
	}
	return console.New(handler, e.Keys, auth.NewSessions(e.Keys, e.Peers()), e.Barrier.Pass, e.config.PublicURL)
}
