package poststore

import (
	"context"
	"database/sql"
	"fmt"
	"slices"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// The sequencer's window is saved here rather than rebuilt from the log: that
// is 24 MB to read instead of a million posts, and it outlasts retention.

const markBytes = len(eventlog.Fingerprint{})

func saveMarks(ctx context.Context, tx sqldb.Tx, marks []byte) error {
	if len(marks) == 0 {
		return nil
	}
	var total int64
	if err := tx.QueryRowContext(ctx, `SELECT COALESCE(MAX(total), 0) FROM recent_marks`).Scan(&total); err != nil {
		return err
	}
	total += int64(len(marks) / markBytes)
	if _, err := tx.ExecContext(ctx, `INSERT INTO recent_marks (total, marks) VALUES ($1, $2)`, total, marks); err != nil {
		return err
	}
	_, err := tx.ExecContext(ctx, `DELETE FROM recent_marks WHERE total <= $1`, total-eventlog.DedupWindowSize)
	return err
}

// RecentFingerprints returns the marks of at least the last eventlog.WindowSize posts and edits, oldest first.
func (s *Store) RecentFingerprints(ctx context.Context) (marks []eventlog.Fingerprint, err error) {
	err = sqldb.EachRow(ctx, s.db.Reader, func(rows *sql.Rows) error {
		var packed sql.RawBytes
		if err := rows.Scan(&packed); err != nil {
			return err
		}
		for mark := range slices.Chunk(packed, markBytes) {
			marks = append(marks, eventlog.Fingerprint(mark))
		}
		return nil
	}, `SELECT marks FROM recent_marks ORDER BY total`)
	if err != nil {
		return nil, fmt.Errorf("loading the window of recent posts: %w", err)
	}
	return marks, nil
}
