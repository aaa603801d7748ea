package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/millrace/millrace/internal/base/retry"
)

// Target is PostgreSQL databases whose rows a command is moving. No node is running on them, and none can start until
// [Target.Finish].
type Target struct {
	*DB
	lock *sql.Conn
}

// OpenForMove opens databases that are empty, or that hold what an earlier move from the same origin wrote and no
// node has used since. Before anything is changed, check is given their installation's id, which is empty if they
// have none yet.
func OpenForMove(
	ctx context.Context, urls []string, origin string, check func(installation string) error,
) (*Target, error) {
	return openTarget(ctx, urls, "move", nil, func(db *DB) error {
		return db.join(ctx, identity{origin: origin, unfinished: "move"}, func() error {
			if db.installation != "" && (db.origin != origin || db.unfinished == "spread") {
				return errors.New("they already hold an installation, " +
					"which a node has used or which was moved from another data folder. Name empty databases")
			}
			return check(db.installation)
		})
	})
}

// OpenForSpread opens an installation's databases, which are followed in the list by the ones to add. It refuses
// partitions that are at different places in the log.
func OpenForSpread(ctx context.Context, urls []string, placements []Placement) (*Target, error) {
	ready := func(db *DB) error {
		if err := db.Divide(ctx, placements); err != nil {
			return err
		}
		return db.checkLevel(ctx)
	}
	return openTarget(ctx, urls, "spread", ready, func(db *DB) error {
		stored, err := db.identify(ctx)
		if err == nil {
			err = db.checkList(stored.databases())
		}
		switch {
		case err != nil:
			return err
		case db.unfinished == "move":
			return checkFinished(db.unfinished)
		case stored == nil:
			return errors.New("the first holds no installation. List the databases that the nodes have, and then the new ones")
		}
		*db.shardMap = *stored
		return db.prepare(ctx, identity{})
	})
}

// checkLevel refuses partitions whose shards could not be put together in a new one, which has one checkpoint.
func (db *DB) checkLevel(ctx context.Context) error {
	least, furthest, err := db.Checkpoints(ctx)
	if err != nil {
		return err
	}
	behind, err := ColumnOfAll[string](ctx, db,
		`SELECT name FROM projections WHERE log_position IS NOT NULL OR backfill_until <> 0`)
	if err != nil || least.Position == furthest.Position && len(behind) == 0 {
		return err
	}
	return errors.New("the nodes stopped before every database had applied the same part of the log. " +
		"Start one node with the old list and `--roles pipeline`, give it a few seconds, stop it, and run this again")
}

// openTarget calls join while no other process is starting, and then ready if that is set.
func openTarget(ctx context.Context, urls []string, command string, ready, join func(*DB) error) (*Target, error) {
	db, err := connectAll(ctx, urls, "millrace "+command, nil)
	if err != nil {
		return nil, err
	}
	t := &Target{DB: db}
	if err = t.keepNodesOut(ctx); err == nil {
		err = db.exclusively(ctx, func() error { return join(db) })
	}
	if err == nil && ready != nil {
		err = ready(db)
	}
	if err == nil {
		_, err = db.Writer.ExecContext(ctx, `UPDATE installation SET unfinished = $1`, command)
	}
	if err != nil {
		_ = t.Close() // the first error says more
		return nil, fmt.Errorf("opening the databases: %w", err)
	}
	return t, nil
}

func (t *Target) keepNodesOut(ctx context.Context) (err error) {
	if t.lock, err = t.Writer.Conn(ctx); err != nil {
		return fmt.Errorf("database 1: %w", err)
	}
	// The sessions of a process that has just ended take a moment to follow it.
	for range 20 {
		var locked bool
		err := t.lock.QueryRowContext(ctx, `SELECT pg_try_advisory_lock($1, `+thisSchema+`)`, useLock).Scan(&locked)
		if err != nil || locked {
			return err
		}
		_ = retry.Pause(ctx, 50*time.Millisecond) // the next statement fails if ctx has ended
	}
	return errors.New("a node, or another command like this one, is using them. Stop it first")
}

// Installation returns the id that the databases share.
func (t *Target) Installation() string { return t.installation }

// Planned returns where rows belong once the shards are spread over all the databases in the list. Shards move only to
// the new ones.
func (t *Target) Planned() Layout {
	planned := t.spreadOver(len(t.All()))
	return &planned
}

// Layout says where rows are kept.
type Layout interface {
	DatabaseOf(name string) Databases
	AllDatabases() Databases
}

// Adopt makes the planned map the stored one.
func (t *Target) Adopt(ctx context.Context) error {
	*t.shardMap = t.spreadOver(len(t.All()))
	return t.saveMap(ctx)
}

// Finish lets nodes start, once the target is closed.
func (t *Target) Finish(ctx context.Context) error {
	if err := t.recordUpgrade(ctx, partitioned); err != nil {
		return err
	}
	_, err := t.Writer.ExecContext(ctx, `UPDATE installation SET unfinished = ''`)
	return err
}

// Close closes the databases.
func (t *Target) Close() error {
	if t.lock != nil {
		// Unlocked explicitly, as a node may start before the server has seen the connection close.
		_, _ = t.lock.ExecContext(context.Background(), `SELECT pg_advisory_unlock_all()`)
		_ = t.lock.Close() // only hands it back to its pool
	}
	return t.DB.Close()
}

// Load adds rows to a table of this PostgreSQL database with COPY: all of them, or none.
func (db *DB) Load(ctx context.Context, table string, columns []string, rows [][]any) error {
	conn, err := db.Writer.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	return conn.Raw(func(driver any) error {
		_, err := driver.(*stdlib.Conn).Conn().CopyFrom(ctx, pgx.Identifier{table}, columns, pgx.CopyFromRows(rows))
		return err
	})
}

// DataTables returns the names of a SQLite database's tables, but for those that describe the database itself.
func (db *DB) DataTables(ctx context.Context) ([]string, error) {
	return Column[string](ctx, db.Reader, `SELECT name FROM sqlite_schema
		WHERE type = 'table' AND name NOT LIKE 'sqlite%'
		AND name NOT IN ('goose_db_version', 'installation', 'shard_map') ORDER BY name`)
}
