package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"path/filepath"
)

// NeedsMigration reports whether opening an SQLite database would change its schema. It changes nothing itself.
func NeedsMigration(ctx context.Context, path string) (needed bool, err error) {
	path, err = filepath.Abs(path)
	if err != nil {
		return false, err
	}
	db, err := sql.Open("sqlite", sqliteSource(path))
	if err != nil {
		return false, err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	// A first start that was cut short may have made no table yet.
	tables, err := Column[int](ctx, db, `SELECT 1 FROM sqlite_schema WHERE name = 'goose_db_version'`)
	if err == nil && len(tables) > 0 {
		err = db.QueryRowContext(ctx, `SELECT MAX(version_id) < $1 FROM goose_db_version`, SchemaVersion()).Scan(&needed)
	}
	if err != nil {
		return false, fmt.Errorf("reading the version of %s: %w", path, err)
	}
	return needed, nil
}
