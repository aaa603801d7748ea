package sqldb

import "github.com/cespare/xxhash/v2"

// Each database is a partition. It applies the whole log by itself, and keeps the rows of its own shards. So a
// transaction is in one database, and passes over whatever belongs to another.

// Partition returns the database's index in [DB.All].
func (db *DB) Partition() int { return db.partition }

// EachPartition runs work for every database at the same time, and waits for them all.
func (db *DB) EachPartition(work func(*DB) error) error {
	return inParallel(db.AllDatabases(), func(number int) error { return work(db.all[number]) })
}

// Partition returns that of the transaction's database.
func (tx Tx) Partition() int { return tx.partition }

// Owns reports whether the transaction writes the rows which a name places.
func (tx Tx) Owns(name string) bool { return tx.numberOf(name) == tx.partition }

// OwnsBytes is Owns for the id of an event.
func (tx Tx) OwnsBytes(name []byte) bool {
	return tx.last == 0 || int(tx.numbers[xxhash.Sum64(name)%Shards]) == tx.partition
}

// IsAmong reports whether the transaction's database is one of some.
func (tx Tx) IsAmong(databases Databases) bool { return databases&tx.reach() != 0 }

func (db *DB) reach() Databases { return db.AllDatabases() }
func (tx Tx) reach() Databases  { return 1 << tx.partition }

func (db *DB) on(number int) Tables { return db.all[number] }
func (tx Tx) on(int) Tables         { return tx }
