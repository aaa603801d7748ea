package poststore

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"math"
	"slices"

	"github.com/millrace/millrace/internal/base/pack"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// The sequencer's dedup window is saved here rather than rebuilt from the log: that is 24 MB to read instead of a
// million posts, and it outlasts retention. Each partition saves the fingerprints of its own posts, and counts the
// others, so that they can be put in order again.

const fingerprintBytes = len(eventlog.Fingerprint{})

// fingerprintRow is one transaction's.
type fingerprintRow struct {
	// posts counts those of every partition.
	posts int64
	// packed is never nil, which would be stored as NULL.
	packed []byte
	// gaps holds how many other posts came before each fingerprint, and after the last, unless there is one partition.
	withGaps bool
	gaps     []byte
	gap      int
}

func (row *fingerprintRow) add(e *eventlog.Event, isOwn bool) {
	row.posts++
	if !isOwn {
		row.gap++
		return
	}
	fingerprint := eventlog.FingerprintOf(e)
	row.packed = append(row.packed, fingerprint[:]...)
	row.endGap()
}

func (row *fingerprintRow) endGap() {
	if row.withGaps {
		row.gaps = pack.AppendUint(row.gaps, row.gap)
		row.gap = 0
	}
}

func (row *fingerprintRow) save(ctx context.Context, tx sqldb.Tx) error {
	if row.posts == 0 {
		return nil
	}
	row.endGap()
	var total int64
	err := tx.QueryRowContext(ctx, `INSERT INTO recent_marks (total, marks, gaps)
		VALUES ((SELECT COALESCE(MAX(total), 0) FROM recent_marks) + $1, $2, $3) RETURNING total`,
		row.posts, row.packed, row.gaps).Scan(&total)
	if err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, `DELETE FROM recent_marks WHERE total <= $1`, total-eventlog.DedupWindowSize)
	return err
}

// numberedFingerprint has its place among all the posts that were ever stored, from 1.
type numberedFingerprint struct {
	number      int64
	fingerprint eventlog.Fingerprint
}

// RecentFingerprints returns the fingerprints of at least the last eventlog.DedupWindowSize posts and edits that every
// partition has applied, oldest first.
func (s *Store) RecentFingerprints(ctx context.Context) ([]eventlog.Fingerprint, error) {
	size := 0
	for _, p := range s.partitions {
		var own int
		err := p.db.Reader.QueryRowContext(ctx, `SELECT COALESCE(SUM(LENGTH(marks)), 0) FROM recent_marks`).Scan(&own)
		if err != nil {
			return nil, fmt.Errorf("loading the window of recent posts: %w", err)
		}
		size += own
	}
	all := make([]numberedFingerprint, 0, size/fingerprintBytes)
	applied := int64(math.MaxInt64)
	for _, p := range s.partitions {
		var total int64
		err := sqldb.EachRow(ctx, p.db.Reader, func(rows *sql.Rows) error {
			var packed, gaps sql.RawBytes
			err := rows.Scan(&total, &packed, &gaps)
			all = appendNumbered(all, total, packed, gaps)
			return err
		}, `SELECT total, marks, gaps FROM recent_marks ORDER BY total`)
		if err != nil {
			return nil, fmt.Errorf("loading the window of recent posts: %w", err)
		}
		applied = min(applied, total)
	}
	if s.isDivided() {
		// The rows from before the posts were last divided are in every partition.
		slices.SortFunc(all, func(a, b numberedFingerprint) int { return cmp.Compare(a.number, b.number) })
		all = slices.Compact(all)
	}
	fingerprints := make([]eventlog.Fingerprint, 0, len(all))
	for i := 0; i < len(all) && all[i].number <= applied; i++ {
		fingerprints = append(fingerprints, all[i].fingerprint)
	}
	return fingerprints, nil
}

// appendNumbered appends the fingerprints of a row whose last post has the number total.
func appendNumbered(all []numberedFingerprint, total int64, packed, gaps []byte) []numberedFingerprint {
	first := len(all)
	r := pack.NewReader(gaps) // without any, it gives zeros
	var number int64
	for ; len(packed) >= fingerprintBytes; packed = packed[fingerprintBytes:] {
		number += int64(r.Uint()) + 1
		all = append(all, numberedFingerprint{number, eventlog.Fingerprint(packed)})
	}
	before := total - number - int64(r.Uint())
	for i := first; i < len(all); i++ {
		all[i].number += before
	}
	return all
}
