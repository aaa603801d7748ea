package enrich

import (
	"context"
	"sync/atomic"
)

// Fetchers make the lookups that a stage queues.
type Fetchers interface {
	// reserve returns once a fetcher has room, or nil if ctx ends first. The room is held until release.
	reserve(ctx context.Context) (_ fetch, release func())
}

type fetch func(ctx context.Context, enricher Enricher, key string, report func([]byte)) Outcome

// Local are the fetchers in this process.
type Local struct {
	config  *Config
	busy    chan struct{}
	fetches atomic.Uint64
}

// NewLocal returns as many fetchers as the results' Config says.
func (r *Results) NewLocal() *Local {
	return &Local{config: &r.config, busy: make(chan struct{}, r.config.Fetchers)}
}

// Room returns how many there are.
func (l *Local) Room() int { return cap(l.busy) }

// Fetches returns how many lookups they have begun.
func (l *Local) Fetches() uint64 { return l.fetches.Load() }

func (l *Local) reserve(ctx context.Context) (fetch, func()) {
	select {
	case l.busy <- struct{}{}:
		return l.fetch, func() { <-l.busy }
	case <-ctx.Done():
		return nil, nil
	}
}

func (l *Local) fetch(ctx context.Context, enricher Enricher, key string, report func([]byte)) Outcome {
	l.fetches.Add(1)
	return enricher.Fetch(ctx, key, report)
}
