package enrich

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/maypok86/otter/v2"

	"github.com/millrace/millrace/internal/base/caching"
	"github.com/millrace/millrace/internal/base/retry"
)

const (
	// A host is left alone after this many failures in a row, for a time that doubles while it keeps failing.
	failuresAllowed = 10
	firstBackoff    = time.Second
	longestBackoff  = time.Minute
	// longestRetryAfter bounds what a host may ask for.
	longestRetryAfter = 15 * time.Minute
	hostsKept         = 20_000
)

var errHostBusy = errors.New("the host is being left alone")

// hosts limits the concurrent requests to each host, and backs off from those that fail.
type hosts struct {
	limit int
	// patience is the longest that a fetch waits for its turn at a host.
	patience time.Duration
	now      func() time.Time
	known    caching.Cache[string, *host]
}

type host struct {
	*hosts
	busy chan struct{}

	mu       sync.Mutex
	failures int
	// backoffs counts the pauses since the last success.
	backoffs int
	until    time.Time
}

func newHosts(limit int, patience time.Duration, now func() time.Time) *hosts {
	known := caching.New(&otter.Options[string, *host]{MaximumSize: hostsKept})
	return &hosts{limit: limit, patience: patience, now: now, known: known}
}

// acquire takes one of a host's slots, which the caller must release.
func (hs *hosts) acquire(ctx context.Context, address string) (*host, error) {
	h, _ := hs.known.ComputeIfAbsent(address, func() (*host, bool) {
		return &host{hosts: hs, busy: make(chan struct{}, hs.limit)}, false
	})
	h.mu.Lock()
	wait := h.until.Sub(hs.now())
	h.mu.Unlock()
	if wait > hs.patience {
		return nil, errHostBusy
	}
	if wait > 0 && retry.Pause(ctx, wait) != nil {
		return nil, context.Cause(ctx)
	}
	// A free slot comes first. If this goroutine were held up after starting the timer, both would be ready.
	select {
	case h.busy <- struct{}{}:
		return h, nil
	default:
	}
	select {
	case h.busy <- struct{}{}:
		return h, nil
	case <-time.After(hs.patience):
		return nil, errHostBusy
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// release frees the slot, and backs off from a host that keeps failing.
func (h *host) release(a *hopResult) {
	<-h.busy
	h.mu.Lock()
	defer h.mu.Unlock()
	now := h.now()
	switch {
	case !a.hostFailed():
		h.failures, h.backoffs = 0, 0
	case now.Before(h.until): // it began before the backoff did
	default:
		h.failures++
		if h.failures >= failuresAllowed || a.throttled() {
			h.backoffs++
			pause := retry.Backoff{First: firstBackoff, Longest: longestBackoff}.After(h.backoffs)
			h.until = now.Add(max(pause, min(a.retryAfter, longestRetryAfter)))
		}
	}
}
