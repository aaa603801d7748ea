// Package server puts the server together. It is the only package that knows all the others.
package server

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"time"
)

// Each step of a shutdown gets this long. Nothing acknowledged depends on any of them.
const shutdownStep = 10 * time.Second

// Serve runs a server until ctx ends, and then shuts it down in order: requests, stages, stores.
// It calls ready with the server's URL once requests are being answered.
func Serve(ctx context.Context, c Config, ready func(url string)) (err error) {
	if err := c.checkCluster(); err != nil {
		return err
	}
	c.fillDefaults()
	var closers []func() error
	defer func() {
		for _, closer := range slices.Backward(closers) {
			err = errors.Join(err, closer())
		}
	}()
	if !c.clustered() {
		unlock, err := lockFolder(c.DataDir)
		if err != nil {
			return err
		}
		closers = append(closers, unlock)
		if err := checkRestored(c.DataDir); err != nil {
			return err
		}
		makePrivate(c.DataDir, c.Logger)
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
	if c.AdminKey, err = adminKey(&c); err != nil {
		return err
	}
	e, err := open(ctx, &c, func(closer func() error) { closers = append(closers, closer) })
	if err != nil {
		return err
	}
	defer e.Outbound.Close()
	return e.serve(ctx, listener, ready)
}

func (e *Engine) serve(ctx context.Context, listener net.Listener, ready func(url string)) (err error) {
	// The loops outlast ctx, to finish the requests that are under way. If one fails, everything stops.
	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	ctx, fail := context.WithCancel(ctx)
	stopped := make(chan error)
	go func() {
		err := e.mode.run(running)
		stop()
		fail()
		stopped <- err
	}()
	defer func() {
		stop()
		err = errors.Join(err, <-stopped)
	}()
	if e.mode.warm(ctx) != nil {
		return nil // asked to stop, or a loop failed and says why
	}

	handler := e.newAPI()
	server := e.httpServer(e.withConsole(handler))
	served := make(chan error, 1)
	go func() {
		served <- server.Serve(listener)
		fail()
	}()
	url := e.config.urlOf(listener)
	stats := e.Matches.Stats()
	if e.Node == nil {
		e.Logger.Info("listening", "url", url, "data", e.config.DataDir, "streams", stats.Streams, "rules", stats.Rules,
			"version", e.Version)
	} else {
		e.Logger.Info("listening", "url", url, "node", e.Node.Name, "roles", e.Node.Roles, "version", e.Version)
	}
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
	step("stages", e.mode.flush)
	if err := <-served; !errors.Is(err, http.ErrServerClosed) {
		return fmt.Errorf("serving: %w", err)
	}
	return nil
}
