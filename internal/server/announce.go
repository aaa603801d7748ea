package server

import (
	"context"

	"github.com/millrace/millrace/internal/base/retry"
	"github.com/millrace/millrace/internal/cluster"
)

// Keys and the spotlight change in SQL and not through the log, so the node that changes them tells the others
// (copies.go).

// announceKey returns once this node has acted on a change to a key, and every other will before its next request.
func (m *member) announceKey(ctx context.Context, id string) error {
	ctx, cancel := context.WithTimeout(ctx, cluster.TakeoverTimeout)
	defer cancel()
	if err := m.announceIfReadable(ctx, keyTopic, []byte(id)); err != nil {
		return err
	}
	return m.Barrier.Pass(ctx)
}

// announceSpotlight need not wait for this node, where the spotlight has seen to its own copies.
func (m *member) announceSpotlight(ctx context.Context, news []byte) error {
	return m.announce(ctx, spotlightTopic, news)
}

// announceAgain makes up for announcements that failed, until ctx ends.
func (m *member) announceAgain(ctx context.Context) {
	for {
		select {
		case <-m.unannounced:
			if m.announceIfReadable(ctx, reloadTopic, nil) != nil {
				_ = retry.Pause(ctx, cluster.Heartbeat)
			}
		case <-ctx.Done():
			return
		}
	}
}

// announceIfReadable is for what makes every node read the database, and answer nothing until it has.
func (m *member) announceIfReadable(ctx context.Context, topic string, data []byte) error {
	ctx, cancel := context.WithTimeout(ctx, cluster.TakeoverTimeout)
	defer cancel()
	if err := m.db.Reader.PingContext(ctx); err != nil {
		m.unannounced.Notify()
		return err
	}
	return m.announce(ctx, topic, data)
}

func (m *member) announce(ctx context.Context, topic string, data []byte) error {
	ctx, cancel := context.WithTimeout(ctx, cluster.TakeoverTimeout)
	defer cancel()
	err := m.bulletin.Announce(ctx, topic, data)
	if err != nil {
		m.unannounced.Notify()
	}
	return err
}
