package poststore

import (
	"context"
	"database/sql"
	"maps"
	"slices"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// placeImports gives each imported post a key at its own time, after any that were imported there before.
func (w *writer) placeImports(ctx context.Context, rows []*row) error {
	// last holds the highest key in use, by the first of each millisecond's range.
	last := map[eventlog.SortKey]eventlog.SortKey{}
	for _, r := range rows {
		if r.imported {
			// History lies behind every reader who polls, whatever time it claims.
			r.ImportedAt = max(0, min(r.ImportedAt, r.key.UnixMilli()-1))
			first, _ := eventlog.ImportKeys(r.ImportedAt)
			last[first] = 0
		}
	}
	if err := w.findLastImports(ctx, last, slices.Collect(maps.Keys(last))); err != nil {
		return err
	}
	for _, r := range rows {
		for at := r.ImportedAt; r.imported; at++ {
			first, end := eventlog.ImportKeys(at)
			if _, known := last[first]; !known {
				if err := w.findLastImports(ctx, last, []eventlog.SortKey{first}); err != nil {
					return err
				}
			}
			if last[first] < end {
				r.key, r.imported = max(first, last[first]+1), false
				last[first], w.changes.Keys = r.key, append(w.changes.Keys, r.key)
			}
		}
	}
	return nil
}

func (w *writer) findLastImports(ctx context.Context, last map[eventlog.SortKey]eventlog.SortKey, firsts []eventlog.SortKey) error {
	first, end := eventlog.ImportKeys(0)
	// The row of NULL only tells PostgreSQL the list's type.
	return sqldb.EachInAll(ctx, w.tx, func(rows *sql.Rows) error {
		var first int64
		var key sql.NullInt64
		err := rows.Scan(&first, &key)
		last[eventlog.SortKey(first)] = max(last[eventlog.SortKey(first)], eventlog.SortKey(key.Int64))
		return err
	}, `SELECT first, (SELECT MAX(post_key) FROM posts WHERE post_key BETWEEN first AND first + $1)
		FROM (SELECT column1 AS first FROM (VALUES ..., (CAST(NULL AS BIGINT))) AS typed WHERE column1 IS NOT NULL) AS ranges`, firsts, int64(end-first))
}
