package server

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"time"
)

// Each step of a shutdown gets this long. Nothing acknowledged depends on any of them.
const shutdownStep = 10 * time.Second

// Serve runs a server until ctx ends, and then shuts it down in order: requests, stages, stores.
//
// It answers requests as soon as its data is open. It calls ready with its URL later, once the stages have also caught
// up with what they found in the log.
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

	// Health checks are answered from here on, however long the data takes to open.
	ctx, fail := context.WithCancel(ctx)
	defer fail()
	web := startHTTP(&c, listener, fail)
	defer func() { err = errors.Join(err, web.close()) }()
	e, err := open(ctx, &c, func(closer func() error) { closers = append(closers, closer) })
	if err != nil {
		return explainFullDisk(&c, err)
	}
	defer e.Outbound.Close()
	return e.serve(ctx, web, ready)
}

func (e *Engine) serve(ctx context.Context, web *httpServer, ready func(url string)) (err error) {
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

	routes := e.newAPI()
	web.startup.End(e.withConsole(routes))
	if e.config.clustered() {
		e.Logger.Info("listening", "url", web.url, "node", e.Node.Name, "roles", e.Node.Roles, "version", e.Version)
	} else {
		e.Logger.Info("listening", "url", web.url, "data", e.config.DataDir, "version", e.Version)
	}
	e.announceConsole()
	// An error means that the server was asked to stop, or that a loop has failed and says why.
	if e.mode.awaitCaughtUp(ctx) == nil {
		ready(web.url)
	}
	<-ctx.Done()

	e.Logger.Info("shutting down")
	routes.Drain()
	step := func(what string, do func(context.Context) error) {
		timed, cancel := context.WithTimeout(running, shutdownStep)
		defer cancel()
		if err := do(timed); err != nil {
			e.Logger.Warn("gave up waiting for "+what, "error", err)
		}
	}
	step("requests", web.Shutdown)
	_ = web.Close() // only cuts off what Shutdown gave up on
	routes.WaitForSockets()
	step("stages", e.mode.flush)
	return nil
}
