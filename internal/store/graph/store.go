package graph

import (
	"context"
	"sync/atomic"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/store/projection"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// Store reads relations and profiles, and is the projection that writes them.
type Store struct {
	db           *sqldb.DB
	restrictions *poststore.Restrictions
	// counts is made when it is first needed.
	counts atomic.Pointer[countCache]
	// changes are those of one Apply, which works on a copy of the store.
	changes changes
}

// NewStore returns the store in db.
func NewStore(db *sqldb.DB, restrictions *poststore.Restrictions) *Store {
	return &Store{db: db, restrictions: restrictions}
}

// Placements says where relations are kept: each with its owner's feed, and again with its target if that is in
// another database. So one database has all the relations from and to a user. Every database has all that decides
// whether a change takes effect, so that its two sides agree: blocks, identities, handles, profiles and who is hidden.
func Placements() []sqldb.Placement {
	return []sqldb.Placement{
		{Table: "relations", By: []string{`'u' || owner`, "target"}, Everywhere: "kind = 3"},
		{Table: "identities"},
		{Table: "handles"},
		{Table: "profiles"},
		{Table: "hidden_users"},
		{Table: "relation_counts", By: []string{"feed"}},
	}
}

// placeOf returns the shard key of a user's relations.
func placeOf(user string) string { return string(poststore.UserFeed(user)) }

// Apply implements projection.Projection.
func (s *Store) Apply(ctx context.Context, tx sqldb.Tx, frames []*eventlog.Frame) (projection.Invalidations, error) {
	own := s.in(s.db.All()[tx.Partition()])
	err := own.applyEvents(ctx, tx, frames)
	return own.changes.invalidations(), err
}

// in returns the store that reads, of what every partition keeps, one partition's copy.
func (s *Store) in(db *sqldb.DB) *Store { return NewStore(db, s.restrictions) }

func (s *Store) applyEvents(ctx context.Context, tx sqldb.Tx, frames []*eventlog.Frame) error {
	var relationEvents []eventlog.Event
	kinds := []eventlog.Kind{
		RelationChanged, ProfileChanged, IdentityChanged, TenureImported,
		eventlog.UserHidden, eventlog.UserUnhidden, eventlog.UserErased,
	}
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
		case eventlog.UserHidden, eventlog.UserUnhidden:
			err = s.saveHidden(ctx, tx, e)
		default:
			err = s.erase(ctx, tx, string(e.ID), e.Key)
		}
		if err != nil {
			return err
		}
	}
	if err := s.applyRelations(ctx, tx, relationEvents); err != nil {
		return err
	}
	return s.extendChanges(ctx, tx)
}

// erased is true from the moment that an erasure is acknowledged, so nothing about the user is written after it is
// applied.
func (s *Store) erased(ctx context.Context, user string) (bool, error) {
	restriction, err := s.restrictions.RestrictionOfUser(ctx, user)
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

// erase invalidates no other user's relations, as an erased user has no posts to show and cannot read.
func (s *Store) erase(ctx context.Context, tx sqldb.Tx, user string, at eventlog.SortKey) error {
	s.changes.Readers = append(s.changes.Readers, user)
	s.changes.Profiles = append(s.changes.Profiles, user)
	s.changes.Vanished = append(s.changes.Vanished, user)
	if _, err := tx.ExecContext(ctx, `DELETE FROM identities WHERE author_id = $1 OR user_id = $1`, user); err != nil {
		return err
	}
	if _, err := tx.ExecContext(ctx, `DELETE FROM profiles WHERE user_id = $1`, user); err != nil {
		return err
	}
	if err := eraseTenures(ctx, tx, user, at); err != nil {
		return err
	}
	if err := eraseCounts(ctx, tx, user); err != nil {
		return err
	}
	// A relation is also kept with its other end, which may be in any database.
	if err := tx.ExecIn(ctx, tx.AllDatabases(), `DELETE FROM relations WHERE owner = $1`, user); err != nil {
		return err
	}
	return tx.ExecIn(ctx, tx.AllDatabases(), `DELETE FROM relations WHERE target = $1`, string(poststore.UserFeed(user)))
}
