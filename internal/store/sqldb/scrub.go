package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Scrub removes what it can of the rows that were deleted or changed in this database before the call. It covers the tables whose names
// start with any of the prefixes, or without one all tables.
//
// SQLite's files keep nothing of those rows. PostgreSQL drops their dead versions, but no client can make it overwrite
// the space that they took, or its write-ahead log.
func (db *DB) Scrub(ctx context.Context, prefixes ...string) error {
	wanted := func(table string) bool {
		isPrefix := func(prefix string) bool { return strings.HasPrefix(table, prefix) }
		return len(prefixes) == 0 || slices.ContainsFunc(prefixes, isPrefix)
	}
	if !db.sqlite {
		return db.vacuum(ctx, wanted)
	}
	db.pagesInPlace.RLock()
	defer db.pagesInPlace.RUnlock()
	if err := db.clearGaps(ctx, wanted); err != nil {
		return fmt.Errorf("overwriting deleted rows: %w", err)
	}
	return db.emptyWAL(ctx)
}

// vacuum takes no lock that a read or a write waits for.
func (db *DB) vacuum(ctx context.Context, wanted func(table string) bool) error {
	var tables []string
	err := EachRow(ctx, db.Reader, func(rows *sql.Rows) error {
		var name, quoted string
		err := rows.Scan(&name, &quoted)
		if wanted(name) {
			tables = append(tables, quoted)
		}
		return err
	}, `SELECT c.relname, quote_ident(c.relname) FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
		WHERE n.nspname = current_schema() AND c.relkind = 'r' AND pg_relation_size(c.oid) > 0`)
	if err != nil || len(tables) == 0 {
		return err
	}
	if _, err := db.Writer.ExecContext(ctx,
		`VACUUM (INDEX_CLEANUP ON, TRUNCATE OFF) `+strings.Join(tables, ", ")); err != nil {
		return fmt.Errorf("vacuuming: %w", err)
	}
	return nil
}

// emptyWAL removes the earlier copies of pages that SQLite's write-ahead log holds. While a [Snapshot] is open that is
// left to its Close, since waiting for it would hold up every write.
func (db *DB) emptyWAL(ctx context.Context) error {
	db.scrubbing.Lock()
	defer db.scrubbing.Unlock()
	db.scrubDue = db.snapshots > 0
	if db.scrubDue {
		return nil
	}
	var busy, pages, moved int
	err := db.Writer.QueryRowContext(ctx, `PRAGMA wal_checkpoint(TRUNCATE)`).Scan(&busy, &pages, &moved)
	if err != nil || busy == 0 {
		return err
	}
	return errors.New("a long read keeps the write-ahead log from being emptied")
}
