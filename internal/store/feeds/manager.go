package feeds

import (
	"context"
	"slices"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/store/projection"
)

// Manager changes feeds. Each change returns once it is durable and every list obeys it.
type Manager struct {
	*Store
	posts     *poststore.Store
	sequencer *eventlog.Sequencer
	stage     *projection.Stage
}

// NewManager returns a manager.
func NewManager(store *Store, posts *poststore.Store, sequencer *eventlog.Sequencer, stage *projection.Stage) *Manager {
	return &Manager{store, posts, sequencer, stage}
}

func (m *Manager) write(ctx context.Context, e *eventlog.Event) error {
	position, _, err := m.sequencer.Write(ctx, e)
	if err != nil {
		return err
	}
	return m.stage.Sync(ctx, position)
}

// Declare gives a feed new settings, all or none. before is the feed as the caller read it.
func (m *Manager) Declare(ctx context.Context, before, after Feed) error {
	var batch eventlog.Batch
	for _, e := range Declarations(before, after) {
		batch.Add(e)
	}
	if batch.Len() == 0 {
		return nil
	}
	if err := m.Check(after); err != nil {
		return err
	}
	if err := m.sequencer.WriteBatch(ctx, &batch); err != nil {
		return err
	}
	return m.stage.Sync(ctx, batch.Position())
}

// Empty takes out of a feed all that the log has put there so far. Its settings and followers stay.
// Like Remove, it writes nothing if that would change nothing, so calls that are repeated cannot fill the log.
func (m *Manager) Empty(ctx context.Context, name string) error {
	if err := m.stage.SyncAll(ctx); err != nil {
		return err
	}
	feed := m.Get(name)
	newer, err := m.posts.Keys(ctx, []poststore.Feed{poststore.NamedFeed(name)},
		eventlog.Span{After: feed.Floor, Before: eventlog.MaxKey}, 1)
	if err != nil {
		return err
	}
	backdated, err := m.posts.Keys(ctx, []poststore.Feed{feed.Backdated()}, eventlog.Span{Before: eventlog.MaxKey}, 1)
	if err != nil || len(newer)+len(backdated) == 0 {
		return err
	}
	return m.write(ctx, change{action: empty, Removal: Removal{Feed: name}}.event(Cleared))
}

// Remove takes a post, or one repost, out of a feed, if it has been put there.
func (m *Manager) Remove(ctx context.Context, name, id string) error {
	if err := m.stage.SyncAll(ctx); err != nil {
		return err
	}
	headers, err := m.posts.Headers(ctx, []string{id})
	if err != nil {
		return err
	}
	header := headers[id]
	removal := RemovalOf(name, id, &header)
	earlier, err := m.Removals(ctx, []string{removal.Post})
	if err != nil || slices.Contains(earlier[removal.Post], removal) {
		return err
	}
	if !slices.Contains(header.Feeds, name) {
		shares, err := m.posts.SharesIn(ctx, removal.Post, []poststore.Feed{poststore.NamedFeed(name)})
		if err != nil || !slices.ContainsFunc(shares, func(s poststore.Share) bool { return removal.Covers(name, s.RepostID) }) {
			return err
		}
	}
	return m.write(ctx, removal.Event())
}
