package matcher

import (
	"context"
	"time"

	"github.com/millrace/millrace/internal/base/pace"
	"github.com/millrace/millrace/internal/base/retry"
)

// bulkPosts a second are too many for anyone to be waiting on each. Tuning is then worth having soon.
const bulkPosts = 15_000

// tuneLoop tunes the index as posts teach it, soon at first and then rarely, after many new rules, and when asked to.
func (l *lane) tuneLoop(ctx context.Context) error {
	const firstPosts, mostPosts = 5000, 1_000_000
	var tuned Stats
	for {
		before := l.stats()
		asked := false
		select {
		case <-l.retune:
			asked = true
		case <-time.After(time.Second):
		case <-ctx.Done():
			return ctx.Err()
		}
		now := l.stats()
		isDue := now.Posts-tuned.Posts >= min(firstPosts+4*tuned.Posts, mostPosts) || now.Rules > 1000+2*tuned.Rules
		if !asked && !isDue {
			continue
		}
		pause := func() {}
		if arrived := now.Posts - before.Posts; !asked && arrived > 0 && arrived < bulkPosts {
			pause = new(pace.Pacer).Yield
		}
		began := time.Now()
		l.set.tune(pause)
		tuned = now
		_ = retry.Pause(ctx, time.Since(began)) // asking again and again takes at most half of a core
	}
}
