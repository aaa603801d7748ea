// Package retry computes the pauses between attempts, and waits for them.
package retry

import (
	"context"
	"math/rand/v2"
	"time"
)

// Backoff is a pause that doubles with each failure in a row, from First up to Longest.
type Backoff struct {
	First, Longest time.Duration
}

// After returns the pause after so many failures in a row.
func (b Backoff) After(failures int) time.Duration {
	pause := b.First
	for doubled := 1; doubled < failures && pause < b.Longest; doubled++ {
		pause *= 2
	}
	return min(pause, b.Longest)
}

// Jittered is After with up to a fifth taken off at random, so that those who failed together do not retry together.
func (b Backoff) Jittered(failures int) time.Duration {
	pause := b.After(failures)
	return pause - Jitter(pause)
}

// Jitter returns a random duration of up to a fifth of pause.
func Jitter(pause time.Duration) time.Duration { return rand.N(pause/5 + 1) }

// Pause waits for d. It returns the context's error if that ends first.
func Pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
