package sqldb

import (
	"context"
	"database/sql"
	"embed"
	"fmt"
	"io/fs"
	"regexp"
	"strings"

	"github.com/pressly/goose/v3"

	"github.com/millrace/millrace/internal/base/pack"
)

//go:embed migrations/*.sql
var migrationFiles embed.FS

// SchemaVersion returns the number of this release's last migration.
func SchemaVersion() int {
	files, _ := migrationFiles.ReadDir("migrations") // embedded, so it never fails
	return len(files)
}

// migrate applies each migration that the database lacks, in a transaction of
// its own. The files are written once; the few words that differ are filled in here. A comment that starts with "sqlite" or "postgres" is code for that database alone.
func migrate(ctx context.Context, pool *sql.DB, dialect goose.Dialect) error {
	spell := strings.NewReplacer("ROWKEY", "BIGINT PRIMARY KEY")
	dialectOnly := regexp.MustCompile(`(?s)/\*postgres(.*?)\*/`)
	if dialect == goose.DialectSQLite3 {
		spell = strings.NewReplacer("ROWKEY", "INTEGER PRIMARY KEY")
		dialectOnly = regexp.MustCompile(`(?s)/\*sqlite(.*?)\*/`)
	}
	names, err := fs.Glob(migrationFiles, "migrations/*.sql")
	if err != nil {
		return err
	}
	var migrations []*goose.Migration
	for i, name := range names {
		script, err := migrationFiles.ReadFile(name)
		if err != nil {
			return err
		}
		script = dialectOnly.ReplaceAll(script, []byte("$1"))
		migrations = append(migrations, goose.NewGoMigration(int64(i+1),
			&goose.GoFunc{RunTx: func(ctx context.Context, tx *sql.Tx) error {
				_, err := tx.ExecContext(ctx, spell.Replace(string(script)))
				return err
			}}, nil))
	}
	provider, err := goose.NewProvider(dialect, pool, nil, goose.WithGoMigrations(migrations...),
		goose.WithDisableGlobalRegistry(true))
	if err != nil {
		return fmt.Errorf("reading migrations: %w", err)
	}
	current, known, err := provider.GetVersions(ctx)
	if err != nil {
		return fmt.Errorf("reading the schema's version: %w", err)
	}
	if current > known {
		return fmt.Errorf("schema %d, where this release knows %d: %w", current, known, pack.ErrNewer)
	}
	if _, err := provider.Up(ctx); err != nil {
		return fmt.Errorf("migrating: %w", err)
	}
	return nil
}
