package server

import (
	"context"

	"github.com/millrace/millrace/internal/base/retry"
	"github.com/millrace/millrace/internal/cluster"
	"github.com/millrace/millrace/internal/store/projection"
)

// Some things, such as keys and the spotlight, change in SQL and not through the log. The node that changes them has
// the pipeline publish their invalidations.

func (n *node) announce(ctx context.Context, stale projection.Invalidations) error {
	ctx, cancel := context.WithTimeout(ctx, cluster.TakeoverTimeout)
	defer cancel()
	if err := n.tellIfReadable(ctx, stale); err != nil {
		return err
	}
	return n.Barrier.Pass(ctx)
}

func (n *node) tellOthers(ctx context.Context, stale projection.Invalidations) error {
	ctx, cancel := context.WithTimeout(ctx, cluster.TakeoverTimeout)
	defer cancel()
	err := n.invalidations.Announce(ctx, invalidationsUpdate, stale.Encode())
	if err != nil {
		n.unannounced.Notify()
	}
	return err
}

// tellIfReadable is for what may make every node read the database, and answer nothing until it has.
func (n *node) tellIfReadable(ctx context.Context, stale projection.Invalidations) error {
	ctx, cancel := context.WithTimeout(ctx, cluster.TakeoverTimeout)
	defer cancel()
	if err := n.DB.Reader.PingContext(ctx); err != nil {
		n.unannounced.Notify()
		return err
	}
	return n.tellOthers(ctx, stale)
}

// retryAnnouncements makes up for those that failed, until ctx ends.
func (n *node) retryAnnouncements(ctx context.Context) {
	for {
		select {
		case <-n.unannounced:
			if n.tellIfReadable(ctx, projection.Invalidations{unannouncedTopic: nil}) != nil {
				_ = retry.Pause(ctx, cluster.Heartbeat)
			}
		case <-ctx.Done():
			return
		}
	}
}
