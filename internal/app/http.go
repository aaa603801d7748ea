package app

import (
	"log/slog"
	"net/http"
	"time"
)

// httpServer bounds what a client may hold before a route has its request. The routes set their own deadlines from there on.
func (e *engine) httpServer(handler http.Handler) *http.Server {
	return &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
		ErrorLog: slog.NewLogLogger(e.Logger.Handler(), slog.LevelWarn)}
}
