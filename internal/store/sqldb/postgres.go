package sqldb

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
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

const (
	// defaultConnections is a node's limit on each database, so that seven nodes fit in PostgreSQL's default of 100.
	defaultConnections, fewestConnections = 12, 4

	connectTimeout, longestSilence = 5 * time.Second, 10 * time.Second
)

// sessionSettings make an acknowledged write durable whatever the server's default, and free the locks of a node that
// has vanished.
const sessionSettings = `SELECT set_config(name, wanted, false) FROM (VALUES
	('synchronous_commit', 'off', 'on'), ('idle_in_transaction_session_timeout', '0', '1min')
	) AS settings (name, unwanted, wanted) WHERE current_setting(name) = unwanted;
	SET tcp_keepalives_idle = 5; SET tcp_keepalives_interval = 2; SET tcp_keepalives_count = 3`

// OpenPostgres connects a node to PostgreSQL databases and migrates them. Each is a partition of the store,
// and the first has all else too. It returns the first. It refuses a list that is not the one which they were first opened with. Every
// connection bears the name of the application, by which [DB.Evict] finds it.
//
// A URL takes libpq's parameters, and pool_max_conns for the most connections to keep.
func OpenPostgres(ctx context.Context, urls []string, application string) (*DB, error) {
	var joined atomic.Int64
	db, err := connectAll(ctx, urls, application, func(ctx context.Context, conn *pgx.Conn) error {
		return admitNode(ctx, conn, int(joined.Load()))
	})
	if err != nil {
		return nil, err
	}
	err = db.exclusively(ctx, func() error {
		err := db.join(ctx, identity{}, func() error { return checkFinished(db.unfinished) })
		if err != nil || db.origin == "" {
			return err
		}
		// From here on they are no longer a copy that a move may bring up to date.
		_, err = db.Writer.ExecContext(ctx, `UPDATE installation SET origin = ''`)
		return err
	})
	if err != nil {
		_ = db.Close() // the first error says more
		return nil, fmt.Errorf("opening the databases: %w", err)
	}
	joined.Store(int64(db.databases()))
	return db, nil
}

// admitNode keeps a node and a command that moves data apart, even if the node had lost its connections when the
// command began. joined is how many databases the node has, once it has read the shard map.
func admitNode(ctx context.Context, conn *pgx.Conn, joined int) error {
	var free bool
	err := conn.QueryRow(ctx, `SELECT pg_try_advisory_lock_shared($1, `+thisSchema+`)`, useLock).Scan(&free)
	if err != nil {
		return err
	}
	if !free {
		return errors.New("`millrace move` or `millrace spread` is at work on it. Start the nodes when that has finished")
	}
	if joined == 0 {
		return nil
	}
	var unfinished string
	var databases int
	row := conn.QueryRow(ctx, `SELECT unfinished, (SELECT MAX(number) + 1 FROM shard_map) FROM installation`)
	if err := row.Scan(&unfinished, &databases); err != nil {
		return err
	}
	if databases != joined {
		return fmt.Errorf("the posts are now spread over %d databases. Start this node again with them all", databases)
	}
	return checkFinished(unfinished)
}

func checkFinished(command string) error {
	if command == "" {
		return nil
	}
	return fmt.Errorf("`millrace %s` has not finished with them. "+
		"Run it again as before, and it goes on from where it stopped", command)
}

// connectAll calls admit with each new connection to the first database, which is closed if that fails.
func connectAll(
	ctx context.Context, urls []string, application string, admit func(context.Context, *pgx.Conn) error,
) (*DB, error) {
	if len(urls) == 0 || len(urls) > MaxDatabases {
		return nil, fmt.Errorf("name from 1 to %d databases", MaxDatabases)
	}
	var all []*DB
	shards := new(shardMap)
	for i, url := range urls {
		db, err := connect(ctx, url, application, admit)
		if err != nil {
			_ = (&DB{all: all}).Close() // they have no connection yet
			return nil, fmt.Errorf("database %d: %w", i+1, err)
		}
		admit = nil
		db.partition = i
		db.shardMap = shards
		all = append(all, db)
	}
	for _, db := range all {
		db.all = all
	}
	return all[0], nil
}

// connect returns pools that dial when they are first used, and again whenever a connection is lost.
func connect(ctx context.Context, url, application string, admit func(context.Context, *pgx.Conn) error) (*DB, error) {
	config, err := pgx.ParseConfig(url)
	if err != nil || !strings.HasPrefix(url, "postgres://") && !strings.HasPrefix(url, "postgresql://") {
		// The parser's own message quotes the URL, and cannot find the password in every malformed one.
		return nil, errors.New("its URL is malformed, or names a file that cannot be read. " +
			"Write postgres://user:password@host:5432/name?sslmode=require, with the password percent-encoded")
	}
	connections := defaultConnections
	if text, given := config.RuntimeParams["pool_max_conns"]; given {
		connections, err = strconv.Atoi(text)
		if err != nil || connections < fewestConnections {
			return nil, fmt.Errorf("pool_max_conns must be a number, and at least %d", fewestConnections)
		}
		delete(config.RuntimeParams, "pool_max_conns")
	}
	config.RuntimeParams["application_name"] = sessionName(application)
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = connectTimeout
	}
	config.DialFunc = (&net.Dialer{
		Control:         limitSilence,
		KeepAliveConfig: net.KeepAliveConfig{Enable: true, Idle: 5 * time.Second, Interval: 2 * time.Second, Count: 3},
	}).DialContext
	if err := checkSessions(ctx, &config.Config); err != nil {
		return nil, err
	}
	open := func(config *pgx.ConnConfig, connections int) *sql.DB {
		pool := stdlib.OpenDB(*config, stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
			_, err := conn.Exec(ctx, sessionSettings+"; "+planning)
			if err == nil && admit != nil {
				err = admit(ctx, conn)
			}
			if err != nil {
				_ = conn.Close(ctx) // the driver would leave it open
			}
			return err
		}))
		pool.SetMaxOpenConns(connections)
		pool.SetMaxIdleConns(connections)
		pool.SetConnMaxIdleTime(time.Minute)
		return pool
	}
	// Two pools, since a transaction may read beside itself, and would wait for ever if transactions held every connection.
	writers := max(2, connections/3)
	readers := max(2, connections-writers-1) // the probe takes one
	reader := newReadPool(readers)
	readerConfig := config.Copy()
	readerConfig.DialFunc = reader.watchConnections(config.DialFunc)
	reader.DB = open(readerConfig, readers)
	return &DB{Reader: reader, Writer: open(config, writers), probe: open(config, 1)}, nil
}

// sessionName returns a name that PostgreSQL keeps as it is: printable ASCII, and the last 63 bytes, where names
// differ most.
func sessionName(application string) string {
	name := strings.Map(func(r rune) rune {
		if r < ' ' || r > '~' {
			return '?'
		}
		return r
	}, application)
	return name[max(0, len(name)-63):]
}

// Evict ends an application's sessions that are inside a transaction, on every database, so that a node which has
// stalled keeps no lock.
func (db *DB) Evict(ctx context.Context, application string) error {
	if db.sqlite {
		return nil
	}
	return db.EachPartition(func(one *DB) error {
		// On the Reader, since every writer may be waiting for those locks.
		_, err := one.Reader.ExecContext(ctx, `SELECT pg_terminate_backend(pid) FROM pg_stat_activity
			WHERE application_name = $1 AND datname = current_database()
			AND xact_start IS NOT NULL AND pid <> pg_backend_pid()`, sessionName(application))
		if err != nil {
			return fmt.Errorf("ending the transactions of %s: %w", application, err)
		}
		return nil
	})
}

// IsUnavailable reports whether an error means that a database is out of reach for now, so that the same work may
// succeed later. A commit that fails in this way may have happened.
func IsUnavailable(err error) bool {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		// Classes 08 and 57P are lost connections, shutdowns and starts. The rest are too many connections,
		// a session that idled in a transaction, and a primary that has become a standby.
		return strings.HasPrefix(refusal.Code, "08") || strings.HasPrefix(refusal.Code, "57P") ||
			slices.Contains([]string{"53300", "25P03", "25006"}, refusal.Code)
	}
	_, dialing := errors.AsType[*pgconn.ConnectError](err)
	_, talking := errors.AsType[*net.OpError](err)
	lost := []error{ErrReadTimeout, driver.ErrBadConn, sql.ErrConnDone, pgconn.ErrConnClosed, io.ErrUnexpectedEOF}
	return dialing || talking || slices.ContainsFunc(lost, func(target error) bool { return errors.Is(err, target) })
}
