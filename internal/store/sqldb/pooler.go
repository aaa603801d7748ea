package sqldb

import (
	"context"
	"errors"
	"strconv"

	"github.com/jackc/pgx/v5/pgconn"
)

var errSharedSessions = errors.New("it is behind a connection pooler in transaction or statement mode, such as " +
	"PgBouncer with pool_mode = transaction. Millrace keeps locks, settings and prepared statements in its sessions. " +
	"Connect to PostgreSQL directly, or set pool_mode = session; pool_max_conns in the URL limits a node's connections")

// checkSessions refuses a pooler that does not give each connection a session of its own. Some of those would let
// every statement through, and lose the locks that keep nodes and `millrace move` apart.
func checkSessions(ctx context.Context, config *pgconn.Config) error {
	first, err := pgconn.ConnectConfig(ctx, config)
	if err != nil {
		return err
	}
	defer first.Close(ctx)
	own, err := backendPID(ctx, first)
	// A pooler makes up the process id with which it greets a client.
	if err != nil || own == strconv.FormatUint(uint64(first.PID()), 10) {
		return err
	}
	second, err := pgconn.ConnectConfig(ctx, config)
	if err != nil {
		return err
	}
	defer second.Close(ctx)

	// A pooler that reuses its last backend gives the second client the first's. One that rotates them moves the first.
	for range 3 {
		again, err := backendPID(ctx, first)
		if err != nil {
			return err
		}
		other, err := backendPID(ctx, second)
		if err != nil {
			return err
		}
		if again != own || other == own {
			return errSharedSessions
		}
	}
	return nil
}

// backendPID uses the simple protocol, which works through any pooler.
func backendPID(ctx context.Context, conn *pgconn.PgConn) (string, error) {
	results, err := conn.Exec(ctx, `SELECT pg_backend_pid()`).ReadAll()
	if err != nil {
		return "", err
	}
	return string(results[0].Rows[0][0]), nil
}
