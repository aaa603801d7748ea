package graph

import (
	"context"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// Follow makes or changes a follow of a user. Of a private account that the follower does not follow yet, it makes a
// request, and reports that. Following oneself changes nothing, as a home timeline has its owner's posts anyway.
func (m *Manager) Follow(ctx context.Context, follower, user string, options Options) (pending bool, err error) {
	c := Change{Owner: follower, Kind: Follow, Target: poststore.UserFeed(user), Options: options, Origin: Direct}
	if err := m.CheckParties(ctx, &c); err != nil {
		return false, err
	}
	if err := m.AskIfPrivate(ctx, &c); err != nil {
		return false, err
	}
	user = c.Target.Name()
	if user == follower {
		return false, nil
	}
	if err := m.CheckNotBlocked(ctx, &c); err != nil {
		return false, err
	}
	before, err := m.standing(ctx, follower, user)
	if err != nil {
		return false, err
	}
	if before.Following || before.Requested && c.Kind == Request {
		c.Origin = Repeated
	}
	if err := m.write(ctx, c.Event()); err != nil {
		return false, err
	}
	after, err := m.standing(ctx, follower, user)
	switch {
	case err != nil || after.Following:
		return false, err
	case !after.Requested:
		return false, m.refuseIfBlockedFirst(ctx, &c)
	}
	// The account may have gone public, and approved its requests, before this one got into the log.
	restriction, err := m.restrictions.RestrictionOfUser(ctx, user)
	if err != nil || restriction&poststore.Protected != 0 {
		return true, err
	}
	return false, m.write(ctx, approval(user, follower))
}

// refuseIfBlockedFirst is for a follow that was written and is not in force. A block that got into the log before it has
// kept it out. One that came after has only suspended it, so it was made.
func (m *Manager) refuseIfBlockedFirst(ctx context.Context, c *Change) error {
	stored, err := sqldb.Column[int](ctx, m.db.For(placeOf(c.Owner)),
		`SELECT 1 FROM relations WHERE owner = $1 AND kind = 1 AND target = $2`, c.Owner, string(c.Target))
	if err != nil || len(stored) > 0 {
		return err
	}
	return m.CheckNotBlocked(ctx, c)
}

// AskIfPrivate turns a new follow of a private account into a request. For one of its identities, that goes to the owner.
func (s *Store) AskIfPrivate(ctx context.Context, c *Change) error {
	if !c.followsUser() {
		return nil
	}
	restriction, err := s.restrictions.RestrictionOfUser(ctx, c.Target.Name())
	if err != nil || restriction&poststore.Protected == 0 {
		return err
	}
	c.Kind = Request
	if restriction&poststore.ProtectedWithOwner == 0 {
		return nil
	}
	owner, err := s.Owner(ctx, c.Target.Name())
	c.Target = poststore.UserFeed(owner)
	return err
}

func (s *Store) standing(ctx context.Context, user, other string) (Standing, error) {
	all, err := s.Between(ctx, user, []string{other})
	return all[other], err
}

func approval(user, follower string) *eventlog.Event {
	c := Change{Owner: follower, Kind: Follow, Target: poststore.UserFeed(user), Origin: Approved}
	return c.Event()
}

// Approve makes a follow of a request. It refuses if there is neither.
func (m *Manager) Approve(ctx context.Context, user, follower string) error {
	if err := m.CheckParties(ctx, &Change{Owner: follower, Target: poststore.UserFeed(user)}); err != nil {
		return err
	}
	// An imported request is acknowledged before it is stored.
	if err := m.stage.SyncAll(ctx); err != nil {
		return err
	}
	standing, err := m.standing(ctx, user, follower)
	if err == nil && standing.RequestedBy {
		if err := m.write(ctx, approval(user, follower)); err != nil {
			return err
		}
		// It may have been withdrawn first.
		standing, err = m.standing(ctx, user, follower)
	}
	if err == nil && !standing.FollowedBy {
		return errNoRequest
	}
	return err
}

// approveAll approves every request that a user has, oldest first.
func (m *Manager) approveAll(ctx context.Context, user string) error {
	return m.changeEach(ctx, poststore.UserFeed(user), Request, func(request Relation) *eventlog.Event {
		return approval(user, request.Other.Name())
	})
}

// EndSelfMadeFollows ends the follows of a named feed that users have made with their own tokens. It is for a feed that
// goes private: anyone could have followed its name beforehand.
func (m *Manager) EndSelfMadeFollows(ctx context.Context, feed string) error {
	return m.changeEach(ctx, poststore.NamedFeed(feed), Follow, func(follow Relation) *eventlog.Event {
		if follow.Origin != Direct {
			return nil
		}
		end := Change{Owner: follow.Other.Name(), Kind: Follow, Target: poststore.NamedFeed(feed), End: true}
		return end.Event()
	})
}

// changeEach writes the event, if any, that change gives for each relation of one kind to a feed.
func (m *Manager) changeEach(ctx context.Context, feed poststore.Feed, kind Kind, change func(Relation) *eventlog.Event) error {
	for span := (eventlog.Span{Before: eventlog.MaxKey, Forward: true}); ; {
		found, err := list(ctx, m.db.For(string(feed)), selectTo, string(feed), kind, span, joinBatch)
		if err != nil || len(found) == 0 {
			return err
		}
		var events []*eventlog.Event
		for _, relation := range found {
			if e := change(relation); e != nil {
				events = append(events, e)
			}
		}
		if err := m.write(ctx, events...); err != nil {
			return err
		}
		span.After = found[len(found)-1].Since
	}
}

// RemoveFollower ends someone's follows of a user and of the user's identities.
func (m *Manager) RemoveFollower(ctx context.Context, user, follower string) error {
	authors, err := m.Authors(ctx, user)
	if err != nil {
		return err
	}
	events := make([]*eventlog.Event, len(authors))
	for i, author := range authors {
		end := Change{Owner: follower, Kind: Follow, Target: poststore.UserFeed(author), End: true}
		events[i] = end.Event()
	}
	return m.write(ctx, events...)
}
