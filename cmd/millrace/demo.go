package main

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/alecthomas/kong"
	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/client"
	"github.com/millrace/millrace/internal/auth"
	"github.com/millrace/millrace/internal/cli"
	"github.com/millrace/millrace/internal/demo"
	"github.com/millrace/millrace/internal/server"
)

type demoFlags struct {
	Demo demoSwitch `help:"Run a made-up world in a temporary folder, and print links to its console and its example app. Of the other flags, only --listen and those for logs apply."`
}

type demoSwitch bool

// BeforeReset runs before kong reads environment variables. Those are meant for a real server, so --demo reads none.
func (demoSwitch) BeforeReset(parsed *kong.Context, own *kong.Path) error { //nolint:unparam // kong asks for an error
	if on, _ := parsed.FlagValue(own.Flag).(demoSwitch); !on {
		return nil
	}
	for _, flag := range parsed.Flags() {
		flag.Tag.Envs = nil
	}
	used := []string{"demo", "help", "listen", "log-level", "log-format"}
	for _, given := range parsed.Path {
		if given.Flag != nil && !slices.Contains(used, given.Flag.Name) {
			_, _ = fmt.Fprintf(parsed.Stderr, "The demo ignores --%s.\n", given.Flag.Name) // standard error
		}
	}
	return nil
}

func (d demoFlags) serve(ctx context.Context, t cli.Terminal, config server.Config) (err error) {
	if !d.Demo {
		return server.Serve(ctx, config, func(string) {})
	}
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGHUP) // a terminal that is closed leaves no folder behind
	defer stop()
	dir, err := os.MkdirTemp("", "millrace-demo-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	world, err := demo.Open(ctx, config.Logger)
	if err != nil {
		return err
	}
	defer world.Close()

	key := auth.NewSecret()
	group, running := errgroup.WithContext(ctx)
	group.Go(func() error {
		return server.Serve(running, demoConfig(config, dir, key, world.Shortener()), func(url string) {
			// A browser cannot open a wildcard address.
			url = strings.NewReplacer("//[::]:", "//127.0.0.1:", "//0.0.0.0:", "//127.0.0.1:").Replace(url)
			group.Go(func() error {
				return world.Run(running, client.Client{URL: url, Key: key}, func() {
					address := strings.TrimPrefix(url, "http://")
					_, _ = fmt.Fprintf(t.Out, demoWelcome, url, key, address, world.SocialURL()) // only for show
				})
			})
		})
	})
	if err := group.Wait(); ctx.Err() == nil || !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}

const demoWelcome = `
The demo is running. Open the console, signed in:

    %[1]s/console/#key=%[2]s

Or a social app that is built on it:

    %[4]s

Or use the command line, in another terminal:

    export MILLRACE_URL=%[3]s MILLRACE_KEY=%[2]s
    millrace tail wildlife

Ctrl-C stops it, and removes all its data.

`

// demoConfig starts from nothing, so that no setting of a real server can reach the demo.
// The short queues and the early archive put all three tiers of a timeline within a few pages.
func demoConfig(given server.Config, dir, key, shortener string) server.Config {
	return server.Config{
		Listen:         given.Listen,
		Logger:         demo.Quiet(given.Logger),
		Version:        given.Version,
		DataDir:        dir,
		AdminKey:       key,
		Retention:      time.Hour,
		RetentionBytes: 256 << 20,
		DiskReserve:    64 << 20,
		ArchiveAfter:   5 * time.Minute,
		Timelines:      server.TimelineConfig{QueueEntries: 50},
		Links:          server.LinksConfig{Shorteners: []string{shortener}, Pages: true},
		OutboundAllow:  []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")},
	}
}
