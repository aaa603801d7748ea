package sqldb

import (
	"context"
	"database/sql"
)

// Tx is a transaction in one database.
type Tx struct {
	*sql.Tx
	sqlite bool
	*shardMap
	partition int
}

// Transact runs work in a transaction, and commits if it returns nil.
func (db *DB) Transact(ctx context.Context, work func(Tx) error) error {
	tx, err := db.Writer.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it fails once committed, and otherwise has nothing to add
	if err := db.checkFence(ctx, tx); err != nil {
		return err
	}
	if err := work(Tx{tx, db.sqlite, db.shardMap, db.partition}); err != nil {
		return err
	}
	return tx.Commit()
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

// ExecIn runs a statement if the transaction's database is one of some.
func (tx Tx) ExecIn(ctx context.Context, databases Databases, query string, args ...any) error {
	if !tx.IsAmong(databases) {
		return nil
	}
	_, err := tx.ExecContext(ctx, query, args...)
	return err
}
