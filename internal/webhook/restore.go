package webhook

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// restoreKind is the kind of a row that is no event, so it is never sent or pruned.
// It ends a run of numbers that were skipped, and its data is the last number before them.
const restoreKind = "restore"

// MarkRestore skips the numbers that the server which was backed up may have given out since, so that no cursor
// stands for two events.
func MarkRestore(ctx context.Context, db *sqldb.DB, now time.Time) error {
	_, last, err := extent(ctx, db)
	if err != nil {
		return fmt.Errorf("reading the outbox: %w", err)
	}
	// Event numbers rise far more slowly than sort keys do, so the sort key of now is past any that was given out.
	next := max(int64(eventlog.KeyAt(now)), last+1<<32)
	err = db.Transact(ctx, func(tx sqldb.Tx) error {
		if _, err := tx.ExecContext(ctx, `UPDATE outbox_extent SET last_seq = $1`, next); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, `INSERT INTO outbox (seq, kind, at_ms, data) VALUES ($1, $2, $3, $4)`,
			next, restoreKind, now.UnixMilli(), strconv.FormatInt(last, 10))
		return err
	})
	if err != nil {
		return fmt.Errorf("marking the outbox as restored: %w", err)
	}
	return nil
}

// checkRestored refuses a number that a restore skipped.
func checkRestored(ctx context.Context, db *sqldb.DB, seq int64) error {
	ends, err := sqldb.Column[int64](ctx, db, `SELECT data FROM outbox WHERE seq > $1 AND kind = $2 ORDER BY seq LIMIT 1`,
		seq, restoreKind)
	if len(ends) > 0 && seq > ends[0] {
		return fault.New(fault.Gone, "cursor_unknown",
			`The server was restored from a backup that ends before that cursor. Send "start" or "now".`)
	}
	return err
}
