package server

import (
	"context"

	"github.com/millrace/millrace/internal/base/pack"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/timeline"
)

// A node's copies are its log, with the tombstones in it, and its caches of posts, relations, keys and the spotlight.

// The topics of the bulletin, beside the fan-out's. reloadTopic says that any key, or anything in the spotlight, may
// have changed.
const keyTopic, spotlightTopic, reloadTopic = "key", "spotlight", "reload"

// catchUp is a round of the barrier.
func (m *member) catchUp(ctx context.Context) (eventlog.Position, error) {
	status, err := m.bulletin.CatchUp(ctx)
	r := pack.NewReader(status)
	head := eventlog.Position(r.Uint())
	floor := eventlog.Position(r.Uint())
	if err == nil {
		err = m.reach(ctx, head)
	}
	if err == nil {
		m.Log.RaiseFloor(floor)
	}
	return head, err
}

// status is what the pipeline gives catchUp.
func (m *member) status() []byte {
	return pack.AppendUint(pack.AppendUint(nil, m.Log.Head()), m.Log.Floor())
}

func (m *member) reach(ctx context.Context, p eventlog.Position) error {
	if !m.followsLog {
		return nil
	}
	return m.Log.Reach(ctx, p)
}

// Read implements cluster.Reader.
func (m *member) Read(ctx context.Context, topic string, data []byte) error {
	switch topic {
	case timeline.Topic:
		return m.hearStore(ctx, data, false)
	case keyTopic:
		return m.Keys.Refresh(ctx, string(data))
	case spotlightTopic:
		return m.Spotlight.Hear(ctx, data)
	}
	return m.reload(ctx)
}

// Restart implements cluster.Reader.
func (m *member) Restart(ctx context.Context, summary []byte) error {
	if err := m.reload(ctx); err != nil {
		return err
	}
	return m.hearStore(ctx, summary, true)
}

func (m *member) reload(ctx context.Context) error {
	if err := m.Keys.Refresh(ctx, ""); err != nil {
		return err
	}
	return m.Spotlight.Hear(ctx, nil)
}

func (m *member) hearStore(ctx context.Context, data []byte, gap bool) error {
	news, err := timeline.ReadUpdate(data)
	if err == nil {
		err = m.reach(ctx, news.Position) // for its tombstones
	}
	if err != nil {
		return err
	}
	m.Spotlight.Forget(news.Blockers)
	m.Timelines.ApplyUpdate(news, gap)
	m.Store.Advance(news.Position)
	return nil
}
