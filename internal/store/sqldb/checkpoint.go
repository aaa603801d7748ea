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
