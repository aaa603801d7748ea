package pace

import (
	"context"
	"time"

	"github.com/millrace/millrace/internal/base/retry"
)

// Turns shares some cores among jobs, in the order in which they ask. After each turn its core is left idle for as
// long, so the jobs together take at most half of those cores' time.
type Turns struct {
	// free has a value for each core that is not in use: the rest that it is owed, which was too short to sleep for.
	free    chan time.Duration
	longest time.Duration
}

// NewTurns returns turns on so many cores. A job that yields gives up its core once it has had it for longest.
func NewTurns(cores int, longest time.Duration) *Turns {
	t := &Turns{free: make(chan time.Duration, cores), longest: longest}
	for range cores {
		t.free <- 0
	}
	return t
}

// Take waits for a turn, and does work in it. Work that cannot end soon calls yield every few milliseconds, which may
// wait for another turn. Once ctx has ended, yield returns false and Take an error.
func (t *Turns) Take(ctx context.Context, work func(yield func() bool)) error {
	current := turn{Turns: t}
	if current.begin(ctx) {
		work(func() bool { return current.yield(ctx) })
		current.end(ctx)
	}
	return ctx.Err()
}

type turn struct {
	*Turns
	held  bool
	began time.Time
	owed  time.Duration
}

func (t *turn) begin(ctx context.Context) bool {
	select {
	case t.owed = <-t.free:
		t.held = true
		t.began = time.Now()
	case <-ctx.Done():
	}
	return t.held
}

func (t *turn) yield(ctx context.Context) bool {
	if t.held && time.Since(t.began) >= t.longest {
		t.end(ctx)
		t.begin(ctx)
	}
	return ctx.Err() == nil
}

func (t *turn) end(ctx context.Context) {
	if !t.held {
		return
	}
	t.owed += time.Since(t.began)
	if t.owed >= time.Millisecond {
		_ = retry.Pause(ctx, t.owed) // a job that has been ended does not wait for that
		t.owed = 0
	}
	t.held = false
	t.free <- t.owed
}
