// Package sqldb opens the SQL database, migrates it, and keeps it in step
// with the log. Capabilities own their tables and write each query once, with
// $1 placeholders, for both SQLite and PostgreSQL.
package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"github.com/pressly/goose/v3"
	_ "modernc.org/sqlite" // registers the driver

	"github.com/millrace/millrace/internal/base/durable"
)

// DB is a migrated database. If there are several it is the first, and leads to the others (spread.go).
type DB struct {
	// Reader sees all that Writer has committed. On SQLite they are separate
	// pools, so that reads never queue behind the one connection that may write.
	Reader *ReadPool
	Writer *sql.DB
	sqlite bool
	// others are the databases after the first.
	others []*DB
	shardMap
	identity
	// prepared holds a *sql.Stmt for the text of each query that QueryContext has run.
	prepared sync.Map
	// scrubbing is held for a Scrub, and guards the count of open snapshots and whether one has put a Scrub off.
	scrubbing sync.Mutex
	snapshots int
	scrubDue  bool
}

// OpenSQLite opens or creates a database file.
func OpenSQLite(ctx context.Context, path string) (*DB, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	// SQLite would make the file readable by all. Its other files take their mode from this one.
	if err := durable.MakeFile(path); err != nil {
		return nil, fmt.Errorf("opening %s: %w", path, err)
	}
	open := func(connections int, pragmas ...string) (*sql.DB, error) {
		query := url.Values{"_pragma": append([]string{"busy_timeout(10000)"}, pragmas...)}
		source := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: query.Encode()}
		pool, err := sql.Open("sqlite", source.String())
		if err == nil {
			pool.SetMaxOpenConns(connections)
			pool.SetMaxIdleConns(connections)
		}
		return pool, err
	}
	db := &DB{sqlite: true}
	db.Writer, err = open(1, "journal_mode(WAL)", "synchronous(FULL)", "secure_delete(ON)", "temp_store(MEMORY)",
		"cache_size(-65536)", "wal_autocheckpoint(8192)", "journal_size_limit(134217728)")
	if err != nil {
		return nil, fmt.Errorf("opening %s: %w", path, err)
	}
	readers := 2 + 2*runtime.GOMAXPROCS(0)
	db.Reader = newReadPool(readers)
	db.Reader.interruptible = true
	db.Reader.DB, err = open(readers, "query_only(ON)")
	if err != nil {
		return nil, errors.Join(fmt.Errorf("opening %s: %w", path, err), db.Writer.Close())
	}
	if err := migrate(ctx, db.Writer, goose.DialectSQLite3); err != nil {
		return nil, errors.Join(fmt.Errorf("opening %s: %w", path, err), db.Close())
	}
	return db, nil
}

// Close closes every pool.
func (db *DB) Close() (err error) {
	for _, one := range db.All() {
		err = errors.Join(err, one.Reader.Close(), one.Writer.Close())
	}
	return err
}

// Tx is a transaction. Its plain statements go to the first database (commit.go).
type Tx struct {
	*sql.Tx
	sqlite bool
	*shardMap
	span *span
}

// Transact runs work in a transaction, and commits if it returns nil.
func (db *DB) Transact(ctx context.Context, work func(Tx) error) error {
	tx, err := db.Writer.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it fails once committed, and otherwise has nothing to add
	if err := checkFence(ctx, tx); err != nil {
		return err
	}
	span := db.newSpan(ctx, tx)
	defer span.close()
	if err := work(Tx{tx, db.sqlite, &db.shardMap, span}); err != nil {
		return err
	}
	return span.commit(ctx, tx)
}

// Maintain is Transact for work on tables that the log's stage writes too. The two never overlap, on any node.
func (db *DB) Maintain(ctx context.Context, work func(Tx) error) error {
	return db.Transact(ctx, func(tx Tx) error {
		if _, err := tx.ExecContext(ctx, `UPDATE log_checkpoint SET epoch = epoch`); err != nil {
			return err
		}
		return work(tx)
	})
}

// Scrub removes the earlier copies of rows that SQLite's write-ahead log holds.
// While a [Snapshot] is open that is left to its Close, since waiting for it would hold up every write.
func (db *DB) Scrub(ctx context.Context) error {
	db.scrubbing.Lock()
	defer db.scrubbing.Unlock()
	db.scrubDue = db.snapshots > 0
	if db.scrubDue || !db.sqlite {
		return nil
	}
	var busy, pages, moved int
	if err := db.Writer.QueryRowContext(ctx, `PRAGMA wal_checkpoint(TRUNCATE)`).Scan(&busy, &pages,
		&moved); err != nil || busy == 0 {
		return err
	}
	return errors.New("a long read keeps the write-ahead log from being emptied")
}

// Querier is a pool or a transaction.
type Querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// Tables is a *DB, which reads what has been committed, or a Tx.
type Tables interface {
	Querier
	AllDatabases() Databases
	isSQLite() bool
	numberOf(name string) int
	// on returns the tables of one database, which reach has made ready.
	on(number int) Tables
	reach(Databases) error
}

// QueryContext runs a query on the Reader, and keeps it compiled, which costs more than most queries. So its text
// must be one of few.
func (db *DB) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	statement, found := db.prepared.Load(query)
	if !found {
		fresh, err := db.Reader.PrepareContext(ctx, query) // closed with the pool
		if err != nil {
			return nil, err
		}
		statement, _ = db.prepared.LoadOrStore(query, fresh)
	}
	return statement.(*sql.Stmt).QueryContext(ctx, args...)
}

func (db *DB) isSQLite() bool { return db.sqlite }
func (tx Tx) isSQLite() bool  { return tx.sqlite }

// Column returns the one column of a query's rows.
func Column[T any](ctx context.Context, q Querier, query string, args ...any) (values []T, err error) {
	err = EachRow(ctx, q, AppendTo(&values), query, args...)
	return values, err
}

// AppendTo returns a scan for rows of one column.
func AppendTo[T any](values *[]T) func(*sql.Rows) error {
	return func(rows *sql.Rows) error {
		var zero T
		*values = append(*values, zero)
		return rows.Scan(&(*values)[len(*values)-1])
	}
}

// EachRow runs a query and calls scan on each row. Outside a transaction, it keeps to [DB.SetReadTimeout].
func EachRow(ctx context.Context, q Querier, scan func(*sql.Rows) error, query string, args ...any) error {
	switch q := q.(type) {
	case *DB:
		return q.Reader.eachRow(ctx, q, scan, query, args)
	case *ReadPool:
		return q.eachRow(ctx, q, scan, query, args)
	}
	rows, err := q.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	return scanRows(rows, scan)
}

func scanRows(rows *sql.Rows, scan func(*sql.Rows) error) error {
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}
