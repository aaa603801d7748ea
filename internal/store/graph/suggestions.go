package graph

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// Suggestions weigh the newest followsOfFriend follows of each of the newest mostFriends friends.
const (
	mostFriends     = 100
	followsOfFriend = 500
	// scannedOfFriend bounds the search for those, since no index has a user's follows by time.
	scannedOfFriend = 10_000
	// MaxSuggestions is how many are kept.
	MaxSuggestions = 200
)

// Suggestion is someone whom a user's friends follow, and the user does not. A friend is someone whom the user follows.
type Suggestion struct {
	User      string
	Followers int
	// Friends are those who follow them, the most recently followed first.
	Friends []string
}

// Suggestions returns whom a user might follow: first those whom the most friends follow, and then the most followed.
func (s *Store) Suggestions(ctx context.Context, user string) ([]Suggestion, error) {
	own, err := s.Relations(ctx, user)
	if err != nil {
		return nil, err
	}
	friendsOf, err := s.friendsOfFriends(ctx, user, &own)
	if err != nil {
		return nil, fmt.Errorf("reading the follows of friends: %w", err)
	}
	requests, err := s.From(ctx, user, Request, eventlog.Span{Before: eventlog.MaxKey}, mostFriends*followsOfFriend)
	if err != nil {
		return nil, err
	}
	for _, request := range requests {
		delete(friendsOf, request.Other.Name())
	}
	maps.DeleteFunc(friendsOf, func(other string, _ []string) bool {
		_, follows := own.Follows[poststore.UserFeed(other)]
		return follows || other == user || own.Excluded[other] != 0 || slices.Contains(own.Own, other)
	})
	return s.bestOf(ctx, user, friendsOf)
}

// friendsOfFriends returns, for each user whom the newest friends follow, those friends.
func (s *Store) friendsOfFriends(ctx context.Context, user string, own *Relations) (map[string][]string, error) {
	// Blocks are looked up only for the rows that the limit leaves.
	const newestFollows = `SELECT target FROM (SELECT * FROM (
		SELECT owner, kind, target, since FROM relations WHERE owner = $1 AND kind = 1 AND target > 'u' AND target < 'v'
		ORDER BY target LIMIT $2) scanned ORDER BY since DESC LIMIT $3) r WHERE kind = 1` + inForce + ` ORDER BY since DESC`
	friends, err := sqldb.Column[poststore.Feed](ctx, s.db.For(placeOf(user)), newestFollows, user, math.MaxInt32, mostFriends)
	if err != nil {
		return nil, err
	}
	friendsOf := map[string][]string{}
	for _, feed := range friends {
		friend := feed.Name()
		// Whom a private owner's identity follows is not for those who follow only the identity.
		closed, err := s.restrictedFor(ctx, friend, poststore.Deleted|poststore.Hidden|poststore.ProtectedWithOwner)
		if err != nil {
			return nil, err
		}
		if closed || own.Excluded[friend] != 0 {
			continue
		}
		err = sqldb.EachRow(ctx, s.db.For(string(feed)), func(rows *sql.Rows) error {
			var followed string
			if err := rows.Scan(&followed); err != nil {
				return err
			}
			other := poststore.Feed(followed).Name()
			friendsOf[other] = append(friendsOf[other], friend)
			return nil
		}, newestFollows, friend, scannedOfFriend, followsOfFriend)
		if err != nil {
			return nil, err
		}
	}
	return friendsOf, nil
}

// bestOf orders candidates, and keeps the first who are neither hidden nor the identities of other users.
func (s *Store) bestOf(ctx context.Context, asker string, friendsOf map[string][]string) (best []Suggestion, err error) {
	const mostCompared = 5 * MaxSuggestions
	byFriends := func(a, b string) int { return cmp.Compare(len(friendsOf[b]), len(friendsOf[a])) }
	// Where there are too many to compare, equals are drawn by lot, so that no ids are favoured. An asker's lots are
	// the same for every page.
	seed := xxhash.Sum64String(asker)
	lot := func(user string) uint64 { return xxhash.Sum64String(user) ^ seed }
	users := slices.SortedFunc(maps.Keys(friendsOf), func(a, b string) int {
		return cmp.Or(byFriends(a, b), cmp.Compare(lot(a), lot(b)))
	})
	users = users[:min(len(users), mostCompared)]
	counts, err := s.Counts(ctx, users)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(users, func(a, b string) int {
		return cmp.Or(byFriends(a, b), cmp.Compare(counts[b].Followers, counts[a].Followers), cmp.Compare(a, b))
	})
	linked, err := identitiesWhere(ctx, s.db, "author_id", users)
	if err != nil {
		return nil, err
	}
	for _, user := range users {
		gone, err := s.restrictedFor(ctx, user, poststore.Deleted|poststore.Hidden)
		if err != nil {
			return nil, err
		}
		if !gone && !slices.ContainsFunc(linked, func(i Identity) bool { return i.Author == user }) {
			best = append(best, Suggestion{user, counts[user].Followers, friendsOf[user]})
		}
		if len(best) == MaxSuggestions {
			break
		}
	}
	return best, nil
}
