package graph

import (
	"context"
	"database/sql"
	"fmt"
	"slices"

	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// Followers returns who follows each feed. Of a feed that has more than most, it returns some number over most.
// The followers of a linked identity include its owner and the owner's followers, so a user may be among them twice.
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
