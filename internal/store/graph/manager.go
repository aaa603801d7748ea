package graph

import (
	"cmp"
	"context"
	"slices"

	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/store/projection"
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

// Relate makes or ends a relation. A follow of a user is made by [Manager.Follow].
func (m *Manager) Relate(ctx context.Context, c Change) error {
	self := c.Target == poststore.UserFeed(c.Owner)
	switch {
	case self && c.End:
		return nil
	case self:
		return errSelfRelation
	case !c.End:
		if err := m.CheckParties(ctx, &c); err != nil {
			return err
		}
	}
	if c.Kind == Block && !c.End {
		return m.block(ctx, c)
	}
	return m.write(ctx, c.Event())
}

// block does without a partition that is down, unless that has one of the two users. Whatever a block hides is decided
// from the relations of one of them.
func (m *Manager) block(ctx context.Context, c Change) error {
	position, _, err := m.sequencer.Write(ctx, c.Event())
	if err != nil {
		return err
	}
	if err := m.stage.Sync(ctx, position); err == nil || m.stage.Available() == nil {
		return err
	}
	if err := m.stage.For(placeOf(c.Owner)).Sync(ctx, position); err != nil {
		return err
	}
	return m.stage.For(string(c.Target)).Sync(ctx, position)
}

// User is a profile, which has only the id if none was given.
type User struct {
	post.Author
	Hidden, Private bool
	// Pinned are the ids of posts, whoever may see them.
	Pinned []string
}

// User returns what is known of a user who has not been erased.
func (m *Manager) User(ctx context.Context, id string) (User, error) {
	users, err := m.Users(ctx, []string{id})
	if err != nil || len(users) == 0 {
		return User{}, cmp.Or(err, poststore.WasErased(id))
	}
	return users[0], nil
}

// Users is User for several, in the same order. It leaves out those who were erased.
func (s *Store) Users(ctx context.Context, ids []string) ([]User, error) {
	profiles, err := s.Profiles(ctx, ids)
	if err != nil {
		return nil, err
	}
	users := make([]User, 0, len(ids))
	for _, id := range ids {
		restriction, err := s.restrictions.RestrictionOfUser(ctx, id)
		if err != nil {
			return nil, err
		}
		if restriction&poststore.Deleted != 0 {
			continue
		}
		user := User{
			Author:  post.Author{ID: id},
			Hidden:  restriction&poststore.Hidden != 0,
			Private: restriction&poststore.Protected != 0,
			Pinned:  profiles[id].pinned(),
		}
		profiles[id].LayOver(&user.Author)
		users = append(users, user)
	}
	return users, nil
}

// Update applies a merge patch to a user's profile, or with replace to an empty one. Only "hidden" and "private"
// themselves change whether they are so.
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
	patch, err := native.ParseProfilePatch(body)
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
	var privacy []*eventlog.Event
	if patch.Private != nil {
		if privacy, err = m.PrivacyEvents(ctx, id, *patch.Private); err != nil {
			return User{}, err
		}
	}
	if err := m.write(ctx, append(events, privacy...)...); err != nil {
		return User{}, err
	}
	if patch.Private != nil {
		if err := m.settlePrivacy(ctx, id, privacy); err != nil {
			return User{}, err
		}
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
