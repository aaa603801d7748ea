package sqldb

import (
	"context"
	"fmt"

	"github.com/millrace/millrace/internal/eventlog"
)

// Checkpoint returns how far into the log the tables have got.
func (db *DB) Checkpoint(ctx context.Context) (c eventlog.Checkpoint, err error) {
	row := db.Reader.QueryRowContext(ctx, `SELECT epoch, log_position, last_key FROM log_checkpoint`)
	err = row.Scan(&c.Epoch, &c.Position, &c.Key)
	if err == nil {
		err = db.AwaitCommits(ctx)
	}
	if err != nil {
		return c, fmt.Errorf("reading the database's checkpoint: %w", err)
	}
	return c, nil
}

// TieTo has the database follow a log that was restored beside it.
func (db *DB) TieTo(ctx context.Context, epoch string) error {
	if _, err := db.Writer.ExecContext(ctx, `UPDATE log_checkpoint SET epoch = $1`, epoch); err != nil {
		return fmt.Errorf("writing the database's checkpoint: %w", err)
	}
	return nil
}

// StartAt has a new database follow an existing log from a position on, as if it had stored all before that.
func (db *DB) StartAt(ctx context.Context, start eventlog.Start) error {
	err := db.Exec(ctx, `UPDATE log_checkpoint SET epoch = $1, log_position = $2 WHERE epoch = ''`,
		start.Epoch, int64(start.Floor))
	if err != nil {
		return fmt.Errorf("writing the database's checkpoint: %w", err)
	}
	return nil
}
