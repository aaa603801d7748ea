package graph

import (
	"context"
	"slices"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/poststore"
)

// That an account is private is a restriction, like its being hidden, so that it is obeyed from its acknowledgement
// wherever a post is sent out. Posts are filed under their authors, so each of its identities gets one too.

// PrivacyEvents returns the events that make a user and their identities private, or public, as far as they are not.
func (s *Store) PrivacyEvents(ctx context.Context, user string, private bool) (events []*eventlog.Event, err error) {
	authors, err := s.Authors(ctx, user)
	if err != nil {
		return nil, err
	}
	for i, author := range authors {
		reason := poststore.ProtectedWithOwner
		if i == 0 {
			reason = poststore.ProtectedByChoice
		}
		has, err := s.restrictedFor(ctx, author, reason)
		if err != nil {
			return nil, err
		}
		if has != private {
			events = append(events, poststore.Protection(author, reason, private))
		}
	}
	return events, nil
}

func (s *Store) restrictedFor(ctx context.Context, user string, reason poststore.Restriction) (bool, error) {
	restriction, err := s.restrictions.RestrictionOfUser(ctx, user)
	return restriction&reason != 0, err
}

// IsPrivate reports whether a user has made their own account private.
func (s *Store) IsPrivate(ctx context.Context, user string) (bool, error) {
	return s.restrictedFor(ctx, user, poststore.ProtectedByChoice)
}

// sharePrivacy makes each author private if they have an owner who is, and undoes that if not. It follows every change
// to an owner's privacy or to who owns whom, and looks again after it writes. So of two at once, the last has seen both.
func (m *Manager) sharePrivacy(ctx context.Context, authors ...string) error {
	for {
		var events []*eventlog.Event
		for _, author := range authors {
			owner, err := m.Owner(ctx, author)
			if err != nil {
				return err
			}
			wanted, err := m.IsPrivate(ctx, owner)
			if err != nil {
				return err
			}
			wanted = wanted && owner != author
			has, err := m.restrictedFor(ctx, author, poststore.ProtectedWithOwner)
			if err != nil {
				return err
			}
			if has != wanted {
				events = append(events, poststore.Protection(author, poststore.ProtectedWithOwner, wanted))
			}
		}
		if len(events) == 0 {
			return nil
		}
		if err := m.write(ctx, events...); err != nil {
			return err
		}
	}
}

// settlePrivacy completes a change to a user's privacy. An account that has gone public keeps nobody waiting.
func (m *Manager) settlePrivacy(ctx context.Context, user string, events []*eventlog.Event) error {
	authors, err := m.Authors(ctx, user)
	if err != nil {
		return err
	}
	for _, e := range events {
		authors = append(authors, string(e.ID)) // it may have been unlinked meanwhile
	}
	slices.Sort(authors)
	if err := m.sharePrivacy(ctx, slices.Compact(authors)...); err != nil {
		return err
	}
	private, err := m.IsPrivate(ctx, user)
	if err != nil || private {
		return err
	}
	return m.approveAll(ctx, user)
}

// mergePrivacy makes a user private if an account that is about to join theirs is, and reports whether its followers
// may become theirs. Those of a public account must ask to follow a private one.
func (m *Manager) mergePrivacy(ctx context.Context, user, other string) (admitted bool, err error) {
	otherIsPrivate, err := m.IsPrivate(ctx, other)
	if err != nil {
		return false, err
	}
	if !otherIsPrivate {
		private, err := m.IsPrivate(ctx, user)
		return !private, err
	}
	events, err := m.PrivacyEvents(ctx, user, true)
	if err != nil {
		return false, err
	}
	return true, m.write(ctx, events...)
}
