package graph

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// UserList is users' ids with a line feed after each, which no id contains. A row and a string for each follower would
// cost several times what the database spends on finding them.
type UserList string

// Len returns the number of ids.
func (l UserList) Len() int { return strings.Count(string(l), "\n") }

// All yields the ids.
func (l UserList) All(yield func(user string) bool) {
	for line := range strings.Lines(string(l)) {
		if !yield(line[:len(line)-1]) {
			return
		}
	}
}

// Followers returns who follows each feed. Of a feed that has more than most, it returns some number over most.
// The followers of a linked identity include its owner and the owner's followers, so a user may be among them twice.
func (s *Store) Followers(ctx context.Context, feeds []poststore.Feed, most int) (map[poststore.Feed]UserList, error) {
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
	followers, err := s.directFollowers(ctx, feeds, most)
	if err != nil {
		return nil, fmt.Errorf("reading followers: %w", err)
	}
	for _, i := range linked {
		followers[poststore.UserFeed(i.Author)] += followers[poststore.UserFeed(i.User)] + UserList(i.User+"\n")
	}
	return followers, nil
}

// directFollowers makes one query of each database, in which every feed has a limit of its own.
func (s *Store) directFollowers(ctx context.Context, feeds []poststore.Feed, most int) (map[poststore.Feed]UserList, error) {
	list := sqldb.FirstAsLines(s.db, "owner", `relations WHERE target = items.value AND kind = 1`, most+1)
	query := `SELECT items.value, ` + list + ` FROM ...`
	byDatabase := map[*sqldb.DB][]poststore.Feed{}
	for _, feed := range feeds {
		db := s.db.For(string(feed))
		byDatabase[db] = append(byDatabase[db], feed)
	}
	var mu sync.Mutex
	followers := make(map[poststore.Feed]UserList, len(feeds))
	scan := func(rows *sql.Rows) error {
		var feed string
		var users sql.NullString
		if err := rows.Scan(&feed, &users); err != nil || !users.Valid {
			return err
		}
		mu.Lock()
		defer mu.Unlock()
		followers[poststore.Feed(feed)] = UserList(users.String + "\n")
		return nil
	}
	var queries errgroup.Group
	for db, some := range byDatabase {
		queries.Go(func() error { return sqldb.EachOfArray(ctx, db, scan, query, some) })
	}
	return followers, queries.Wait()
}
