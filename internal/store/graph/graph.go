package graph

import (
	"context"
	"database/sql"
	"fmt"
	"maps"
	"slices"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// Relations is all the relations that decide what one user sees.
type Relations struct {
	Follows map[poststore.Feed]Options
	// Shunned holds Block for those who block the user too, and Mute for those who are only muted.
	Shunned map[string]Kind
	// Own are the authors that are linked to the user.
	Own []string
}

// Placements says where relations are kept: each with its owner's feed, and again with its target if that is in
// another database. So one database has all the relations from and to a user, and with any follow the blocks that may
// suspend it.
func Placements() []sqldb.Placement {
	return []sqldb.Placement{{Table: "relations", By: []string{`'u' || owner`, "target"}}}
}

// placeOf returns the name that places a user's relations.
func placeOf(user string) string { return string(poststore.UserFeed(user)) }

// Relations reads a user's relations.
func (s *Store) Relations(ctx context.Context, user string) (Relations, error) {
	c := Relations{Follows: map[poststore.Feed]Options{}}
	err := sqldb.EachRow(ctx, s.db.For(placeOf(user)), func(rows *sql.Rows) error {
		var kind, options int64
		var target string
		if err := rows.Scan(&kind, &target, &options); err != nil {
			return err
		}
		feed := poststore.Feed(target)
		if Kind(kind) == Follow {
			c.Follows[feed] = Options(options)
		} else if c.Shunned == nil {
			c.Shunned = map[string]Kind{feed.Name(): Kind(kind)}
		} else {
			c.Shunned[feed.Name()] = max(c.Shunned[feed.Name()], Kind(kind))
		}
		return nil
	}, `SELECT kind, target, options FROM relations WHERE owner = $1
		UNION ALL SELECT kind, 'u' || owner, 0 FROM relations WHERE target = $2 AND kind = 3`, user,
		string(poststore.UserFeed(user)))
	if err != nil {
		return c, fmt.Errorf("reading a user's relations: %w", err)
	}
	err = s.addIdentities(ctx, &c, user)
	return c, err
}

// addIdentities extends each relation with a user to the identities that they own.
func (s *Store) addIdentities(ctx context.Context, c *Relations, reader string) error {
	users := append(usersAmong(slices.Collect(maps.Keys(c.Follows))), reader)
	owned, err := identitiesWhere(ctx, s.db, "user_id", slices.AppendSeq(users, maps.Keys(c.Shunned)))
	for _, i := range owned {
		if options, follows := c.Follows[poststore.UserFeed(i.User)]; follows {
			if direct, both := c.Follows[poststore.UserFeed(i.Author)]; both {
				options &= direct
			}
			c.Follows[poststore.UserFeed(i.Author)] = options
		}
		if shun := c.Shunned[i.User]; shun != 0 {
			c.Shunned[i.Author] = max(c.Shunned[i.Author], shun)
		}
		if i.User == reader {
			c.Own = append(c.Own, i.Author)
		}
	}
	return err
}

// Blocked returns, for each of the users who has any, those whom they block and those who block them.
func (s *Store) Blocked(ctx context.Context, users []string) (map[string]map[string]bool, error) {
	blocked := map[string]map[string]bool{}
	byHome := map[*sqldb.DB][]string{}
	for _, user := range users {
		home := s.db.For(placeOf(user))
		byHome[home] = append(byHome[home], user)
	}
	scan := func(rows *sql.Rows) error {
		var user, other string
		err := rows.Scan(&user, &other)
		if blocked[user] == nil {
			blocked[user] = map[string]bool{}
		}
		blocked[user][other] = true
		return err
	}
	for home, users := range byHome {
		feeds := make([]string, len(users))
		for i, user := range users {
			feeds[i] = string(poststore.UserFeed(user))
		}
		err := sqldb.EachIn(ctx, home, scan,
			`SELECT owner, SUBSTR(target, 2) FROM relations WHERE kind = 3 AND owner IN (...)`, users)
		if err == nil {
			err = sqldb.EachIn(ctx, home, scan,
				`SELECT SUBSTR(target, 2), owner FROM relations WHERE kind = 3 AND target IN (...)`, feeds)
		}
		if err != nil {
			return nil, fmt.Errorf("reading blocks: %w", err)
		}
	}
	return blocked, nil
}

// Followers returns who follows each feed. Of a feed that has more than most, it returns some number over most.
// An identity's include its owner and the owner's followers, and may hold a user twice.
func (s *Store) Followers(ctx context.Context, feeds []poststore.Feed, most int) (map[poststore.Feed][]string, error) {
	linked, err := identitiesWhere(ctx, s.db, "author_id", usersAmong(feeds))
	if err != nil {
		return nil, err
	}
	if len(linked) > 0 {
		feeds = slices.Clone(feeds)
		for _, i := range linked {
			feeds = append(feeds, poststore.UserFeed(i.User))
		}
		slices.Sort(feeds)
		feeds = slices.Compact(feeds)
	}
	followers, err := sqldb.GroupsByShard(ctx, s.db, func(rows *sql.Rows) (feed poststore.Feed, follower string, err error) {
		err = rows.Scan((*string)(&feed), &follower)
		return feed, follower, err
	}, `SELECT target, owner FROM relations WHERE kind = 1 AND target IN (...)`, feeds, most)
	if err != nil {
		return nil, fmt.Errorf("reading followers: %w", err)
	}
	for _, i := range linked {
		feed := poststore.UserFeed(i.Author)
		followers[feed] = slices.Concat(followers[feed], followers[poststore.UserFeed(i.User)], []string{i.User})
	}
	return followers, nil
}

// Relation is a line of a list. Other is the user, as their feed, or the named feed at its far end.
type Relation struct {
	Kind    Kind
	Other   poststore.Feed
	Options Options
	Since   eventlog.SortKey
}

// inForce leaves out the follows that a block, either way, has suspended.
const inForce = ` AND (r.kind <> 1 OR r.target NOT LIKE 'u%' OR
	NOT EXISTS (SELECT 1 FROM relations b WHERE b.owner = r.owner AND b.kind = 3 AND b.target = r.target) AND
	NOT EXISTS (SELECT 1 FROM relations b WHERE b.owner = SUBSTR(r.target, 2) AND b.kind = 3 AND b.target = 'u' || r.owner))`

// From lists a user's relations of one kind that began within a span, in its order.
func (s *Store) From(ctx context.Context, user string, kind Kind, span eventlog.Span, limit int) ([]Relation, error) {
	return list(ctx, s.db.For(placeOf(user)), `SELECT target, options, since FROM relations r WHERE owner = $1`, user,
		kind, span, limit)
}

// To lists the follows of a feed that began within a span, in its order.
func (s *Store) To(ctx context.Context, feed poststore.Feed, span eventlog.Span, limit int) ([]Relation, error) {
	return list(ctx, s.db.For(string(feed)), `SELECT 'u' || owner, options, since FROM relations r WHERE target = $1`,
		string(feed), Follow, span, limit)
}

func list(
	ctx context.Context, home *sqldb.DB, query, end string, kind Kind, span eventlog.Span, limit int,
) (list []Relation, err error) {
	order := "DESC"
	if span.Forward {
		order = "ASC"
	}
	err = sqldb.EachRow(ctx, home, func(rows *sql.Rows) error {
		r := Relation{Kind: kind}
		err := rows.Scan(&r.Other, &r.Options, &r.Since)
		list = append(list, r)
		return err
	}, query+` AND kind = $2 AND since > $3 AND since < $4`+inForce+` ORDER BY since `+order+` LIMIT $5`, end,
		int64(kind), int64(span.After), int64(span.Before), limit)
	if err != nil {
		return nil, fmt.Errorf("listing relations: %w", err)
	}
	return list, nil
}

// Find returns a relation, whose Since is zero if there is none.
func (s *Store) Find(ctx context.Context, owner string, kind Kind, target poststore.Feed) (r Relation, err error) {
	r.Kind = kind
	err = sqldb.EachRow(ctx, s.db.For(placeOf(owner)), func(rows *sql.Rows) error {
		return rows.Scan(&r.Other, &r.Options, &r.Since)
	},
		`SELECT target, options, since FROM relations r WHERE owner = $1 AND kind = $2 AND target = $3`+inForce, owner,
		int64(kind), string(target))
	if err != nil {
		return r, fmt.Errorf("reading a relation: %w", err)
	}
	return r, nil
}
