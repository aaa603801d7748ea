package projection

import (
	"context"
	"time"

	"github.com/millrace/millrace/internal/eventlog"
)

// deliveryPatience is how long a request waits for the fan-out before it hurries the store again.
const deliveryPatience = 10 * time.Millisecond

// AddFanout returns a stage for the fan-out to advance, which [Stage.Sync] waits for too. It may be called once, before
// Load.
func (t *Tracker) AddFanout() *eventlog.Stage {
	t.delivered = t.log.NewStage("fanout", t.Stored().Position())
	return t.delivered
}

// awaitDelivered returns once the fan-out has passed p, which every partition has stored. One partition's transaction
// may have gone further than the others', and is then delivered only after their next.
func (t *Tracker) awaitDelivered(ctx context.Context, p eventlog.Position, timeout <-chan time.Time) error {
	for t.delivered != nil && t.delivered.Position() < p {
		moved := t.delivered.Moved()
		if t.delivered.Position() >= p {
			break
		}
		var check <-chan time.Time
		if len(t.hurry) > 1 {
			check = time.After(deliveryPatience)
		}
		select {
		case <-moved:
		case <-check:
			if err := t.Available(); err != nil {
				return err
			}
			t.Hurry()
		case <-timeout:
			return errBehind
		case <-ctx.Done():
			return errBehind
		}
	}
	return nil
}
