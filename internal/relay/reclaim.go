package relay

import (
	"context"
	"errors"
	"time"

	"github.com/millrace/millrace/internal/store/sqldb"
)

// reclaim ends the leases of nodes that are gone, so that their comments need not wait for those to run out. A webhook
// site and a Webmention's receiver can detect a repeat. WordPress cannot while the first request is under way, so
// its leases are left alone.
func (r *Relay) reclaim(ctx context.Context) error {
	leased, err := sqldb.Column[string](ctx, r.DB,
		`SELECT id FROM comments WHERE due_ms > 0 AND due_ms <= $1 AND lease_ms > $1`, r.Now().UnixMilli())
	for _, id := range leased {
		if c, err := r.Find(ctx, id); err != nil || !r.abandoned(c) {
			continue
		}
		_, failure := r.change(ctx, id, func(_ context.Context, _ sqldb.Tx, c *Comment) error {
			if !r.abandoned(c) {
				return errNotDue
			}
			c.Delivery.Lease = time.Time{}
			c.Delivery.Node = ""
			return nil
		})
		if !errors.Is(failure, errNotDue) {
			err = errors.Join(err, failure)
		}
	}
	return err
}

func (r *Relay) abandoned(c *Comment) bool {
	d := &c.Delivery
	switch {
	case d.Node == "" || d.Route == WordPress:
		return false
	case d.Node == r.Peers.Self():
		_, underWay := r.attempts.Load(c.ID)
		return !underWay
	default:
		return r.Peers.HasLeft(d.Node)
	}
}
