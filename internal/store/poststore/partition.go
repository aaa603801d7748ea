package poststore

import (
	"context"
	"sync/atomic"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/projection"
	"github.com/millrace/millrace/internal/store/segment"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// Partition is the store as the owner of one partition writes and maintains it. Its own methods change only that one,
// and those of the Store still read them all.
type Partition struct {
	*Store
	db    *sqldb.DB
	index *segment.Index
	// expiries finds the seconds in which stored posts expire.
	expiries segment.TermQueue
	// rebuilt is set from a rebuild of some terms until every process has heard of it.
	rebuilt atomic.Bool
	// changes are those of the latest Apply.
	changes Changes
	// records are for the posts of the transaction that is being applied.
	records recordArena
	// filteredAt is one more than postsObserved was when the filters were last up to date, or zero.
	filteredAt atomic.Int64
}

func (s *Store) newPartition(index *segment.Index) *Partition {
	p := &Partition{Store: s, db: index.DB, index: index}
	p.expiries.Kind = byte(expiresAt)
	return p
}

// In returns one of the store's partitions.
func (s *Store) In(partition int) *Partition { return s.partitions[partition] }

// Refresh makes reads see all that the partition has committed. Another projection must call it before it reads posts,
// since in a cluster an owner hears of its own last commit only by way of the pipeline.
func (s *Partition) Refresh() { s.index.Invalidate() }

func (s *Store) isDivided() bool { return len(s.partitions) > 1 }

// ownStage waits for no other partition.
func (s *Partition) ownStage() *projection.Stage { return s.stage.In(s.db.Partition()) }

// Shards returns the number of logical shards that posts are divided among.
func (*Store) Shards() int { return sqldb.Shards }

// Placements says where the store's rows are kept.
func Placements() []sqldb.Placement {
	return append(rowPlacements(),
		sqldb.Placement{
			Table:      "restrictions",
			By:         []string{"post_id"},
			Everywhere: "SUBSTR(post_id, 1, 1) = '" + userPrefix + "'",
		},
		sqldb.Placement{Table: "recent_marks"},
		sqldb.Placement{Table: "erasures"})
}

// Index describes the store's index. A record is kept with the post whose id it has.
func Index() segment.Declaration {
	return segment.Declaration{Name: "posts", PlaceOf: func(head []byte) (string, error) {
		var r record
		err := r.decode(&segment.Document{Head: head})
		return r.ID, err
	}}
}

// EachKey passes on the key of every post in the segments of databases that no server is using.
func EachKey(ctx context.Context, db *sqldb.DB, each func(eventlog.SortKey)) error {
	snapshot, err := segment.NewSet(db, segment.Config{}).Snapshot(ctx)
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
