package graph

import (
	"cmp"
	"context"
	"slices"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/poststore"
)

// MaxIdentities is the most that one user may own.
const MaxIdentities = 100

// Link gives an identity to a user, unless it has another owner.
func (m *Manager) Link(ctx context.Context, i Identity) error {
	user, err := m.User(ctx, i.User)
	if err == nil {
		err = m.CheckNotErased(ctx, i.Author)
	}
	if err != nil {
		return err
	}
	authors, err := m.Authors(ctx, i.User)
	switch {
	case err != nil:
		return err
	case i.Author == i.User:
		return errOwnIdentity
	case len(authors) > MaxIdentities && !slices.Contains(authors, i.Author):
		return errTooManyIdentities
	}
	if err := m.write(ctx, i.event(link)); err != nil {
		return err
	}
	switch owner, err := m.Owner(ctx, i.Author); {
	case err != nil:
		return err
	case owner == i.Author:
		return errIdentityChain
	case owner != i.User:
		return errIdentityTaken
	}
	if err := m.sharePrivacy(ctx, i.Author); err != nil {
		return err
	}
	events, err := m.shareHiding(ctx, i.User, user.Hidden)
	if err != nil || len(events) == 0 {
		return err
	}
	return m.write(ctx, events...)
}

// Unlink makes an identity's posts and comments its own again.
func (m *Manager) Unlink(ctx context.Context, user, author string) error {
	owned, err := m.Identities(ctx, user)
	if err != nil {
		return err
	}
	at := slices.IndexFunc(owned, func(i Identity) bool { return i.Author == author })
	if at < 0 {
		// An earlier call may have stopped short of this.
		return cmp.Or[error](m.sharePrivacy(ctx, author), errNoIdentity)
	}
	events := []*eventlog.Event{owned[at].event(unlink)}
	if owned[at].hiddenWithOwner {
		events = append(events, &eventlog.Event{Kind: eventlog.UserUnhidden, ID: []byte(author)})
	}
	if err := m.write(ctx, events...); err != nil {
		return err
	}
	return m.sharePrivacy(ctx, author)
}

// UnlinkKeeping unlinks an identity only if its owner still has the author kept. That is decided in the log's order,
// so two unlinks at once cannot take both.
func (m *Manager) UnlinkKeeping(ctx context.Context, i Identity, kept string) error {
	if err := m.write(ctx, i.conditionalEvent(unlinkKeeping, kept)); err != nil {
		return err
	}
	owner, err := m.Owner(ctx, i.Author)
	if err != nil || owner == i.User {
		return cmp.Or(err, LastIdentityError())
	}
	return m.sharePrivacy(ctx, i.Author)
}

// shareHiding returns the events that hide a user's identities with them, or undo that.
func (m *Manager) shareHiding(ctx context.Context, user string, hidden bool) (events []*eventlog.Event, err error) {
	owned, err := m.Identities(ctx, user)
	if err != nil {
		return nil, err
	}
	for _, i := range owned {
		switch restriction, err := m.restrictions.RestrictionOfUser(ctx, i.Author); {
		case err != nil:
			return nil, err
		case hidden && restriction&poststore.Hidden == 0:
			events = append(events, i.event(hideWithOwner), &eventlog.Event{Kind: eventlog.UserHidden, ID: []byte(i.Author)})
		case !hidden && i.hiddenWithOwner:
			events = append(events, i.event(showWithOwner), &eventlog.Event{Kind: eventlog.UserUnhidden, ID: []byte(i.Author)})
		}
	}
	return events, nil
}
