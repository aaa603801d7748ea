package relay

import (
	"context"
	"time"

	"github.com/millrace/millrace/internal/store/sqldb"
)

const (
	// Nothing is put off for longer than longestWait, unless the clock has been put back since.
	longestWait = 6 * time.Hour
	// clockSlack is for nodes whose clocks differ.
	clockSlack = time.Minute
)

// rescheduleAfterClockChange finds deliveries and quotas whose times are too far ahead, as they are after the clock has
// been put back, and moves them to now.
func (r *Relay) rescheduleAfterClockChange(ctx context.Context) error {
	now := r.Now()
	ids, err := sqldb.Column[string](ctx, r.DB, `SELECT id FROM comments WHERE due_ms > 0 AND due_ms > $1 LIMIT 1000`,
		now.Add(longestWait+clockSlack).UnixMilli())
	if err != nil {
		return err
	}
	for _, id := range ids {
		_, err := r.change(ctx, id, func(_ context.Context, _ sqldb.Tx, c *Comment) error {
			d := &c.Delivery
			d.Next = now
			if d.Began.After(now) {
				d.Began = now
			}
			if d.Lease.After(now) {
				d.Lease = now.Add(leaseTime)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	ahead := now.Add(clockSlack).UnixMilli()
	some, err := sqldb.Column[int](ctx, r.DB, `SELECT 1 FROM quotas WHERE started_ms > $1 LIMIT 1`, ahead)
	if len(some) > 0 {
		_, err = r.DB.Writer.ExecContext(ctx, `UPDATE quotas SET started_ms = $2 WHERE started_ms > $1`,
			ahead, now.UnixMilli())
	}
	return err
}
