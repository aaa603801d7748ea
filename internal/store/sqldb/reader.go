package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"net"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// ErrReadTimeout ends a read that has waited too long for a connection, or for the database to answer.
var ErrReadTimeout = errors.New("the database did not answer a read in time")

// ReadPool is the connections for reads outside a transaction.
//
// A context that can end costs each query up to two goroutines, one in database/sql and one in SQLite's driver, so
// hot paths pass one that cannot. The pool limits their waits without a goroutine:
//   - The wait for a connection is a wait for a slot, which starts a timer only if none is free.
//   - A connection to PostgreSQL has a timer of its own, which runs while it waits for the server.
//
// SQLite can be interrupted only through a context, so a query that is already paying for one is interrupted if its
// first row is late. The others are lookups by key, for which only the disk can be slow, and nothing interrupts that.
type ReadPool struct {
	*sql.DB
	// slots has room for as many queries as there are connections.
	slots chan struct{}
	// timeout is a time.Duration. Zero means no limit.
	timeout atomic.Int64
	// interruptible is set on SQLite.
	interruptible bool
}

func newReadPool(connections int) *ReadPool {
	return &ReadPool{slots: make(chan struct{}, connections)}
}

// SetReadTimeout limits each wait of a read from now on. It does not limit the whole of a read whose rows keep coming.
// A database starts without a limit, for the sake of migrations and of the commands that move data.
func (db *DB) SetReadTimeout(timeout time.Duration) {
	for _, one := range db.All() {
		one.Reader.timeout.Store(int64(timeout))
	}
}

// eachRow runs a query on q, which takes its connection from this pool.
func (p *ReadPool) eachRow(ctx context.Context, q Querier, scan func(*sql.Rows) error, query string, args []any) error {
	timeout := time.Duration(p.timeout.Load())
	if err := p.takeSlot(ctx, timeout); err != nil {
		return err
	}
	defer func() { <-p.slots }()

	var interrupt *time.Timer
	if p.interruptible && timeout > 0 && ctx.Done() != nil {
		var cancel context.CancelCauseFunc
		ctx, cancel = context.WithCancelCause(ctx)
		defer cancel(nil)
		interrupt = time.AfterFunc(timeout, func() { cancel(ErrReadTimeout) })
	}
	rows, err := q.QueryContext(ctx, query, args...)
	if interrupt != nil {
		interrupt.Stop()
	}
	if err == nil {
		err = scanRows(rows, scan)
	}
	if err != nil && errors.Is(context.Cause(ctx), ErrReadTimeout) {
		return ErrReadTimeout
	}
	return err
}

func (p *ReadPool) takeSlot(ctx context.Context, timeout time.Duration) error {
	select {
	case p.slots <- struct{}{}:
		return nil
	default:
	}
	var late <-chan time.Time
	if timeout > 0 {
		late = time.After(timeout)
	}
	select {
	case p.slots <- struct{}{}:
		return nil
	case <-late:
		return ErrReadTimeout
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Row is a query for one row, which runs when it is scanned.
type Row func(dest ...any) error

// Scan is that of [sql.Row].
func (r Row) Scan(dest ...any) error { return r(dest...) }

// QueryRowContext is that of [sql.DB], within the pool's limits.
func (p *ReadPool) QueryRowContext(ctx context.Context, query string, args ...any) Row {
	return func(dest ...any) error {
		found := false
		err := p.eachRow(ctx, p, func(rows *sql.Rows) error {
			if found {
				return nil
			}
			found = true
			return rows.Scan(dest...)
		}, query, args)
		if err == nil && !found {
			return sql.ErrNoRows
		}
		return err
	}
}

// watchConnections wraps each connection that dial makes in a watchedConn.
func (p *ReadPool) watchConnections(dial pgconn.DialFunc) pgconn.DialFunc {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		watched := &watchedConn{Conn: conn, pool: p}
		watched.timer = time.AfterFunc(time.Hour, func() { _ = conn.Close() }) // Read reports it
		watched.timer.Stop()
		return watched, nil
	}
}

// watchedConn closes itself if one Read takes longer than its pool allows. The driver then asks the server to cancel
// the query. A read deadline would not do, since the driver sets its own to end a query with its context.
type watchedConn struct {
	net.Conn
	pool  *ReadPool
	timer *time.Timer
}

func (c *watchedConn) Read(buffer []byte) (int, error) {
	timeout := time.Duration(c.pool.timeout.Load())
	if timeout == 0 {
		return c.Conn.Read(buffer)
	}
	c.timer.Reset(timeout)
	n, err := c.Conn.Read(buffer)
	if !c.timer.Stop() {
		return n, ErrReadTimeout
	}
	return n, err
}
