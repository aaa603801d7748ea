package graph

import (
	"context"
	"slices"

	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/store/projection"
	"github.com/millrace/millrace/internal/store/sqldb"
	"github.com/millrace/millrace/post"
)

// Manager changes users. Each change returns once it is durable and every timeline obeys it.
type Manager struct {
	*Store
	sequencer *eventlog.Sequencer
	stage     *projection.Stage
	erasure   *projection.Stage
}

// NewManager returns a manager. Erasing or hiding a user waits for the erasure stage, which covers every projection that
// acts on that. Other changes wait only for stage.
func NewManager(store *Store, sequencer *eventlog.Sequencer, stage, erasure *projection.Stage) *Manager {
	return &Manager{store, sequencer, stage, erasure}
}

func (m *Manager) write(ctx context.Context, events ...*eventlog.Event) error {
	var batch eventlog.Batch
	stage := m.stage
	for _, e := range events {
		batch.Add(e)
		if e.Kind == eventlog.UserErased || e.Kind == eventlog.UserHidden {
			stage = m.erasure
		}
	}
	if err := m.sequencer.WriteBatch(ctx, &batch); err != nil {
		return err
	}
	return stage.Sync(ctx, batch.Position())
}

// Relate makes or ends a relation. Following oneself changes nothing, as a home timeline has its owner's posts anyway.
func (m *Manager) Relate(ctx context.Context, c Change) error {
	self := c.Target == poststore.UserFeed(c.Owner)
	if !c.End {
		if self && c.Kind != Follow {
			return errSelfRelation
		}
		if err := m.CheckParties(ctx, &c); err != nil {
			return err
		}
	}
	if self {
		return nil
	}
	if err := m.CheckNotBlocked(ctx, &c); err != nil {
		return err
	}
	if err := m.write(ctx, c.Event()); err != nil || !c.followsUser() {
		return err
	}
	// A block may have got into the log first.
	stored, err := sqldb.Column[int](ctx, m.db.For(placeOf(c.Owner)),
		`SELECT 1 FROM relations WHERE owner = $1 AND kind = 1 AND target = $2`, c.Owner, string(c.Target))
	if err != nil || len(stored) > 0 {
		return err
	}
	return m.CheckNotBlocked(ctx, &c)
}

// User is a profile, which has only the id if none was given.
type User struct {
	post.Author
	Hidden bool
}

// User returns what is known of a user who has not been erased.
func (m *Manager) User(ctx context.Context, id string) (User, error) {
	profiles, err := m.Profiles(ctx, []string{id})
	if err != nil {
		return User{}, err
	}
	restriction, err := m.restrictions.RestrictionOfUser(ctx, id)
	if restriction&poststore.Deleted != 0 {
		return User{}, poststore.WasErased(id)
	}
	user := User{post.Author{ID: id}, restriction&poststore.Hidden != 0}
	profiles[id].LayOver(&user.Author)
	return user, err
}

// Update applies a merge patch to a user's profile, or with replace to an empty one. Only "hidden" itself changes
// whether they are hidden.
func (m *Manager) Update(ctx context.Context, id string, body []byte, replace bool) (User, error) {
	user, err := m.User(ctx, id)
	var stored []byte
	if err == nil {
		stored, err = storedProfile(ctx, m.db, id)
	}
	if err != nil {
		return User{}, err
	}
	oldHandle := HandleIn(stored)
	if replace {
		stored = nil
	}
	patch, err := native.ParsePatch(body)
	if err == nil {
		stored, err = native.PatchProfile(id, stored, patch)
	}
	if err != nil {
		return User{}, input.Refusal("invalid_profile", err)
	}
	handle := HandleIn(stored)
	takesHandle := handle != "" && handle != oldHandle
	if takesHandle {
		if err := m.CheckHandle(ctx, id, handle); err != nil {
			return User{}, err
		}
	}
	var events []*eventlog.Event
	if replace || !patch.IsEmpty() {
		events = append(events, ProfileEvent(id, body, replace))
	}
	if patch.Hidden != nil {
		hiding, err := m.hidingEvents(ctx, user, *patch.Hidden)
		if err != nil {
			return User{}, err
		}
		events = append(events, hiding...)
	}
	if err := m.write(ctx, events...); err != nil {
		return User{}, err
	}
	if takesHandle {
		// Another user may have got into the log first.
		if err := m.CheckHandle(ctx, id, handle); err != nil {
			return User{}, err
		}
	}
	return m.User(ctx, id)
}

// hidingEvents returns the events that hide a user and their identities, or undo that.
func (m *Manager) hidingEvents(ctx context.Context, user User, hidden bool) ([]*eventlog.Event, error) {
	events, err := m.shareHiding(ctx, user.ID, hidden)
	if err != nil || hidden == user.Hidden {
		return events, err
	}
	own := &eventlog.Event{Kind: eventlog.UserUnhidden, ID: []byte(user.ID)}
	if hidden {
		own.Kind = eventlog.UserHidden
	}
	return slices.Insert(events, 0, own), nil
}

// Erase leaves a tombstone for a user, even an unknown one, and for their identities, and removes their profile and
// relations. The post store then removes what they wrote.
func (m *Manager) Erase(ctx context.Context, id string) error {
	erased, err := m.erased(ctx, id)
	if err != nil {
		return err
	}
	if erased {
		if err := m.restrictions.MakePermanent(ctx, poststore.Subject{ID: id, IsUser: true}); err != nil {
			return err
		}
		return m.erasure.SyncAll(ctx)
	}
	authors, err := m.Authors(ctx, id)
	if err != nil {
		return err
	}
	var events []*eventlog.Event
	for _, author := range authors {
		events = append(events, &eventlog.Event{Kind: eventlog.UserErased, ID: []byte(author)})
	}
	return m.write(ctx, events...)
}
