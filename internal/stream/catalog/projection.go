package catalog

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/millrace/millrace/internal/codec/rulefile"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/sqldb"
	"github.com/millrace/millrace/internal/stream"
)

// Apply implements projection.Projection.
func (c *Catalog) Apply(ctx context.Context, tx sqldb.Tx, frames []*eventlog.Frame) error {
	var change *stream.Change
	for e := range eventlog.Events(frames...) {
		var err error
		switch {
		case stream.IsChange(e.Kind):
			change, err = stream.DecodeChange(e.Body)
			if err == nil {
				err = storeChange(ctx, tx, change, e)
			}
		case e.Kind == stream.BackfillStarted:
			err = c.startBackfill(ctx, tx, change, e)
		case e.Kind == eventlog.BackfillAdvanced:
			err = advanceBackfill(ctx, tx, e)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func storeChange(ctx context.Context, tx sqldb.Tx, change *stream.Change, e *eventlog.Event) (err error) {
	switch change.Action {
	case stream.Put:
		err = storeStream(ctx, tx, change, e)
	case stream.Delete:
		err = deleteStream(ctx, tx, change, e.Position)
	case stream.ChangeRules:
		err = storeRules(ctx, tx, change, e.Position)
	case stream.ChangeList:
		return storeList(ctx, tx, change, e.Position)
	}
	if err != nil {
		return err
	}
	return pruneBackfills(ctx, tx, change)
}

func deleteStream(ctx context.Context, tx sqldb.Tx, c *stream.Change, at eventlog.Position) error {
	if err := keepLimits(ctx, tx, c.ID); err != nil {
		return err
	}
	if c.Name != "" {
		if err := keepUsage(ctx, tx, c); err != nil {
			return err
		}
	}
	return retireStream(ctx, tx, c.ID, at)
}

// retireStream ends the current row of a stream's settings.
func retireStream(ctx context.Context, tx sqldb.Tx, id stream.ID, at eventlog.Position) error {
	_, err := tx.ExecContext(ctx,
		`UPDATE streams SET removed = $1 WHERE id = $2 AND removed IS NULL`, int64(at), int64(id))
	return err
}

func storeStream(ctx context.Context, tx sqldb.Tx, c *stream.Change, e *eventlog.Event) error {
	s, err := find(ctx, tx, c.Name)
	switch {
	case err != nil:
		return err
	case s == nil && c.UpdateOnly:
		return nil
	case s == nil:
		s = &stream.Stream{ID: e.Position, CreatedAt: time.UnixMilli(e.Key.UnixMilli())}
		if _, err := tx.ExecContext(ctx, `DELETE FROM kept_limits WHERE name = $1`, c.Name); err != nil {
			return err
		}
		if err := inheritUsage(ctx, tx, c.Name, s.ID); err != nil {
			return err
		}
	case s.CheckFixed(&c.Settings) != nil:
		return nil //nolint:nilerr // such a change is ignored, and its sender is told
	default:
		if err := retireStream(ctx, tx, s.ID, e.Position); err != nil {
			return err
		}
	}
	settings, err := json.Marshal(c.Settings)
	if err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx,
		`INSERT INTO streams (added, id, name, settings, created_ms) VALUES ($1, $2, $3, $4, $5)`,
		int64(e.Position), int64(s.ID), c.Name, string(settings), s.CreatedAt.UnixMilli())
	return err
}

func storeRules(ctx context.Context, tx sqldb.Tx, c *stream.Change, at eventlog.Position) error {
	var exists int
	err := tx.QueryRowContext(ctx, `SELECT 1 FROM streams WHERE id = $1 AND removed IS NULL`, int64(c.ID)).Scan(&exists)
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	}
	if err != nil {
		return err
	}
	before, err := sizeOf(ctx, tx, c.ID)
	if err != nil {
		return err
	}
	after, replaced, err := sizeAfter(ctx, tx, c, before)
	if err != nil {
		return err
	}
	retire := tx.Bulk(`UPDATE rules SET removed = $1 WHERE stream_id = $2 AND removed IS NULL AND id IN (...)`, 1,
		int64(at), int64(c.ID))
	for _, id := range replaced {
		retire.Add(ctx, id)
	}
	if err := retire.Flush(ctx); err != nil {
		return err
	}
	// In the order of the key, each page is written once. That is several times as fast for rules with long tags.
	slices.SortFunc(c.Add, func(a, b rulefile.Rule) int { return strings.Compare(a.ID, b.ID) })
	insert := tx.Bulk(`INSERT INTO rules (stream_id, id, added, value, tag, bindings) VALUES ...`, 6)
	for _, r := range c.Add {
		insert.Add(ctx, int64(c.ID), r.ID, int64(at), r.Value, r.Tag, r.Bindings)
	}
	if err := insert.Flush(ctx); err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, `INSERT INTO stream_sizes (stream_id, rules, terms) VALUES ($1, $2, $3)
		ON CONFLICT (stream_id) DO UPDATE SET rules = excluded.rules, terms = excluded.terms`,
		int64(c.ID), after.Rules, after.Terms)
	return err
}

// sizeAfter returns the size that a change to rules leaves a stream with, and the ids that it deletes or replaces.
func sizeAfter(
	ctx context.Context, from sqldb.Tables, c *stream.Change, size stream.Size,
) (_ stream.Size, replaced []string, err error) {
	ids := slices.Clone(c.Delete)
	for _, r := range c.Add {
		ids = append(ids, r.ID)
		size.Add(r.Value)
	}
	slices.Sort(ids)
	err = sqldb.EachIn(ctx, from, func(rows *sql.Rows) error {
		var id, value string
		err := rows.Scan(&id, &value)
		replaced = append(replaced, id)
		size.Remove(value)
		return err
	}, `SELECT id, value FROM rules WHERE stream_id = $1 AND removed IS NULL AND id IN (...)`,
		slices.Compact(ids), int64(c.ID))
	return size, replaced, err
}
