package sqldb

import (
	"iter"
	"math/bits"

	"github.com/cespare/xxhash/v2"
)

// The tables that grow with posts and follows are sharded over the databases. Each of their rows has a shard key,
// here called its name, such as a post's id or a feed. A name hashes to a logical shard, and the shard map says which
// database holds that. With one database, every function here comes down to the plain query.

// Shards is the number of logical shards. It and [ShardOf] are part of the stored format.
const Shards = 256

// MaxDatabases is the size of a [Databases] set.
const MaxDatabases = 64

// ShardOf returns the logical shard of a name.
func ShardOf(name string) int { return int(xxhash.Sum64String(name) % Shards) }

// Databases is a set of databases, with a bit for each.
type Databases uint64

// Numbers yields the index of each in [DB.All].
func (d Databases) Numbers() iter.Seq[int] {
	return func(yield func(int) bool) {
		for left := d; left != 0 && yield(bits.TrailingZeros64(uint64(left))); {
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

// Placement says how a table is sharded, for the commands that move rows, as its projection writes them. A table without one is in the first
// database.
type Placement struct {
	Table string
	// By are SQL expressions for a row's names. The row is kept in the database of each name, or in all if there is none.
	By []string
	// Everywhere is an SQL condition for the rows that are kept in all, whatever their names. It may be empty.
	Everywhere string
}

// All returns the databases in order. A plain query on one asks that one alone.
func (db *DB) All() []*DB { return db.all }

// For returns the database that holds a name.
func (db *DB) For(name string) *DB { return db.all[db.numberOf(name)] }

// databases returns how many the map names, which is none if there is no map.
func (m *shardMap) databases() int {
	if m == nil {
		return 0
	}
	return m.last + 1
}

// spreadOver returns an even map for at least as many databases, in which shards move only to the new ones.
func (m *shardMap) spreadOver(databases int) shardMap {
	next := *m
	for ; next.last+1 < databases; next.last++ {
		held := make([][]int, next.last+1)
		for shard, number := range next.numbers {
			held[number] = append(held[number], shard)
		}
		for range Shards / (next.last + 2) {
			fullest := 0
			for number := range held {
				if len(held[number]) > len(held[fullest]) {
					fullest = number
				}
			}
			next.numbers[held[fullest][0]] = uint8(next.last + 1)
			held[fullest] = held[fullest][1:]
		}
	}
	return next
}
