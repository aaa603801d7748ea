package sqldb

// Partition returns the database's index in [DB.All].
func (db *DB) Partition() int { return db.number }

// EachPartition runs work for every database at the same time, and waits for them all.
func (db *DB) EachPartition(work func(*DB) error) error {
	return inParallel(db.AllDatabases(), func(number int) error { return work(db.numbered(number)) })
}

// Partition returns that of the transaction's database.
func (Tx) Partition() int { return 0 }

// Owns reports whether the transaction writes the rows which a name places.
func (Tx) Owns(string) bool { return true }

// OwnsBytes is Owns for the id of an event.
func (Tx) OwnsBytes([]byte) bool { return true }
