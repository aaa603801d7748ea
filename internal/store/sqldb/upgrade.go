package sqldb

import (
	"context"
	"fmt"
)

// Upgrade runs a named migration of data that SQL alone cannot do, once in the life of a database, and reports
// whether this call did it. read may take long, and several nodes may run it at once; one of them then gets to write.
func (db *DB) Upgrade(ctx context.Context, name string, read func() error, write func(Tx) error) (done bool, err error) {
	found, err := Column[int](ctx, db.Reader, `SELECT 1 FROM upgrades WHERE name = $1`, name)
	if err == nil && len(found) > 0 {
		return false, nil
	}
	if err == nil {
		err = read()
	}
	if err == nil {
		err = db.Maintain(ctx, func(tx Tx) error {
			result, err := tx.ExecContext(ctx, `INSERT INTO upgrades (name) VALUES ($1) ON CONFLICT DO NOTHING`, name)
			if err != nil {
				return err
			}
			added, err := result.RowsAffected()
			if err != nil || added == 0 {
				return err
			}
			done = true
			return write(tx)
		})
	}
	if err != nil {
		return false, fmt.Errorf("migrating %s: %w", name, err)
	}
	return done, nil
}

// Once is Upgrade for work on PostgreSQL that takes many transactions, and can be begun again. No other process gets
// past the same call meanwhile.
func (db *DB) Once(ctx context.Context, name string, work func() error) error {
	isDone := func() (bool, error) {
		found, err := Column[int](ctx, db.Reader, `SELECT 1 FROM upgrades WHERE name = $1`, name)
		return len(found) > 0, err
	}
	if done, err := isDone(); done || err != nil {
		return err
	}
	return db.exclusively(ctx, func() error {
		if done, err := isDone(); done || err != nil {
			return err
		}
		if err := work(); err != nil {
			return fmt.Errorf("migrating to %s: %w", name, err)
		}
		return db.recordUpgrade(ctx, name)
	})
}

func (db *DB) recordUpgrade(ctx context.Context, name string) error {
	return db.Exec(ctx, `INSERT INTO upgrades (name) VALUES ($1) ON CONFLICT DO NOTHING`, name)
}
