package database

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
)

const (
	// defaultConnections is a node's limit on each database, so that seven nodes fit in PostgreSQL's default of 100.
	defaultConnections, fewestConnections = 12, 4

	connectTimeout = 5 * time.Second
	// migrationLock is the first half of an advisory lock's key. The second stands for the schema.
	migrationLock = 0x6d696c6c
)

// OpenPostgres connects to PostgreSQL databases and migrates them. The first is the main one.
// Every connection bears the name of the application, by which [DB.Evict] finds it.
//
// A URL takes libpq's parameters, and pool_max_conns for the most connections to keep.
func OpenPostgres(ctx context.Context, urls []string, application string) (*DB, error) {
	if len(urls) == 0 {
		return nil, errors.New("no database was named")
	}
	var all []*DB
	for i, url := range urls {
		db, err := connect(url, application)
		if err == nil {
			all = append(all, db)
			all[0].others = all[1:]
			err = db.exclusively(ctx, func() error { return migrate(ctx, db.Writer, goose.DialectPostgres) })
		}
		if err != nil {
			if len(all) > 0 {
				_ = all[0].Close() // the first error says more
			}
			return nil, fmt.Errorf("opening database %d of %d: %w", i+1, len(urls), err)
		}
	}
	return all[0], nil
}

// connect returns pools that dial when they are first used, and again whenever a connection is lost.
func connect(url, application string) (*DB, error) {
	config, err := pgx.ParseConfig(url)
	if err != nil || !strings.HasPrefix(url, "postgres://") && !strings.HasPrefix(url, "postgresql://") {
		// The parser's own message quotes the URL, and cannot find the password in every malformed one.
		return nil, errors.New("its URL is malformed, or names a file that cannot be read. " +
			"Write postgres://user:password@host:5432/name?sslmode=require, with the password percent-encoded")
	}
	connections := defaultConnections
	if text, given := config.RuntimeParams["pool_max_conns"]; given {
		if connections, err = strconv.Atoi(text); err != nil || connections < fewestConnections {
			return nil, fmt.Errorf("pool_max_conns must be a number, and at least %d", fewestConnections)
		}
		delete(config.RuntimeParams, "pool_max_conns")
	}
	config.RuntimeParams["application_name"] = sessionName(application)
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = connectTimeout
	}
	config.DialFunc = (&net.Dialer{KeepAliveConfig: net.KeepAliveConfig{Enable: true, Idle: 5 * time.Second, Interval: 2 * time.Second, Count: 3}}).DialContext
	open := func(connections int) *sql.DB {
		pool := stdlib.OpenDB(*config, stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
			// An acknowledged write must be on disk, whatever the server's default.
			_, err := conn.Exec(ctx, `SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'`)
			return err
		}))
		pool.SetMaxOpenConns(connections)
		pool.SetMaxIdleConns(connections)
		pool.SetConnMaxIdleTime(time.Minute)
		return pool
	}
	// Two pools, since a transaction may read beside itself, and would wait for ever if transactions held every connection.
	writers := max(2, connections/3)
	return &DB{Reader: open(connections - writers), Writer: open(writers)}, nil
}

// sessionName returns a name that PostgreSQL keeps as it is: printable ASCII, and the last 63 bytes, where names differ most.
func sessionName(application string) string {
	name := strings.Map(func(r rune) rune {
		if r < ' ' || r > '~' {
			return '?'
		}
		return r
	}, application)
	return name[max(0, len(name)-63):]
}

// exclusively runs work while no other node does. The lock is a transaction's, so it ends with the connection.
func (db *DB) exclusively(ctx context.Context, work func() error) error {
	tx, err := db.Reader.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // nothing was written
	if _, err := tx.ExecContext(ctx, `SELECT pg_advisory_xact_lock($1, hashtext(COALESCE(current_schema(), '')))`, migrationLock); err != nil {
		return err
	}
	return work()
}

// Evict ends an application's sessions that are inside a transaction, on every database, so that a node which has stalled keeps no lock.
func (db *DB) Evict(ctx context.Context, application string) (failures error) {
	if db.sqlite {
		return nil
	}
	for _, one := range append([]*DB{db}, db.others...) {
		// On the Reader, since every writer may be waiting for those locks.
		_, err := one.Reader.ExecContext(ctx, `SELECT pg_terminate_backend(pid) FROM pg_stat_activity
			WHERE application_name = $1 AND datname = current_database() AND xact_start IS NOT NULL AND pid <> pg_backend_pid()`, sessionName(application))
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("ending the transactions of %s: %w", application, err))
		}
	}
	return failures
}

// IsUnavailable reports whether an error means that a database is out of reach for now, so that the same work may succeed later.
// A commit that fails in this way may have happened.
func IsUnavailable(err error) bool {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		// Classes 08 and 57P are lost connections, shutdowns and starts. The rest are too many connections,
		// a session that idled in a transaction, and a primary that has become a standby.
		return strings.HasPrefix(refusal.Code, "08") || strings.HasPrefix(refusal.Code, "57P") || slices.Contains([]string{"53300", "25P03", "25006"}, refusal.Code)
	}
	_, dialing := errors.AsType[*pgconn.ConnectError](err)
	_, talking := errors.AsType[*net.OpError](err)
	return dialing || talking || slices.ContainsFunc([]error{driver.ErrBadConn, sql.ErrConnDone, pgconn.ErrConnClosed, io.ErrUnexpectedEOF},
		func(lost error) bool { return errors.Is(err, lost) })
}
