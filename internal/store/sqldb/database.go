package sqldb

import (
	"database/sql"
	"errors"
	"sync"
	"sync/atomic"
)

// DB is a migrated database. If there are several, each leads to the others (shard.go).
type DB struct {
	// Reader sees all that Writer has committed. On SQLite they are separate
	// pools, so that reads never queue behind the one connection that may write.
	Reader *ReadPool
	Writer *sql.DB
	sqlite bool
	// all are the databases in order, and partition is this one's index among them. They share one shard map.
	all       []*DB
	partition int
	*shardMap
	// probe is nil on SQLite.
	probe *sql.DB
	down  atomic.Bool
	identity
	// prepared holds a *sql.Stmt for the text of each query that QueryContext has run.
	prepared sync.Map
	// scrubbing is held while the write-ahead log is emptied. It guards the count of open snapshots, and whether one
	// has put that off.
	scrubbing sync.Mutex
	snapshots int
	scrubDue  bool
	// pagesInPlace is shared by those who need SQLite's pages to keep their numbers, and held alone to move some.
	pagesInPlace sync.RWMutex
}

// Close closes every pool.
func (db *DB) Close() (err error) {
	for _, one := range db.All() {
		err = errors.Join(err, one.Reader.Close(), one.Writer.Close())
		if one.probe != nil {
			err = errors.Join(err, one.probe.Close())
		}
	}
	if !db.sqlite {
		return nil // a connection that was lost while it was idle fails to close, and nothing depends on that
	}
	return err
}
