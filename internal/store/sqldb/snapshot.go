package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
)

// ErrNotSQLite is the error of a snapshot of PostgreSQL.
var ErrNotSQLite = errors.New("only SQLite can be copied by its pages")

// Snapshot is a SQLite file as it stood at one moment. Writes go on, but the write-ahead log grows until it is closed.
type Snapshot struct {
	db *DB
	tx *sql.Tx
}

// Snapshot takes a snapshot, which ends with ctx.
func (db *DB) Snapshot(ctx context.Context) (*Snapshot, error) {
	if !db.sqlite {
		return nil, ErrNotSQLite
	}
	tx, err := db.Reader.BeginTx(ctx, nil)
	if err != nil {
		return nil, fmt.Errorf("reading the database: %w", err)
	}
	s := &Snapshot{db, tx}
	db.scrubbing.Lock()
	db.snapshots++
	db.scrubbing.Unlock()
	// The moment is that of the first read.
	if _, err := Column[string](ctx, tx, `SELECT epoch FROM log_checkpoint`); err != nil {
		s.Close(ctx)
		return nil, fmt.Errorf("reading the database: %w", err)
	}
	return s, nil
}

// Pages passes on the file's pages in order. each must not keep them.
func (s *Snapshot) Pages(ctx context.Context, each func([]byte) error) error {
	return EachRow(ctx, s.tx, func(rows *sql.Rows) error {
		var page sql.RawBytes
		if err := rows.Scan(&page); err != nil {
			return err
		}
		return each(page)
	}, `SELECT data FROM sqlite_dbpage ORDER BY pgno`)
}

// Close may be called twice.
func (s *Snapshot) Close(ctx context.Context) {
	if s.tx == nil {
		return
	}
	_ = s.tx.Rollback() // nothing was written
	s.tx = nil
	s.db.scrubbing.Lock()
	s.db.snapshots--
	due := s.db.scrubDue
	s.db.scrubbing.Unlock()
	if due {
		_ = s.db.emptyWAL(context.WithoutCancel(ctx)) // its failure is not the snapshot's, and the next erasure scrubs again
	}
}
