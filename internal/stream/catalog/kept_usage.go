package catalog

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/sqldb"
	"github.com/millrace/millrace/internal/stream"
)

// A customer must not wipe its bill, or start its day anew, by deleting its stream. So the usage of a stream that a tied
// key deletes is kept, and goes to the next stream with that name.

// DeleteKeepingUsage is Delete for a tied key.
func (m *Manager) DeleteKeepingUsage(ctx context.Context, name string) error {
	s, err := m.Catalog.Get(ctx, name)
	if err == nil {
		_, err = m.write(ctx, name, &stream.Change{Action: stream.Delete, ID: s.ID, Name: name})
	}
	return err
}

// keepUsage applies a Delete that has a name, before the stream's row is retired.
func keepUsage(ctx context.Context, tx sqldb.Tx, c *stream.Change) error {
	s, err := find(ctx, tx, c.Name)
	if s == nil || s.ID != c.ID {
		return err
	}
	_, err = tx.ExecContext(ctx, `INSERT INTO kept_usage (name, stream_id) VALUES ($1, $2)`, c.Name, int64(c.ID))
	return err
}

// inheritUsage gives a new stream any usage that was kept under its name.
func inheritUsage(ctx context.Context, tx sqldb.Tx, name string, id stream.ID) error {
	_, err := tx.ExecContext(ctx, `INSERT INTO stream_usage (stream_id, day, matches, left_out, duplicates, deliveries, work)
		SELECT CAST($1 AS BIGINT), day, matches, left_out, duplicates, deliveries, work FROM stream_usage
		WHERE stream_id IN (SELECT stream_id FROM kept_usage WHERE name = $2) ORDER BY day
		ON CONFLICT (stream_id, day) DO UPDATE SET deliveries = stream_usage.deliveries + excluded.deliveries,
		work = stream_usage.work + excluded.work`, int64(id), name)
	if err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx,
		`DELETE FROM stream_usage WHERE stream_id IN (SELECT stream_id FROM kept_usage WHERE name = $1)`, name)
	if err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, `DELETE FROM kept_usage WHERE name = $1`, name)
	return err
}

// keptCount returns the last count that was kept under a name, if there is one. A delete waits for no matcher, so this
// waits for the matches that are made after it.
func (m *Manager) keptCount(ctx context.Context, name string) (counts []stream.DayCount, err error) {
	var kept int
	// A deleted stream's rows last until its matches are saved.
	var deleted eventlog.Position
	err = m.db.Reader.QueryRowContext(ctx, `SELECT COUNT(*), COALESCE(MAX(s.removed), 0) FROM kept_usage k
		LEFT JOIN streams s ON s.id = k.stream_id WHERE k.name = $1`, name).Scan(&kept, &deleted)
	if err != nil {
		return nil, fmt.Errorf("looking for the usage of a deleted stream: %w", err)
	}
	if kept == 0 {
		return nil, nil
	}
	if err := m.AwaitCounts(ctx, name, deleted); err != nil {
		return nil, err
	}
	err = sqldb.EachRow(ctx, m.db.Reader, func(rows *sql.Rows) error {
		var count stream.DayCount
		err := rows.Scan(&count.Day, &count.Matches, &count.LeftOut, &count.Duplicates)
		counts = append(counts, count)
		return err
	}, `SELECT day, matches, left_out, duplicates FROM stream_usage
		WHERE stream_id IN (SELECT stream_id FROM kept_usage WHERE name = $1) AND matches + duplicates > 0
		ORDER BY day DESC LIMIT 1`, name)
	if err != nil {
		return nil, fmt.Errorf("reading the usage of a deleted stream: %w", err)
	}
	return counts, nil
}
