package matcher

import (
	"context"
	"time"

	"github.com/millrace/millrace/internal/base/retry"
)

// tuneLoop tunes the index as posts teach it, soon at first and then rarely, after many new rules, and when asked to.
func (l *lane) tuneLoop(ctx context.Context) error {
	const firstPosts, mostPosts = 5000, 1_000_000
	var tuned Stats
	for {
		asked := false
		select {
		case <-l.retune:
			asked = true
		case <-time.After(time.Second):
		case <-ctx.Done():
			return ctx.Err()
		}
		now := l.stats()
		if asked || now.Posts-tuned.Posts >= min(firstPosts+4*tuned.Posts, mostPosts) || now.Rules > 1000+2*tuned.Rules {
			began := time.Now()
			l.set.tune()
			tuned = now
			_ = retry.Pause(ctx, time.Since(began)) // asking again and again takes at most half of a core
		}
	}
}
