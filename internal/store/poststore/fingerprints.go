package poststore

import (
	"context"
	"database/sql"
	"fmt"
	"slices"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// The sequencer's dedup window is saved here rather than rebuilt from the log: that
// is 24 MB to read instead of a million posts, and it outlasts retention.

const fingerprintBytes = len(eventlog.Fingerprint{})

func saveFingerprints(ctx context.Context, tx sqldb.Tx, fingerprints []byte) error {
	if len(fingerprints) == 0 {
		return nil
	}
	var total int64
	if err := tx.QueryRowContext(ctx, `SELECT COALESCE(MAX(total), 0) FROM recent_marks`).Scan(&total); err != nil {
		return err
	}
	total += int64(len(fingerprints) / fingerprintBytes)
	if _, err := tx.ExecContext(ctx, `INSERT INTO recent_marks (total, marks) VALUES ($1, $2)`, total,
		fingerprints); err != nil {
		return err
	}
	_, err := tx.ExecContext(ctx, `DELETE FROM recent_marks WHERE total <= $1`, total-eventlog.DedupWindowSize)
	return err
}

// RecentFingerprints returns the fingerprints of at least the last eventlog.DedupWindowSize posts and edits, oldest
// first.
func (s *Store) RecentFingerprints(ctx context.Context) (fingerprints []eventlog.Fingerprint, err error) {
	err = sqldb.EachRow(ctx, s.db.Reader, func(rows *sql.Rows) error {
		var packed sql.RawBytes
		if err := rows.Scan(&packed); err != nil {
			return err
		}
		for one := range slices.Chunk(packed, fingerprintBytes) {
			fingerprints = append(fingerprints, eventlog.Fingerprint(one))
		}
		return nil
	}, `SELECT marks FROM recent_marks ORDER BY total`)
	if err != nil {
		return nil, fmt.Errorf("loading the window of recent posts: %w", err)
	}
	return fingerprints, nil
}
