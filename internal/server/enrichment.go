package server

import (
	"cmp"
	"time"

	"github.com/millrace/millrace/internal/base/outbound"
	"github.com/millrace/millrace/internal/stream/enrich"
)

// LinksConfig sets up link expansion. A zero field takes its default.
type LinksConfig struct {
	// Shorteners are hosts to add to the built-in ones.
	Shorteners          []string
	Deadline            time.Duration
	Pages               bool
	Fetchers, HostLimit int
}

// enrichment lists every enricher that a stream may ask for.
func enrichment(c *Config, client *outbound.Client) (enrich.Config, error) {
	config := enrich.Config{
		Deadline:   cmp.Or(c.Links.Deadline, enrich.DefaultDeadline),
		Fetchers:   c.Links.Fetchers,
		GroupLimit: cmp.Or(c.Links.HostLimit, enrich.DefaultGroupLimit),
		Now:        c.Now,
	}
	shorteners, err := enrich.NewShorteners(c.Links.Shorteners)
	config.Enrichers = []enrich.Enricher{
		enrich.NewLinks(enrich.LinksConfig{
			Client:     client,
			Shorteners: shorteners,
			Pages:      c.Links.Pages,
			HostLimit:  config.GroupLimit,
			Patience:   config.Deadline / 3,
			Now:        c.Now,
		}),
	}
	return config, err
}
