package reactions

import (
	"context"
	"slices"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/projection"
)

// Manager changes reactions.
type Manager struct {
	*Store
	// Stage is how far the store has got.
	Stage     *projection.Stage
	sequencer *eventlog.Sequencer
}

// NewManager returns a manager.
func NewManager(store *Store, sequencer *eventlog.Sequencer, stage *projection.Stage) *Manager {
	return &Manager{Store: store, Stage: stage, sequencer: sequencer}
}

// Write returns once a change is durable and, with wait, once every read shows it. It does not ask whether the user may
// see the post.
func (m *Manager) Write(ctx context.Context, c Change, wait bool) error {
	if c.Undo || c.Exclusive {
		linked, err := m.users.Linked(ctx, []string{c.User})
		if err != nil {
			return err
		}
		c.Linked = slices.DeleteFunc(linked[c.User], func(author string) bool { return author == c.User })
	}
	position, _, err := m.sequencer.Write(ctx, c.Event())
	if err != nil || !wait {
		return err
	}
	return m.Stage.Sync(ctx, position)
}
