package poststore

import (
	"context"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/segment"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// Shards returns the number of logical shards that posts are divided among.
func (*Store) Shards() int { return sqldb.Shards }

// Placements says where the store's rows are kept.
func Placements() []sqldb.Placement {
	tombstones := sqldb.Placement{Table: "restrictions", By: []string{"post_id"}}
	return append(append(segment.Placements(), tombstones), rowPlacements()...)
}

// EachKey passes on the key of every post in the segments of a database that no server is using.
func EachKey(ctx context.Context, db *sqldb.DB, each func(eventlog.SortKey)) error {
	snapshot, err := segment.New(segment.Config{DB: db}).Snapshot(ctx)
	if err != nil {
		return err
	}
	for scan := snapshot.Scan(segment.Not(notAPost.query()), allTime); !scan.Done(); {
		hit, found, err := scan.Step(ctx)
		if err != nil {
			return err
		}
		if found {
			each(hit.Key)
		}
	}
	return nil
}
