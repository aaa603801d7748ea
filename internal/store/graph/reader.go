package graph

import (
	"context"
	"database/sql"
	"fmt"
	"maps"
	"slices"

	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// Relations are all that decide what one user sees.
type Relations struct {
	Follows map[poststore.Feed]Options
	// Excluded holds the users whose posts are left out: with Block if either blocks the other, and else with Mute.
	Excluded map[string]Kind
	// Own are the authors that are linked to the user.
	Own []string
	// ThroughOwner holds the identities that are in Follows because their owners are. The value says whether the user
	// follows the identity itself too.
	ThroughOwner map[string]bool
}

// Relations reads a user's relations.
func (s *Store) Relations(ctx context.Context, user string) (Relations, error) {
	all := Relations{Follows: map[poststore.Feed]Options{}}
	scan := func(rows *sql.Rows) error {
		var kind, options int64 // which scan without reflection
		var target string
		if err := rows.Scan(&kind, &target, &options); err != nil {
			return err
		}
		if feed := poststore.Feed(target); Kind(kind) == Follow {
			all.Follows[feed] = Options(options)
		} else {
			all.exclude(feed.Name(), Kind(kind))
		}
		return nil
	}
	const query = `SELECT kind, target, options FROM relations WHERE owner = $1 AND kind < 4
		UNION ALL SELECT kind, 'u' || owner, 0 FROM relations WHERE target = $2 AND kind = 3`
	err := sqldb.EachRow(ctx, s.db.For(placeOf(user)), scan, query, user, string(poststore.UserFeed(user)))
	if err != nil {
		return all, fmt.Errorf("reading a user's relations: %w", err)
	}
	// From the reader's own partition, which is the one that invalidates them when an identity changes.
	err = s.in(s.db.For(placeOf(user))).addIdentities(ctx, &all, user)
	return all, err
}

// exclude notes a mute or a block. A block outweighs a mute.
func (r *Relations) exclude(user string, kind Kind) {
	if r.Excluded == nil {
		r.Excluded = map[string]Kind{}
	}
	r.Excluded[user] = max(r.Excluded[user], kind)
}

// addIdentities extends each relation with a user to the identities that they own.
func (s *Store) addIdentities(ctx context.Context, r *Relations, reader string) error {
	users := usersAmong(slices.Collect(maps.Keys(r.Follows)))
	users = append(users, reader)
	users = slices.AppendSeq(users, maps.Keys(r.Excluded))
	owned, err := identitiesWhere(ctx, s.db, "user_id", users)
	for _, i := range owned {
		if options, follows := r.Follows[poststore.UserFeed(i.User)]; follows {
			direct, both := r.Follows[poststore.UserFeed(i.Author)]
			if both {
				options &= direct
			}
			if r.ThroughOwner == nil {
				r.ThroughOwner = map[string]bool{}
			}
			r.ThroughOwner[i.Author] = both
			r.Follows[poststore.UserFeed(i.Author)] = options
		}
		if kind := r.Excluded[i.User]; kind != 0 {
			r.exclude(i.Author, kind)
		}
		if i.User == reader {
			r.Own = append(r.Own, i.Author)
		}
	}
	return err
}
