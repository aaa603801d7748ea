package graph

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// Standing is how one user stands to another, both ways. A follow that a block has suspended does not show.
type Standing struct {
	Following, FollowedBy  bool
	Requested, RequestedBy bool
	Blocking, BlockedBy    bool
	Muting                 bool
}

// Between returns how a user stands to each of some others.
func (s *Store) Between(ctx context.Context, user string, others []string) (map[string]Standing, error) {
	pairs := make([][2]string, 0, 2*len(others))
	for _, other := range others {
		pairs = append(pairs, [2]string{user, placeOf(other)}, [2]string{other, placeOf(user)})
	}
	all := map[string]Standing{}
	err := sqldb.EachPair(ctx, s.db.For(placeOf(user)), func(rows *sql.Rows) error {
		var owner, target string
		var kind Kind
		var r row
		if err := rows.Scan(&owner, &kind, &target, &r.since, &r.options, &r.origin); err != nil {
			return err
		}
		if owner == user {
			other := poststore.Feed(target).Name()
			all[other] = all[other].withOwn(kind)
		} else {
			all[owner] = all[owner].withTheirs(kind)
		}
		return nil
	}, selectPairs(s.db, `(1, 2, 3, 4)`), pairs)
	if err != nil {
		return nil, fmt.Errorf("reading relations: %w", err)
	}
	for other, standing := range all {
		if standing.Blocking || standing.BlockedBy {
			standing.Following = false
			standing.FollowedBy = false
			all[other] = standing
		}
	}
	return all, nil
}

func (s Standing) withOwn(kind Kind) Standing {
	s.Following = s.Following || kind == Follow
	s.Requested = s.Requested || kind == Request
	s.Blocking = s.Blocking || kind == Block
	s.Muting = s.Muting || kind == Mute
	return s
}

// withTheirs leaves out a mute, which only its owner knows of.
func (s Standing) withTheirs(kind Kind) Standing {
	s.FollowedBy = s.FollowedBy || kind == Follow
	s.RequestedBy = s.RequestedBy || kind == Request
	s.BlockedBy = s.BlockedBy || kind == Block
	return s
}
