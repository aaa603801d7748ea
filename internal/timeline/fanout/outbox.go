package fanout

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/millrace/millrace/internal/base/pack"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// A partition's outbox holds the batches that may not have been delivered. It is read only while some node remembers the
// partition's last update, so nothing in it matters once the whole cluster has stopped.

const outboxVersion = 1

// writeOutbox saves a batch, and deletes those up to a position that has been delivered.
func writeOutbox(ctx context.Context, tx sqldb.Tx, b Batch, delivered eventlog.Position) error {
	data := pack.AppendUint([]byte{outboxVersion}, uint64(b.At.Key))
	data = appendEntries(data, b.Entries)
	data = appendNames(data, b.Readers)
	// Rows at or above this batch are from another log, which a restore has replaced.
	_, err := tx.ExecContext(ctx, `DELETE FROM fanout_outbox WHERE position <= $1 OR position >= $2`,
		int64(delivered), int64(b.At.Position))
	if err == nil {
		_, err = tx.ExecContext(ctx, `INSERT INTO fanout_outbox (position, delivered, batch) VALUES ($1, $2, $3)`,
			int64(b.At.Position), int64(delivered), data)
	}
	if err != nil {
		return fmt.Errorf("saving a batch for the fan-out: %w", err)
	}
	return nil
}

// readOutbox returns the batches after a position, and whether none of those has been deleted.
func readOutbox(ctx context.Context, db *sqldb.DB, after eventlog.Position) (batches []Batch, whole bool, err error) {
	whole = true
	err = sqldb.EachRow(ctx, db, func(rows *sql.Rows) error {
		var position, delivered int64
		var data []byte
		if err := rows.Scan(&position, &delivered, &data); err != nil {
			return err
		}
		whole = whole && eventlog.Position(delivered) <= after
		r := pack.NewVersionedReader(data, outboxVersion)
		at := eventlog.Checkpoint{Position: eventlog.Position(position), Key: eventlog.SortKey(r.Uint())}
		batches = append(batches, Batch{At: at, Entries: readEntries(&r), Readers: readNames[string](&r)})
		return r.Err()
	}, `SELECT position, delivered, batch FROM fanout_outbox WHERE position > $1 ORDER BY position`, int64(after))
	if err != nil {
		return nil, false, fmt.Errorf("reading what the fan-out has yet to deliver: %w", err)
	}
	return batches, whole, nil
}
