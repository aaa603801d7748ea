package sqldb

import (
	"context"
	"database/sql"
	"iter"
	"maps"
	"math/bits"
	"sync"

	"github.com/cespare/xxhash/v2"
	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/internal/base/panics"
)

// The tables that grow with posts and follows are spread over the databases. Each of their rows is placed by a name,
// such as a post's id or a feed. A name hashes to a logical shard, and the shard map gives that a database, the
// name's home. With one database all that is here comes down to the plain query.

// Shards is the number of logical shards. It and [ShardOf] are part of the stored format.
const Shards = 256

// MaxDatabases is the size of a set of [Homes].
const MaxDatabases = 64

// ShardOf returns the logical shard of a name.
func ShardOf(name string) int { return int(xxhash.Sum64String(name) % Shards) }

// Databases is a set of databases, with a bit for each.
type Databases uint64

// Numbers yields the place of each in [DB.All].
func (h Databases) Numbers() iter.Seq[int] {
	return func(yield func(int) bool) {
		for left := h; left != 0 && yield(bits.TrailingZeros64(uint64(left))); {
			left &= left - 1
		}
	}
}

// shardMap says where the shards are. Its zero value is that of one database.
type shardMap struct {
	numbers [Shards]uint8
	// last is the highest of the numbers.
	last int
}

func (m *shardMap) numberOf(name string) int {
	if m.last == 0 {
		return 0
	}
	return int(m.numbers[ShardOf(name)])
}

// DatabaseOf returns the database that holds the rows which a name places.
func (m *shardMap) DatabaseOf(name string) Databases { return 1 << m.numberOf(name) }

// AllDatabases returns every database.
func (m *shardMap) AllDatabases() Databases { return 1<<(m.last+1) - 1 }

// Placement says how the rows of a table are spread, for those who move them. A table without one is in the first
// database.
type Placement struct {
	Table string
	// By are SQL expressions for a row's names. It is kept in the home of each, or everywhere if there is none.
	By []string
}

// All returns each database, the first first. A plain query on one asks that one alone.
func (db *DB) All() []*DB { return append([]*DB{db}, db.others...) }

// For returns the home of a name.
func (db *DB) For(name string) *DB { return db.numbered(db.numberOf(name)) }

func (db *DB) numbered(number int) *DB {
	if number == 0 {
		return db
	}
	return db.others[number-1]
}

func (db *DB) reach(Databases) error { return nil }
func (db *DB) on(number int) Tables  { return db.numbered(number) }

// atOnce runs work for some databases at the same time, and waits for them all.
func atOnce(homes Databases, work func(number int) error) error {
	if homes&(homes-1) == 0 {
		for number := range homes.Numbers() {
			return work(number)
		}
	}
	var group errgroup.Group
	for number := range homes.Numbers() {
		group.Go(func() error {
			return panics.Catch(func() error { return work(number) })
		})
	}
	return group.Wait()
}

// scanEach is atOnce for queries that share a scan, which gets one row at a time.
func scanEach(
	from Tables, homes Databases, scan func(*sql.Rows) error, query func(number int, scan func(*sql.Rows) error) error,
) error {
	if homes == 1 {
		return query(0, scan)
	} else if err := from.reach(homes); err != nil {
		return err
	}
	var turn sync.Mutex
	return atOnce(homes, func(number int) error {
		return query(number, func(rows *sql.Rows) error {
			turn.Lock()
			defer turn.Unlock()
			return scan(rows)
		})
	})
}

// divide returns the homes of some names, and the names at each.
func divide[Name ~string](from Tables, names []Name) (homes Databases, lists map[int][]Name) {
	lists = map[int][]Name{}
	for _, name := range names {
		number := from.numberOf(string(name))
		homes = homes | 1<<number
		lists[number] = append(lists[number], name)
	}
	return homes, lists
}

// EachByShard is EachIn for a list of the names that place the rows. Each database is asked about its own.
func EachByShard[Name ~string](
	ctx context.Context, from Tables, scan func(*sql.Rows) error, query string, names []Name, fixed ...any,
) error {
	if from.AllDatabases() == 1 {
		return EachIn(ctx, from, scan, query, names, fixed...)
	}
	homes, lists := divide(from, names)
	return scanEach(from, homes, scan, func(number int, scan func(*sql.Rows) error) error {
		return EachIn(ctx, from.on(number), scan, query, lists[number], fixed...)
	})
}

// GroupsByShard is to Groups what EachAtHome is to EachIn. Its scan is called from several goroutines.
func GroupsByShard[Name ~string, Row any](
	ctx context.Context, db *DB, scan func(*sql.Rows) (Name, Row, error), query string, names []Name, most int,
) (map[Name][]Row, error) {
	if db.AllDatabases() == 1 {
		return Groups(ctx, db, scan, query, names, most)
	}
	homes, lists := divide(db, names)
	var turn sync.Mutex
	all := map[Name][]Row{}
	return all, atOnce(homes, func(number int) error {
		groups, err := Groups(ctx, db.numbered(number), scan, query, lists[number], most)
		turn.Lock()
		defer turn.Unlock()
		maps.Copy(all, groups)
		return err
	})
}

// EachInAll is EachIn on every database, for a list that does not say where its rows are.
func EachInAll[T any](
	ctx context.Context, from Tables, scan func(*sql.Rows) error, query string, list []T, fixed ...any,
) error {
	if len(list) == 0 {
		return nil
	}
	return scanEach(from, from.AllDatabases(), scan, func(number int, scan func(*sql.Rows) error) error {
		return EachIn(ctx, from.on(number), scan, query, list, fixed...)
	})
}

// EachRowOfAll is EachRow on every database. An order or a limit holds only within each.
func EachRowOfAll(ctx context.Context, from Tables, scan func(*sql.Rows) error, query string, args ...any) error {
	return scanEach(from, from.AllDatabases(), scan, func(number int, scan func(*sql.Rows) error) error {
		return EachRow(ctx, from.on(number), scan, query, args...)
	})
}

// ColumnOfAll is Column on every database.
func ColumnOfAll[T any](ctx context.Context, from Tables, query string, args ...any) (values []T, err error) {
	err = EachRowOfAll(ctx, from, AppendTo(&values), query, args...)
	return values, err
}
