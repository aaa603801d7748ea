package graph

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/store/sqldb"
	"github.com/millrace/millrace/internal/store/sqldb/sqldbtest"
)

func TestEachFeedOfOneLookupHasALimitOfItsOwn(t *testing.T) {
	t.Run("SQLite", func(t *testing.T) {
		db, err := sqldb.OpenSQLite(t.Context(), filepath.Join(t.TempDir(), "db"))
		require.NoError(t, err)
		checkFollowers(t, db)
	})
	t.Run("PostgreSQL", func(t *testing.T) {
		db, err := sqldb.OpenPostgres(t.Context(), sqldbtest.URLs(t, 1), "test")
		require.NoError(t, err)
		checkFollowers(t, db)
	})
}

func checkFollowers(t *testing.T, db *sqldb.DB) {
	defer db.Close()
	const most = 20
	ctx := t.Context()
	// The feed at each place has that many followers. Names that look like numbers or JSON must stay text.
	var feeds []poststore.Feed
	var users []string
	err := db.Transact(ctx, func(tx sqldb.Tx) error {
		insert := tx.Bulk(`INSERT INTO relations (owner, kind, target, options, since) VALUES ...`, 5)
		for count := range 2 * most {
			feed := poststore.UserFeed(fmt.Sprintf(`%d"\é,`, count))
			feeds = append(feeds, feed)
			for _, user := range users {
				insert.Add(ctx, user, int64(Follow), string(feed), int64(0), int64(1))
			}
			insert.Add(ctx, "muter", int64(Mute), string(feed), int64(0), int64(1))
			users = append(users, fmt.Sprintf("0%d", count))
		}
		return insert.Flush(ctx)
	})
	require.NoError(t, err)

	followers, err := NewStore(db, nil).Followers(ctx, feeds, most)
	require.NoError(t, err)
	for count, feed := range feeds {
		if count <= most {
			assert.ElementsMatch(t, users[:count], slices.Collect(followers[feed].All))
		}
		assert.Equal(t, min(count, most+1), followers[feed].Len())
	}
}
