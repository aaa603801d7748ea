// Package app puts the server together. It is the only package that knows all the others.
package app

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"path/filepath"
	"time"

	"github.com/millrace/millrace/internal/api"
	"github.com/millrace/millrace/internal/database"
	"github.com/millrace/millrace/internal/eventlog"
)

// Each step of a shutdown gets this long. Nothing acknowledged depends on any of them.
const shutdownStep = 10 * time.Second

// Serve runs a server until ctx ends, and then shuts it down in order: requests, stages, stores.
// It calls ready with the server's URL once requests are being answered.
func Serve(ctx context.Context, c Config, ready func(url string)) (err error) {
	c.fillDefaults()
	unlock, err := lockFolder(c.DataDir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, unlock()) }()
	if err := checkRestored(c.DataDir); err != nil {
		return err
	}
	// Before the slow steps, so that a port in use is reported at once.
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", c.Listen)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --listen", err)
	}
	defer listener.Close()
	if c.WrapListener != nil {
		listener = c.WrapListener(listener)
	}
	if listener, err = withTLS(listener, &c); err != nil {
		return err
	}
	if c.PublicURL, err = publicURL(c.PublicURL, c.urlOf(listener)); err != nil {
		return err
	}
	key, err := adminKey(&c)
	if err != nil {
		return err
	}

	db, err := database.OpenSQLite(ctx, filepath.Join(c.DataDir, databaseFile))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	logDir := filepath.Join(c.DataDir, logFolder)
	nats, err := eventlog.StartEmbedded(logDir, c.Logger)
	if err != nil {
		return err
	}
	defer nats.Close()
	e, err := openEngine(ctx, &c, db, nats.Streams, key)
	if err != nil {
		return fmt.Errorf("opening %s and %s: %w", logDir, databaseFile, err)
	}
	return e.serve(ctx, listener, ready)
}

func (e *engine) serve(ctx context.Context, listener net.Listener, ready func(url string)) (err error) {
	// The loops outlast ctx, to finish the requests that are under way. If one fails, everything stops.
	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	ctx, fail := context.WithCancel(ctx)
	stopped := make(chan error)
	go func() {
		err := e.run(running)
		stop()
		fail()
		stopped <- err
	}()
	defer func() {
		stop()
		err = errors.Join(err, <-stopped)
	}()
	if e.Matcher.WaitSaved(ctx, e.Log.Head()) != nil {
		return nil // asked to stop, or a loop failed and says why
	}

	handler := api.New(e.Parts)
	server := e.httpServer(e.withConsole(handler))
	served := make(chan error, 1)
	go func() {
		served <- server.Serve(listener)
		fail()
	}()
	url, stats := e.config.urlOf(listener), e.Matcher.Stats()
	e.Logger.Info("listening", "url", url, "data", e.config.DataDir, "streams", stats.Streams, "rules", stats.Rules, "version", e.Version)
	ready(url)
	<-ctx.Done()

	e.Logger.Info("shutting down")
	handler.Drain()
	step := func(what string, do func(context.Context) error) {
		timed, cancel := context.WithTimeout(running, shutdownStep)
		defer cancel()
		if err := do(timed); err != nil {
			e.Logger.Warn("gave up waiting for "+what, "error", err)
		}
	}
	step("requests", server.Shutdown)
	_ = server.Close() // only cuts off what Shutdown gave up on
	handler.WaitForSockets()
	step("stages", e.settle)
	if err := <-served; !errors.Is(err, http.ErrServerClosed) {
		return fmt.Errorf("serving: %w", err)
	}
	return nil
}
