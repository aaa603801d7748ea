package sqldb

import (
	"context"
	"fmt"

	"github.com/millrace/millrace/internal/eventlog"
)

// Checkpoint returns how far into the log this database's tables have got.
func (db *DB) Checkpoint(ctx context.Context) (c eventlog.Checkpoint, err error) {
	row := db.Reader.QueryRowContext(ctx, `SELECT epoch, log_position, last_key FROM log_checkpoint`)
	if err := row.Scan(&c.Epoch, &c.Position, &c.Key); err != nil {
		return c, fmt.Errorf("reading the checkpoint of database %d: %w", db.partition+1, err)
	}
	return c, nil
}

// Checkpoints returns those of the partitions that have got least far, and furthest.
func (db *DB) Checkpoints(ctx context.Context) (least, furthest eventlog.Checkpoint, err error) {
	all := make([]eventlog.Checkpoint, db.databases())
	err = db.EachPartition(func(one *DB) (err error) {
		all[one.partition], err = one.Checkpoint(ctx)
		return err
	})
	least, furthest = all[0], all[0]
	for _, c := range all[1:] {
		if c.Position < least.Position {
			least = c
		}
		if c.Position > furthest.Position || furthest.Epoch == "" {
			furthest = c
		}
	}
	return least, furthest, err
}

// TieTo has the database follow a log that was restored beside it.
func (db *DB) TieTo(ctx context.Context, epoch string) error {
	if _, err := db.Writer.ExecContext(ctx, `UPDATE log_checkpoint SET epoch = $1`, epoch); err != nil {
		return fmt.Errorf("writing the database's checkpoint: %w", err)
	}
	return nil
}

// StartAt has each database that does not yet follow a log do so from a checkpoint on, as if it had stored all before.
func (db *DB) StartAt(ctx context.Context, start eventlog.Checkpoint) error {
	return db.EachPartition(func(one *DB) error {
		err := one.Exec(ctx, `UPDATE log_checkpoint SET epoch = $1, log_position = $2, last_key = $3 WHERE epoch <> $1`,
			start.Epoch, int64(start.Position), int64(start.Key))
		if err != nil {
			return fmt.Errorf("writing the checkpoint of database %d: %w", one.partition+1, err)
		}
		return nil
	})
}
