package graph

import (
	"context"
	"database/sql"
	"fmt"
	"maps"
	"slices"

	"github.com/maypok86/otter/v2"

	"github.com/millrace/millrace/internal/base/caching"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/store/projection"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// Counts are the lengths of a user's two lists of follows. They change in the same transaction as those.
type Counts struct{ Followers, Following int }

func (c Counts) plus(other Counts) Counts {
	return Counts{c.Followers + other.Followers, c.Following + other.Following}
}

// cachedCounts take about 10 MiB. A ranked page asks for those of up to a thousand authors.
const cachedCounts = 100_000

type countCache struct{ caching.Cache[string, Counts] }

// Counts returns those of some users. It reads one row for each that is not cached.
func (s *Store) Counts(ctx context.Context, users []string) (map[string]Counts, error) {
	cache := s.counts.Load()
	if cache == nil {
		s.counts.CompareAndSwap(nil, &countCache{caching.New(&otter.Options[string, Counts]{
			MaximumSize: cachedCounts,
		})})
		return s.Counts(ctx, users)
	}
	return cache.BulkGet(ctx, users, otter.BulkLoaderFunc[string, Counts](s.loadCounts))
}

// Invalidate drops the counts that have changed. Every process must call it with all invalidations.
func (s *Store) Invalidate(stale projection.Invalidations) {
	cache := s.counts.Load()
	if cache == nil {
		return
	}
	if stale.Has(projection.Everything) || stale.Has(VanishedTopic) {
		s.counts.Store(nil) // loads that are under way then end in a cache that nobody reads
		return
	}
	for _, user := range stale[RelationsTopic] {
		cache.Invalidate(user)
	}
	for _, feed := range stale[FollowersTopic] {
		cache.Invalidate(poststore.Feed(feed).Name())
	}
}

func (s *Store) loadCounts(ctx context.Context, users []string) (map[string]Counts, error) {
	counts := make(map[string]Counts, len(users))
	for _, user := range users {
		counts[user] = Counts{}
	}
	err := sqldb.EachByShard(ctx, s.db, func(rows *sql.Rows) error {
		var feed string
		var c Counts
		err := rows.Scan(&feed, &c.Followers, &c.Following)
		counts[poststore.Feed(feed).Name()] = c
		return err
	}, `SELECT feed, followers, following FROM relation_counts WHERE feed IN (...)`, feedsOf(users))
	if err != nil {
		return nil, fmt.Errorf("reading counts of followers: %w", err)
	}
	return counts, nil
}

func feedsOf(users []string) []poststore.Feed {
	feeds := make([]poststore.Feed, len(users))
	for i, user := range users {
		feeds[i] = poststore.UserFeed(user)
	}
	return feeds
}

const addCounts = `INSERT INTO relation_counts (feed, followers, following) VALUES ... ON CONFLICT (feed) DO UPDATE SET
	followers = relation_counts.followers + excluded.followers, following = relation_counts.following + excluded.following`

func saveCounts(ctx context.Context, tx sqldb.Tx, deltas map[poststore.Feed]Counts) error {
	add := tx.Bulk(addCounts, 3)
	for _, feed := range slices.Sorted(maps.Keys(deltas)) {
		delta := deltas[feed]
		add.AddTo(ctx, tx.DatabaseOf(string(feed)), string(feed), int64(delta.Followers), int64(delta.Following))
	}
	return add.Flush(ctx)
}

// shiftCounts adds a user's follows, which must still be stored, to the counts of those at their other ends, or with -1
// takes them out. Each database has the counts of its own feeds, and all their relations.
func shiftCounts(ctx context.Context, tx sqldb.Tx, user string, by int) (changed bool, err error) {
	follows, err := changesRows(ctx, tx, `UPDATE relation_counts SET followers = followers + $1
		WHERE feed IN (SELECT target FROM relations r WHERE owner = $2 AND kind = 1`+inForce+`)`, int64(by), user)
	if err != nil {
		return false, err
	}
	followed, err := changesRows(ctx, tx, `UPDATE relation_counts SET following = following + $1
		WHERE feed IN (SELECT 'u' || owner FROM relations r WHERE target = $2 AND kind = 1`+inForce+`)`, int64(by), placeOf(user))
	return follows || followed, err
}

// eraseCounts takes a user out of all counts.
func eraseCounts(ctx context.Context, tx sqldb.Tx, user string) error {
	hidden, err := sqldb.Column[int](ctx, tx, `SELECT 1 FROM hidden_users WHERE user_id = $1`, user)
	if err == nil && len(hidden) == 0 {
		_, err = shiftCounts(ctx, tx, user, -1)
	}
	if err != nil {
		return err
	}
	return tx.ExecIn(ctx, tx.DatabaseOf(placeOf(user)), `DELETE FROM relation_counts WHERE feed = $1`, placeOf(user))
}

// UpgradeCounts counts the follows that were stored before there were counts.
func UpgradeCounts(ctx context.Context, all *sqldb.DB) error {
	const query = `SELECT target, COUNT(*), 0 FROM relations r WHERE kind = 1` + inForce + ` GROUP BY target
		UNION ALL SELECT 'u' || owner, 0, COUNT(*) FROM relations r WHERE kind = 1` + inForce + ` GROUP BY owner`
	for _, db := range all.All() {
		counts := map[string]Counts{}
		read := func() error {
			return sqldb.EachRow(ctx, db, func(rows *sql.Rows) error {
				var feed string
				var c Counts
				err := rows.Scan(&feed, &c.Followers, &c.Following)
				if all.For(feed) == db {
					counts[feed] = counts[feed].plus(c)
				}
				return err
			}, query)
		}
		write := func(tx sqldb.Tx) error {
			add := tx.Bulk(addCounts, 3)
			for feed, c := range counts {
				add.Add(ctx, feed, int64(c.Followers), int64(c.Following))
			}
			return add.Flush(ctx)
		}
		if _, err := db.Upgrade(ctx, "counts of follows", read, write); err != nil {
			return err
		}
		if err := upgradeHidden(ctx, db); err != nil {
			return err
		}
	}
	return nil
}
