package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/pressly/goose/v3"
	_ "modernc.org/sqlite" // registers the driver

	"github.com/millrace/millrace/internal/base/durable"
)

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
		pool, err := sql.Open("sqlite", sqliteSource(path, pragmas...))
		if err == nil {
			pool.SetMaxOpenConns(connections)
			pool.SetMaxIdleConns(connections)
		}
		return pool, err
	}
	db := &DB{sqlite: true, shardMap: new(shardMap)}
	db.all = []*DB{db}
	pragmas := []string{"journal_mode(WAL)", "synchronous(FULL)", "secure_delete(ON)", "temp_store(MEMORY)",
		"cache_size(-65536)", "wal_autocheckpoint(8192)", "journal_size_limit(134217728)"}
	// This is for RunShrinking. Only an empty file can be given it, and on any other it would cost a write.
	if info, err := os.Stat(path); err == nil && info.Size() == 0 {
		pragmas = append(pragmas, "auto_vacuum(INCREMENTAL)")
	}
	db.Writer, err = open(1, pragmas...)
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

// sqliteSource returns the driver's name for a file, whose path is absolute.
func sqliteSource(path string, pragmas ...string) string {
	query := url.Values{"_pragma": append([]string{"busy_timeout(10000)"}, pragmas...)}
	source := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: query.Encode()}
	return source.String()
}
