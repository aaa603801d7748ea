package sqldb

import (
	"context"
	"database/sql"
)

// Tx is a transaction. Its plain statements go to the first database (twophase.go).
type Tx struct {
	*sql.Tx
	sqlite bool
	*shardMap
	span *span
}

// Transact runs work in a transaction, and commits if it returns nil.
func (db *DB) Transact(ctx context.Context, work func(Tx) error) error {
	tx, err := db.Writer.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it fails once committed, and otherwise has nothing to add
	if err := checkFence(ctx, tx); err != nil {
		return err
	}
	span := db.newSpan(ctx, tx)
	defer span.close()
	if err := work(Tx{tx, db.sqlite, &db.shardMap, span}); err != nil {
		return err
	}
	return span.commit(ctx, tx)
}

// Exec is Transact for one statement.
func (db *DB) Exec(ctx context.Context, query string, args ...any) error {
	return db.Transact(ctx, func(tx Tx) error {
		_, err := tx.ExecContext(ctx, query, args...)
		return err
	})
}

// Maintain is Transact for work on tables that the log's stage writes too. The two never overlap, on any node.
func (db *DB) Maintain(ctx context.Context, work func(Tx) error) error {
	return db.Transact(ctx, func(tx Tx) error {
		if _, err := tx.ExecContext(ctx, `UPDATE log_checkpoint SET epoch = epoch`); err != nil {
			return err
		}
		return work(tx)
	})
}
