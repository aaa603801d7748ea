package graph

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/millrace/millrace/internal/codec/tabular"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// exportStep is how many rows an export reads at a time, so that a slow reader holds no transaction open.
const exportStep = 2000

// ExportFollows passes on each follow that is in force and each request, by follower. A follow that a block has
// suspended is exported with that block, since without it the follow would open followers-only posts.
func (s *Store) ExportFollows(ctx context.Context, each func(tabular.Follow) error) error {
	var parts []*followPages
	for _, db := range s.db.All() {
		parts = append(parts, &followPages{db: db})
	}
	for {
		var first *followPages
		for _, part := range parts {
			if err := part.fill(ctx, s.db); err != nil {
				return fmt.Errorf("reading follows: %w", err)
			}
			if len(part.page) > 0 && (first == nil || part.page[0].Follower < first.page[0].Follower) {
				first = part
			}
		}
		if first == nil {
			return nil
		}
		if err := each(first.page[0]); err != nil {
			return err
		}
		first.page = first.page[1:]
	}
}

// followPages reads the follows of the users whose shards are in one database.
type followPages struct {
	db   *sqldb.DB
	page []tabular.Follow
	// owner, kind and target are those of the last row.
	owner, target string
	kind          Kind
	ended         bool
}

// selectFollows has "+ 0" to keep SQLite on the table's own order.
const selectFollows = `SELECT owner, kind, target, options FROM relations r
	WHERE (owner, kind, target) > ($1, $2, $3) AND kind + 0 IN (1, 4)` + inForce + ` ORDER BY owner, kind, target LIMIT $4`

// fill reads on if the page is empty, and leaves it so only at the end.
func (p *followPages) fill(ctx context.Context, all *sqldb.DB) (err error) {
	for len(p.page) == 0 && !p.ended && err == nil {
		p.ended = true
		err = sqldb.EachRow(ctx, p.db, func(rows *sql.Rows) error {
			var options Options
			if err := rows.Scan(&p.owner, &p.kind, &p.target, &options); err != nil {
				return err
			}
			p.ended = false
			if all.For(placeOf(p.owner)) == p.db {
				feed := poststore.Feed(p.target)
				p.page = append(p.page, tabular.Follow{
					Follower:  p.owner,
					Followed:  feed.Name(),
					Feed:      feed.Kind() == poststore.Named,
					NoReposts: options&NoReposts != 0,
					NoReplies: options&NoReplies != 0,
					Pending:   p.kind == Request,
				})
			}
			return nil
		}, selectFollows, p.owner, int64(p.kind), p.target, exportStep)
	}
	return err
}
