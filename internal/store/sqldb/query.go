package sqldb

import (
	"context"
	"database/sql"
)

// Querier is a pool or a transaction.
type Querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// Tables is a *DB, which reads what has been committed, or a Tx, which reaches only its own database.
type Tables interface {
	Querier
	AllDatabases() Databases
	isSQLite() bool
	numberOf(name string) int
	// reach returns the databases that can be asked, and on the tables of one of them.
	reach() Databases
	on(number int) Tables
}

// QueryContext runs a query on the Reader, and keeps its prepared statement, since preparing costs more than most
// queries do. So the program must have only a few such texts.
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
