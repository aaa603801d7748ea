package source

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/millrace/millrace/internal/base/outbound"
	"github.com/millrace/millrace/internal/base/retry"
	"github.com/millrace/millrace/internal/codec/network"
)

// connector runs one source. Its settings never change: new ones make a new connector.
type connector struct {
	*Manager
	name      string
	settings  Settings
	createdAt time.Time
	scrubber  *strings.Replacer
	cancel    context.CancelFunc
	done      sync.WaitGroup

	// Only the connector's goroutine uses these while it runs.
	decoder   network.Decoder
	progress  progress
	unsaved   bool
	jetstream jetstreamState
	refill    refillState
	// advanced is set once an attempt has brought something new.
	advanced bool

	statusMu sync.Mutex
	status   Status
}

func (c *connector) start(ctx context.Context) {
	c.scrubber = c.settings.scrubber()
	c.showCursor()
	if c.settings.Paused {
		c.setState(Paused, time.Time{})
		return
	}
	c.decoder = network.Decoder{Format: c.settings.Format, Origin: c.settings.address().Host}
	attempt := c.streamHTTP
	switch c.settings.Kind {
	case Bluesky:
		attempt = c.streamBluesky
		c.decoder.Format = network.Jetstream
	case Mastodon:
		attempt = c.streamMastodon
		c.decoder.Format = network.Mastodon
	case Feed:
		attempt = c.pollFeed
		c.decoder.Format = network.Feed
		c.decoder.FeedURL = c.settings.identity()
	case HTTP:
	}
	ctx, c.cancel = context.WithCancel(ctx)
	c.done.Go(func() { c.run(ctx, attempt) })
}

func (c *connector) stop() {
	if c.cancel != nil {
		c.cancel()
	}
	c.done.Wait()
}

// stableAfter is how long a connection must last to count as a success, if it brings nothing new.
const stableAfter = time.Minute

// run makes attempts until ctx ends. Only a poll ends without an error.
func (c *connector) run(ctx context.Context, attempt func(context.Context) error) {
	// After a restart, a feed waits out the rest of its interval.
	wait := min(c.progress.PolledAt.Add(c.settings.interval()).Sub(c.Now()), c.settings.interval())
	for failures := 0; ; {
		if failures == 0 && wait > 0 {
			c.setState(Idle, c.Now().Add(wait))
		}
		if retry.Pause(ctx, max(wait, 0)) != nil {
			return
		}
		c.setState(Connecting, time.Time{})
		c.advanced = false
		err := attempt(ctx)
		c.save(ctx)
		if ctx.Err() != nil {
			return
		}
		if err == nil {
			failures = 0
			wait = c.settings.interval()
			continue
		}

		if errors.Is(err, io.EOF) {
			err = errors.New("the server ended the stream")
		}
		reason := c.sanitize(outbound.Cause(err).Error())
		c.updateStatus(func(s *Status) {
			if c.advanced || s.State == Connected && c.Now().Sub(s.Since) > stableAfter {
				failures = 0
			}
			s.Error = reason
		})
		wait = c.settings.backoff(err, failures)
		// Sources that failed together should not come back together.
		wait += retry.Jitter(wait)
		failures++
		c.setState(Retrying, c.Now().Add(wait))
		c.Logger.Warn("a source failed; trying again",
			"source", c.name, "error", reason, "in", wait.Round(time.Millisecond))
	}
}

// backoff returns the pause after a failure, given how many came just before it. The steps for HTTP errors are those
// that X asks for, except that the first is shorter.
func (s *Settings) backoff(err error, earlier int) time.Duration {
	first := 250 * time.Millisecond
	most := 16 * time.Second
	least := time.Duration(0)
	if refusal, ok := errors.AsType[*statusError](err); ok {
		first = time.Second
		most = 320 * time.Second
		least = refusal.retryAfter
		if least == 0 && (refusal.status == http.StatusTooManyRequests || refusal.status == statusEnhanceYourCalm) {
			first = time.Minute
			most = 15 * time.Minute
		}
	}
	if s.Kind == Feed {
		first = max(first, min(s.interval(), 5*time.Second))
		most = max(s.interval(), time.Hour)
	}
	return max(retry.Backoff{First: first, Longest: most}.After(earlier+1), least)
}

// connected notes that the server has answered.
func (c *connector) connected() {
	c.setState(Connected, time.Time{})
	c.updateStatus(func(s *Status) {
		s.Error = ""
		s.Connections++
	})
	if c.settings.Kind != Feed {
		c.Logger.Info("a source connected", "source", c.name)
	}
}
