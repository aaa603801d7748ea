package poststore

import "github.com/millrace/millrace/internal/store/sqldb"

// Shards returns the number of logical shards that posts are divided among.
func (*Store) Shards() int { return sqldb.Shards }

// Placements says where the store's rows are kept. All that is about one post is in one database, and so is each feed.
// A key does not say where its post is, so a read by key asks every database.
//
// Rows come before those that they are placed by.
func Placements() []sqldb.Placement {
	withPost := func(table string) sqldb.Placement {
		return sqldb.Placement{Table: table, By: []string{`(SELECT id FROM posts WHERE posts.post_key = ` + table + `.post_key)`}}
	}
	return []sqldb.Placement{
		withPost("bodies"), withPost("expiries"),
		{Table: "posts", By: []string{"id"}},
		{Table: "filings", By: []string{"post_id"}},
		{Table: "shares", By: []string{"post_id"}},
		{Table: "restrictions", By: []string{"post_id"}},
		{Table: "entries", By: []string{"feed"}},
		{Table: "archive_authors", By: []string{"author"}},
		{Table: "archive_blocks"}, // a post is read together with its block
	}
}
