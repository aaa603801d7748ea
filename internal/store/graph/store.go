// Package graph keeps what is known of users: whom they follow, mute and block, their profiles, and their outside
// identities. Users need no registration. Changes go through the log, and the tables follow it.
package graph

import (
	"context"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/store/projection"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// Store reads relations and profiles, and is the projection that writes them.
type Store struct {
	db           *sqldb.DB
	restrictions *poststore.Restrictions
	// changes are those of the Apply that is under way.
	changes changes
}

// NewStore returns the store in db.
func NewStore(db *sqldb.DB, restrictions *poststore.Restrictions) *Store {
	return &Store{db: db, restrictions: restrictions}
}

// Apply implements projection.Projection.
func (s *Store) Apply(ctx context.Context, tx sqldb.Tx, frames []*eventlog.Frame) (projection.Invalidations, error) {
	s.changes = changes{}
	err := s.applyEvents(ctx, tx, frames)
	return s.changes.invalidations(), err
}

func (s *Store) applyEvents(ctx context.Context, tx sqldb.Tx, frames []*eventlog.Frame) error {
	var relationEvents []eventlog.Event
	kinds := []eventlog.Kind{RelationChanged, ProfileChanged, IdentityChanged, TenureImported, eventlog.UserErased}
	for e := range eventlog.EventsOf(frames, kinds...) {
		var err error
		switch e.Kind {
		case RelationChanged:
			relationEvents = append(relationEvents, *e)
		case ProfileChanged:
			err = s.saveProfile(ctx, tx, e)
		case IdentityChanged:
			err = s.saveIdentity(ctx, tx, e)
		case TenureImported:
			err = s.saveTenure(ctx, tx, e)
		default:
			err = s.erase(ctx, tx, string(e.ID), e.Key)
		}
		if err != nil {
			return err
		}
	}
	relations, err := s.netChanges(ctx, tx, relationEvents)
	if err != nil {
		return err
	}
	if err := s.saveRelations(ctx, tx, relations); err != nil {
		return err
	}
	return s.extendChanges(ctx, tx)
}

// erased is true from the moment that an erasure is acknowledged, so nothing about the user is written after it is
// applied.
func (s *Store) erased(ctx context.Context, user string) (bool, error) {
	restriction, err := s.restrictions.OfUser(ctx, user)
	return restriction&poststore.Deleted != 0, err
}

// CheckNotErased refuses a user who was erased.
func (s *Store) CheckNotErased(ctx context.Context, user string) error {
	erased, err := s.erased(ctx, user)
	if erased {
		return poststore.WasErased(user)
	}
	return err
}

// erase leaves others' cached circles as they are: an erased user has nothing to show or to be kept from.
func (s *Store) erase(ctx context.Context, tx sqldb.Tx, user string, at eventlog.SortKey) error {
	s.changes.Readers = append(s.changes.Readers, user)
	s.changes.Profiles = append(s.changes.Profiles, user)
	for _, query := range []string{`DELETE FROM identities WHERE author_id = $1 OR user_id = $1`,
		`DELETE FROM profiles WHERE user_id = $1`} {
		if _, err := tx.ExecContext(ctx, query, user); err != nil {
			return err
		}
	}
	if err := eraseTenures(ctx, tx, user, at); err != nil {
		return err
	}
	// The other ends may be anywhere.
	if err := tx.ExecIn(ctx, tx.AllDatabases(), `DELETE FROM relations WHERE owner = $1`, user); err != nil {
		return err
	}
	return tx.ExecIn(ctx, tx.AllDatabases(), `DELETE FROM relations WHERE target = $1`, string(poststore.UserFeed(user)))
}
