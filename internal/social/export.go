package social

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/millrace/millrace/internal/database"
	"github.com/millrace/millrace/internal/format"
	"github.com/millrace/millrace/internal/poststore"
)

// exportStep follows are read at a time, so that a slow reader holds no transaction open.
const exportStep = 2000

// ExportFollows passes on each follow that is in force, by follower. One that a block has
// suspended is left out: without the block, it would open followers-only posts.
func (s *Store) ExportFollows(ctx context.Context, each func(format.Follow) error) error {
	var owner, target string
	for follows := make([]format.Follow, 0, exportStep); ; follows = follows[:0] {
		err := database.EachRow(ctx, s.db, func(rows *sql.Rows) error {
			var options Options
			if err := rows.Scan(&owner, &target, &options); err != nil {
				return err
			}
			feed := poststore.Feed(target)
			follows = append(follows, format.Follow{Follower: owner, Followed: feed.Name(), Feed: feed.Kind() == poststore.Named,
				NoReposts: options&NoReposts != 0, NoReplies: options&NoReplies != 0})
			return nil
		}, `SELECT owner, target, options FROM relations r WHERE (owner, kind, target) > ($1, 1, $2) AND kind + 0 = 1`+inForce+`
			ORDER BY owner, kind, target LIMIT $3`, owner, target, exportStep) // + 0 keeps SQLite on the table's own order
		if err != nil {
			return fmt.Errorf("reading follows: %w", err)
		} else if len(follows) == 0 {
			return nil
		}
		for _, follow := range follows {
			if err := each(follow); err != nil {
				return err
			}
		}
	}
}
