package catalog

import (
	"context"
	"database/sql"
	"fmt"
	"maps"
	"slices"

	"github.com/millrace/millrace/internal/store/sqldb"
	"github.com/millrace/millrace/internal/stream"
)

// saveMemos stores runs of memos, each stream's in any order, and drops the runs that they show to be forgotten.
func saveMemos(ctx context.Context, tx sqldb.Tx, memos map[stream.ID][]stream.Memos) error {
	add := tx.Bulk(`INSERT INTO stream_memos (stream_id, last_number, memos) VALUES ... ON CONFLICT DO NOTHING`, 3)
	drop := tx.Each(`DELETE FROM stream_memos WHERE stream_id = $1 AND last_number < $2`, 2)
	for _, id := range slices.Sorted(maps.Keys(memos)) {
		var oldest uint64
		for _, run := range memos[id] {
			oldest = max(oldest, run.Oldest)
		}
		for _, run := range memos[id] {
			if run.Last() >= oldest {
				add.Add(ctx, int64(id), int64(run.Last()), run.Encode())
			}
		}
		drop.Add(ctx, int64(id), int64(oldest))
	}
	return sqldb.Flush(ctx, add, drop)
}

// Remembering returns the streams that have any memos.
func (c *Catalog) Remembering(ctx context.Context) ([]stream.ID, error) {
	ids, err := sqldb.Column[stream.ID](ctx, c.db.Reader, `SELECT DISTINCT stream_id FROM stream_memos ORDER BY stream_id`)
	if err != nil {
		return nil, fmt.Errorf("listing the streams that remember posts: %w", err)
	}
	return ids, nil
}

// Memory returns what a stream remembers, as far as that has been recorded.
func (c *Catalog) Memory(ctx context.Context, id stream.ID) (memory stream.Memory, err error) {
	err = sqldb.EachRow(ctx, c.db.Reader, func(rows *sql.Rows) error {
		var data sql.RawBytes
		if err := rows.Scan(&data); err != nil {
			return err
		}
		run, err := stream.DecodeMemos(data)
		memory.Restore(&run)
		return err
	}, `SELECT memos FROM stream_memos WHERE stream_id = $1 ORDER BY last_number`, int64(id))
	if err != nil {
		return stream.Memory{}, fmt.Errorf("reading what a stream remembers: %w", err)
	}
	return memory, nil
}
