package sqldb

import (
	"context"
	"crypto/rand"
	"database/sql"
	"fmt"
	mathrand "math/rand/v2"
	"time"

	"github.com/pressly/goose/v3"

	"github.com/millrace/millrace/internal/base/retry"
)

// The first halves of advisory locks' keys. The second stands for the schema, since installations may share a database.
const (
	// startLock is held, in every database, by the one process that may migrate them and make the shard map.
	startLock = 0x6d696c6c + iota
	// useLock is shared by the nodes' connections to the first database. A command that moves data holds it alone.
	useLock

	thisSchema = `hashtext(COALESCE(current_schema(), ''))`
)

// identity is a database's row of installation. It is zero in one that is not in use.
type identity struct {
	installation       string
	number             int
	origin, unfinished string
}

// exclusively runs work while no other process is starting on any of the databases. The locks are transactions', and
// end with their connections.
func (db *DB) exclusively(ctx context.Context, work func() error) error {
	for {
		// All or none, since another process may have the databases in another order.
		if done, err := db.tryExclusively(ctx, work); done || err != nil {
			return err
		}
		if err := retry.Pause(ctx, 20*time.Millisecond+mathrand.N(60*time.Millisecond)); err != nil {
			return fmt.Errorf("waiting for another node to finish starting: %w", err)
		}
	}
}

func (db *DB) tryExclusively(ctx context.Context, work func() error) (done bool, err error) {
	// A lock of this call's own shows a database that is in the list twice.
	own := mathrand.Int32()
	for i, one := range db.All() {
		var unseen, free bool
		tx, err := one.Reader.BeginTx(ctx, nil)
		if err == nil {
			defer tx.Rollback() //nolint:errcheck // nothing was written
			const lockBoth = `SELECT pg_try_advisory_xact_lock($1, ` + thisSchema + `),
				pg_try_advisory_xact_lock($2, ` + thisSchema + `),
				set_config('idle_in_transaction_session_timeout', '0', true)`
			err = tx.QueryRowContext(ctx, lockBoth, own, startLock).Scan(&unseen, &free, new(string))
		}
		switch {
		case err != nil:
			return false, fmt.Errorf("database %d: %w", i+1, err)
		case !unseen:
			return false, fmt.Errorf("database %d is in the list twice", i+1)
		case !free:
			return false, nil
		}
	}
	return true, work()
}

// identify reads who each database is, and the shard map, if there is one yet. It changes nothing, so a database of
// another installation stays as it is.
func (db *DB) identify(ctx context.Context) (stored *shardMap, err error) {
	for i, one := range db.All() {
		tables, err := Column[int](ctx, one.Reader, `SELECT 1 WHERE to_regclass('installation') IS NOT NULL`)
		if len(tables) > 0 {
			err = EachRow(ctx, one.Reader, func(rows *sql.Rows) error {
				return rows.Scan(&one.installation, &one.number, &one.origin, &one.unfinished)
			}, `SELECT id, number, origin, unfinished FROM installation`)
		}
		if err != nil {
			return nil, fmt.Errorf("database %d: %w", i+1, err)
		}
	}
	if db.installation == "" {
		return nil, nil
	}
	err = EachRow(ctx, db.Reader, func(rows *sql.Rows) error {
		var shard, number uint8
		err := rows.Scan(&shard, &number)
		if stored == nil {
			stored = new(shardMap)
		}
		stored.numbers[shard] = number
		stored.last = max(stored.last, int(number))
		return err
	}, `SELECT shard, number FROM shard_map`)
	return stored, err
}

// checkList compares the databases with the used ones that the shard map names. Any after those must be free to take.
func (db *DB) checkList(used int) error {
	if len(db.All()) < used && db.number == 0 {
		return fmt.Errorf("the list has %d, but the posts are spread over %d databases. "+
			"Give every node the same --database flags", len(db.All()), used)
	}
	for i, one := range db.All() {
		switch inUse := one.installation != ""; {
		case inUse && one.number != i && (one.installation == db.installation || db.installation == ""):
			return fmt.Errorf("database %d in the list is the installation's database %d. "+
				"Give every node the same --database flags, in the same order", i+1, one.number+1)
		case inUse && db.installation == "":
			return fmt.Errorf("database 1 in the list is empty, but database %d is part of an installation. "+
				"Name that one's first database, or empty ones", i+1)
		case inUse && one.installation != db.installation:
			return fmt.Errorf("database %d in the list belongs to another installation than the first", i+1)
		case !inUse && i < used:
			return fmt.Errorf("database %d in the list is empty, so it is not the one that holds its share of the posts. "+
				"Check its URL", i+1)
		}
	}
	return nil
}

// prepare migrates databases that have passed checkList, and gives those without an identity theirs.
func (db *DB) prepare(ctx context.Context, first identity) error {
	if err := db.endPreparedTransactions(ctx); err != nil {
		return err
	}
	first.installation = rand.Text()
	for i, one := range db.All() {
		err := migrate(ctx, one.Writer, goose.DialectPostgres)
		if err == nil && one.installation == "" {
			one.identity = first
			if i > 0 {
				one.identity = identity{installation: db.installation, number: i}
			}
			_, err = one.Writer.ExecContext(ctx,
				`INSERT INTO installation (id, number, origin, unfinished) VALUES ($1, $2, $3, $4)`,
				one.installation, one.number, one.origin, one.unfinished)
		}
		if err != nil {
			return fmt.Errorf("database %d: %w", i+1, err)
		}
	}
	return nil
}

// join takes the databases into use. If they are new, the first gets the identity that is given, and the shard map is
// written last. admit may refuse them before anything is changed.
func (db *DB) join(ctx context.Context, first identity, admit func() error) error {
	stored, err := db.identify(ctx)
	if err != nil {
		return err
	}
	if err := db.checkList(stored.databases()); err != nil {
		return err
	}
	if err := admit(); err != nil {
		return err
	}
	if stored != nil && len(db.all) > stored.databases() {
		return fmt.Errorf("the list has %d databases, but the posts are spread over %d. "+
			"Give every node the same --database flags; `millrace spread` adds a database",
			len(db.All()), stored.databases())
	}
	if stored != nil {
		*db.shardMap = *stored
	}
	if err := db.prepare(ctx, first); err != nil || stored != nil {
		return err
	}
	*db.shardMap = new(shardMap).spreadOver(len(db.All()))
	return db.saveMap(ctx)
}

func (db *DB) saveMap(ctx context.Context) error {
	return db.Transact(ctx, func(tx Tx) error {
		rows := tx.Bulk(`INSERT INTO shard_map (shard, number) VALUES ...
			ON CONFLICT (shard) DO UPDATE SET number = excluded.number`, 2)
		for shard, number := range db.numbers {
			rows.Add(ctx, shard, int(number))
		}
		return rows.Flush(ctx)
	})
}
