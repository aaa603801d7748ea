// Package demo simulates a small social network, and drives a server with it through the public API.
//
// The simulated world has people who post, follow, comment and enter the spotlight, and a web of its own on
// loopback: a blog, a shortener, a firehose, portraits, the example app and receivers for webhooks. It talks to nothing else.
package demo

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/client"
	"github.com/millrace/millrace/internal/base/retry"
)

// World is the people and their web.
type World struct {
	web    *web
	people []*person
	logger *slog.Logger
}

// Open starts the world's web.
func Open(ctx context.Context, logger *slog.Logger) (*World, error) {
	web, err := openWeb(ctx)
	if err != nil {
		return nil, fmt.Errorf("starting the demo's web: %w", err)
	}
	return &World{web: web, people: makePeople(web), logger: logger}, nil
}

// Shortener returns the host and port whose links the server is to expand.
func (w *World) Shortener() string { return w.web.shortener.Addr }

// Close stops the world's web.
func (w *World) Close() { w.web.close() }

// activity is something that the world does over and over, about once in its period.
type activity struct {
	name   string
	period time.Duration
	do     func(context.Context) error
}

// A worldPart sets up one feature on the server, and returns the activities that keep it busy.
type worldPart func(context.Context, client.Client) ([]activity, error)

// Run fills an empty server, calls ready, and keeps the world going until ctx ends. admin has the admin key.
func (w *World) Run(ctx context.Context, admin client.Client, ready func()) error {
	var activities []activity
	parts := []worldPart{w.startStreams, w.startSources, w.startPeople, w.startSocial, w.startSpotlight, w.startComments}
	for _, part := range parts {
		more, err := part(ctx, admin)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			return fmt.Errorf("setting up the demo: %w", err)
		}
		activities = append(activities, more...)
	}
	ready()
	var running sync.WaitGroup
	for _, a := range activities {
		running.Go(func() { w.repeat(ctx, a) })
	}
	running.Wait()
	return ctx.Err()
}

// repeat runs an activity until ctx ends. It goes on after failures, and logs only the first, as the visitor is free to
// delete a stream or revoke a key.
func (w *World) repeat(ctx context.Context, a activity) {
	reported := false
	for {
		if err := a.do(ctx); err != nil && !reported && ctx.Err() == nil {
			reported = true
			w.logger.Warn("a part of the demo failed, and will keep trying", "part", a.name, "error", err)
		}
		if retry.Pause(ctx, a.period/2+rand.N(a.period)) != nil {
			return
		}
	}
}

// call sends a request and discards its reply.
func call(ctx context.Context, c client.Client, method, path string, body any) error {
	if _, err := client.Call[struct{}](ctx, c, method, path, body); err != nil {
		return fmt.Errorf("%s %s: %w", method, path, err)
	}
	return nil
}

// bulk sends lines, none of which may be rejected.
func bulk(ctx context.Context, c client.Client, path string, lines []byte) error {
	reply, err := client.Call[struct{ Errors []struct{ Reason string } }](ctx, c, "POST", path, lines)
	if len(reply.Errors) > 0 {
		return fmt.Errorf("POST %s: %s", path, reply.Errors[0].Reason)
	}
	return err
}

// accepted turns a rejected post in the result of an ingest into an error.
func accepted(result client.Ingested, err error) error {
	if len(result.Rejected) > 0 {
		return errors.New("a post was rejected: " + result.Rejected[0].Reason)
	}
	return err
}

// inParallel does many small writes at once, so that they share a group commit.
func inParallel[T any](items []T, do func(T) error) error {
	var group errgroup.Group
	group.SetLimit(32)
	for _, item := range items {
		group.Go(func() error { return do(item) })
	}
	return group.Wait()
}

type keySettings struct {
	Name       string   `json:"name"`
	Scopes     []string `json:"scopes"`
	Streams    []string `json:"streams,omitempty"`
	Providers  []string `json:"providers,omitempty"`
	DailyLimit int      `json:"daily_limit,omitempty"`
}

// withKey returns a client with a new key, as each part of a real app would have its own.
func withKey(ctx context.Context, admin client.Client, settings keySettings) (client.Client, error) {
	made, err := client.Call[struct{ Key string }](ctx, admin, "POST", client.Path("keys"), settings)
	admin.Key = made.Key
	return admin, err
}
