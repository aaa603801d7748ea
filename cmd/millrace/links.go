package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/millrace/millrace/internal/server"
	"github.com/millrace/millrace/internal/stream/enrich"
)

// linkFlags are the part of serve that is about link expansion.
type linkFlags struct {
	Shortener     []string      `placeholder:"HOST[:PORT]" help:"A host whose links are expanded, beside the built-in ones. May be repeated."`
	LinkDeadline  time.Duration `default:"5s" help:"The longest that a post waits for its links, on enriched streams."`
	LinkPages     bool          `help:"Also read the title and description of the page that a short link leads to."`
	LinkFetchers  int           `default:"2048" help:"How many links are followed at once."`
	LinkHostLimit int           `default:"512" help:"How many of those may be at one host."`
}

func (f *linkFlags) checkLinks() error {
	if _, err := enrich.NewShorteners(f.Shortener); err != nil {
		return fmt.Errorf("--shortener: %w", err)
	}
	if f.LinkDeadline < 100*time.Millisecond || f.LinkDeadline > time.Minute {
		return errors.New("--link-deadline must be from 100ms to 1m")
	}
	if min(f.LinkFetchers, f.LinkHostLimit) < 1 {
		return errors.New("--link-fetchers and --link-host-limit must be at least 1")
	}
	return nil
}

func (f *linkFlags) links() server.LinksConfig {
	return server.LinksConfig{
		Shorteners: f.Shortener,
		Deadline:   f.LinkDeadline,
		Pages:      f.LinkPages,
		Fetchers:   f.LinkFetchers,
		HostLimit:  f.LinkHostLimit,
	}
}
