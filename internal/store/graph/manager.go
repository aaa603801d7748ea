package graph

import (
	"context"

	"github.com/millrace/millrace/internal/base/fault"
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
}

// NewManager returns a manager.
func NewManager(store *Store, sequencer *eventlog.Sequencer, stage *projection.Stage) *Manager {
	return &Manager{store, sequencer, stage}
}

func (m *Manager) write(ctx context.Context, events ...*eventlog.Event) error {
	var batch eventlog.Batch
	for _, e := range events {
		batch.Add(e)
	}
	if err := m.sequencer.WriteBatch(ctx, &batch); err != nil {
		return err
	}
	return m.stage.Sync(ctx, batch.Position())
}

// Relate makes or ends a relation. Following oneself changes nothing, as a home has its owner's posts anyway.
func (m *Manager) Relate(ctx context.Context, c Change) error {
	self := c.Target == poststore.UserFeed(c.Owner)
	if !c.End {
		if self && c.Kind != Follow {
			return fault.New(fault.Invalid, "invalid_request", "Users cannot mute or block themselves. Name another user.")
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

// CheckNotBlocked refuses a follow between two users of whom one blocks the other.
func (s *Store) CheckNotBlocked(ctx context.Context, c *Change) error {
	forbidden, err := s.Forbidden(ctx, []Change{*c})
	if err == nil && forbidden[0] {
		return BlockedError()
	}
	return err
}

// BlockedError is the refusal of a follow during a block.
func BlockedError() error {
	return fault.New(fault.Forbidden, "blocked", "One of these users blocks the other, so neither can follow the other until that ends.")
}

// CheckHandle refuses a handle, as HandleKey returns it, that another user holds.
func (s *Store) CheckHandle(ctx context.Context, user, handle string) error {
	history, err := s.TenuresOfHandle(ctx, handle)
	if holder := history.Holder(); holder != "" && holder != user {
		return fault.New(fault.Conflict, "handle_taken", "The handle %s belongs to the user %s. Choose another, or change theirs first.",
			input.Quote(handle), input.Quote(holder))
	}
	return err
}

// User is a profile, which has only the id if none was given.
type User struct {
	post.Author
	Hidden bool `json:"hidden" doc:"Hides all that the user wrote, until undone."`
}

// User returns what is known of a user who has not been erased.
func (m *Manager) User(ctx context.Context, id string) (User, error) {
	profiles, err := m.Profiles(ctx, []string{id})
	if err != nil {
		return User{}, err
	}
	restriction, err := m.restrictions.OfUser(ctx, id)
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
	if patch.Hidden != nil && *patch.Hidden && !user.Hidden {
		events = append(events, &eventlog.Event{Kind: eventlog.UserHidden, ID: []byte(id)})
	} else if patch.Hidden != nil && !*patch.Hidden && user.Hidden {
		events = append(events, &eventlog.Event{Kind: eventlog.UserUnhidden, ID: []byte(id)})
	}
	if patch.Hidden != nil {
		shared, err := m.shareHiding(ctx, id, *patch.Hidden)
		if err != nil {
			return User{}, err
		}
		events = append(events, shared...)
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

// Erase leaves a tombstone for a user, even an unknown one, and for their identities, and removes their profile and
// relations. The post store then removes what they wrote.
func (m *Manager) Erase(ctx context.Context, id string) error {
	if erased, err := m.erased(ctx, id); err != nil {
		return err
	} else if erased {
		return m.stage.SyncAll(ctx)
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
