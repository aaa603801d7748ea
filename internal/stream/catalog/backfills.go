package catalog

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"time"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/rulefile"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/sqldb"
	"github.com/millrace/millrace/internal/stream"
)

// A backfill has a row for as long as it has posts to look at and rules to look with. A rule that is sent again with the
// same id and value is not new: it gets no second backfill, and keeps any that it has. So a request may be repeated.

// requestBackfill returns the event, if any, that must follow a change whose sender wrote reach as its "backfill".
func (m *Manager) requestBackfill(
	ctx context.Context, c *stream.Change, reach, payer string, added []AddedRule,
) ([]*eventlog.Event, error) {
	if reach == "" {
		return nil, nil
	}
	period, ok := input.ParsePeriod(reach)
	if !ok {
		return nil, fault.New(fault.Invalid, "invalid_request",
			`"backfill" must be a time from a second to 100 years, such as "24h" or "7d".`)
	}
	if len(c.Add) == 0 {
		return nil, fault.New(fault.Invalid, "invalid_request", `"backfill" is for the rules in "add", and there are none.`)
	}
	request := stream.BackfillRequest{Reach: period, Payer: payer}
	return []*eventlog.Event{request.Event()}, m.warnOfOldRules(ctx, c, added)
}

// warnOfOldRules tells the sender which of the rules that they want backfilled are not new.
func (m *Manager) warnOfOldRules(ctx context.Context, c *stream.Change, added []AddedRule) error {
	ids := make([]string, len(c.Add))
	for i, r := range c.Add {
		ids[i] = r.ID
	}
	standing, err := m.RulesByID(ctx, c.ID, ids)
	values := make(map[string]string, len(standing))
	for _, r := range standing {
		values[r.ID] = r.Value
	}
	for i := range added {
		if r := &added[i]; values[r.ID] == r.Value {
			r.Warnings = append(slices.Clip(r.Warnings), stream.NotBackfilled)
		}
	}
	return err
}

// BackfillStarted has a value after Apply has met a request for a backfill, whose transaction may not be committed yet.
func (c *Catalog) BackfillStarted() <-chan struct{} { return c.backfillStarted }

// startBackfill stores the request in an event. change is the event before it, which has been stored.
func (c *Catalog) startBackfill(ctx context.Context, tx sqldb.Tx, change *stream.Change, e *eventlog.Event) error {
	request, err := stream.DecodeBackfillRequest(e.Body)
	if err != nil {
		return err
	}
	// This finds nothing if the stream had gone.
	add := tx.Bulk(`INSERT INTO backfill_rules (stream_id, rule_id, backfill_id, value, bindings)
		SELECT stream_id, id, CAST($1 AS BIGINT), value, bindings FROM rules fresh WHERE stream_id = $2 AND added = $3
		AND NOT EXISTS (SELECT 1 FROM rules earlier WHERE earlier.stream_id = fresh.stream_id AND earlier.id = fresh.id
			AND earlier.removed = $3 AND earlier.value = fresh.value)
		AND id IN (...)`, 1, int64(e.Position), int64(change.ID), int64(e.Position-1))
	for _, r := range change.Add {
		add.Add(ctx, r.ID)
	}
	if err := add.Flush(ctx); err != nil {
		return err
	}
	since := eventlog.KeyAt(time.UnixMilli(e.Key.UnixMilli()).Add(-request.Reach))
	_, err = tx.ExecContext(ctx, `INSERT INTO backfills (id, stream_id, since_key, until_key, through_key, payer)
		VALUES ($1, $2, $3, $4, $5, $6)`,
		int64(e.Position), int64(change.ID), int64(since), int64(e.Key), int64(max(0, since-1)), request.Payer)
	if err != nil {
		return err
	}
	c.backfillStarted.Notify()
	return dropEmptyBackfills(ctx, tx, change.ID)
}

func dropEmptyBackfills(ctx context.Context, tx sqldb.Tx, id stream.ID) error {
	_, err := tx.ExecContext(ctx, `DELETE FROM backfills WHERE stream_id = $1
		AND NOT EXISTS (SELECT 1 FROM backfill_rules WHERE backfill_id = backfills.id)`, int64(id))
	return err
}

// pruneBackfills takes out of its stream's backfills the rules that a stored change has deleted, or given other values.
func pruneBackfills(ctx context.Context, tx sqldb.Tx, c *stream.Change) error {
	if c.Action == stream.Put {
		return nil
	}
	some, err := queryBackfills(ctx, tx, `stream_id = $1 LIMIT 1`, int64(c.ID))
	if err != nil || len(some) == 0 {
		return err
	}
	if c.Action == stream.Delete {
		if _, err := tx.ExecContext(ctx, `DELETE FROM backfill_rules WHERE stream_id = $1`, int64(c.ID)); err != nil {
			return err
		}
	}
	prune := tx.Bulk(`DELETE FROM backfill_rules WHERE stream_id = $1
		AND NOT EXISTS (SELECT 1 FROM rules WHERE rules.stream_id = $1 AND rules.id = backfill_rules.rule_id
			AND rules.removed IS NULL AND rules.value = backfill_rules.value)
		AND rule_id IN (...)`, 1, int64(c.ID))
	for _, id := range c.Delete {
		prune.Add(ctx, id)
	}
	for _, r := range c.Add {
		prune.Add(ctx, r.ID)
	}
	if err := prune.Flush(ctx); err != nil {
		return err
	}
	return dropEmptyBackfills(ctx, tx, c.ID)
}

func advanceBackfill(ctx context.Context, tx sqldb.Tx, e *eventlog.Event) error {
	id, progress, err := stream.DecodeBackfillProgress(e)
	if err != nil {
		return err
	}
	found, err := queryBackfills(ctx, tx, `id = $1`, int64(id))
	if err != nil || len(found) == 0 {
		return err
	}
	b := &found[0]
	// A new sequencer does not know its predecessor's steps, so it takes one again that was thought to have failed.
	if progress.Step <= b.Step {
		return nil
	}
	b.BackfillProgress = progress
	if !b.Done() {
		_, err = tx.ExecContext(ctx, `UPDATE backfills SET step = $1, through_key = $2, posts = $3, paused = $4 WHERE id = $5`,
			int64(b.Step), int64(b.Through), b.Posts, b.Paused, int64(id))
		return err
	}
	if _, err := tx.ExecContext(ctx, `DELETE FROM backfill_rules WHERE backfill_id = $1`, int64(id)); err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, `DELETE FROM backfills WHERE id = $1`, int64(id))
	return err
}

func queryBackfills(ctx context.Context, q sqldb.Querier, where string, args ...any) (all []stream.Backfill, err error) {
	err = sqldb.EachRow(ctx, q, func(rows *sql.Rows) error {
		var b stream.Backfill
		err := rows.Scan(&b.ID, &b.Stream, &b.Since, &b.Until, &b.Payer, &b.Step, &b.Through, &b.Posts, &b.Paused)
		all = append(all, b)
		return err
	}, `SELECT id, stream_id, since_key, until_key, payer, step, through_key, posts, paused FROM backfills WHERE `+where,
		args...)
	if err != nil {
		return nil, fmt.Errorf("reading backfills: %w", err)
	}
	return all, nil
}

// CurrentBackfills returns the oldest unfinished backfill of each stream that has any.
func (c *Catalog) CurrentBackfills(ctx context.Context) ([]stream.Backfill, error) {
	return queryBackfills(ctx, c.db.Reader, `id IN (SELECT MIN(id) FROM backfills GROUP BY stream_id) ORDER BY id`)
}

// BackfillsOf returns a stream's oldest unfinished backfill, or nil, and how many it has.
func (c *Catalog) BackfillsOf(ctx context.Context, id stream.ID) (current *stream.Backfill, count int, err error) {
	oldest, err := queryBackfills(ctx, c.db.Reader, `stream_id = $1 ORDER BY id LIMIT 1`, int64(id))
	if err != nil || len(oldest) == 0 {
		return nil, 0, err
	}
	err = c.db.Reader.QueryRowContext(ctx, `SELECT COUNT(*) FROM backfills WHERE stream_id = $1`, int64(id)).Scan(&count)
	return &oldest[0], max(1, count), err
}

// BackfillRules returns the rules that a backfill still has, without their tags.
func (c *Catalog) BackfillRules(ctx context.Context, id eventlog.Position) (rules []rulefile.Rule, err error) {
	err = sqldb.EachRow(ctx, c.db.Reader, func(rows *sql.Rows) error {
		var r rulefile.Rule
		err := rows.Scan(&r.ID, &r.Value, &r.Bindings)
		rules = append(rules, r)
		return err
	}, `SELECT rule_id, value, bindings FROM backfill_rules WHERE backfill_id = $1`, int64(id))
	if err != nil {
		return nil, fmt.Errorf("reading the rules of a backfill: %w", err)
	}
	return rules, nil
}

// BackfillState returns a backfill's last step, and how many rules it still has. That number only ever falls.
func (c *Catalog) BackfillState(ctx context.Context, id eventlog.Position) (step uint32, rules int, err error) {
	row := c.db.Reader.QueryRowContext(ctx, `SELECT COALESCE((SELECT step FROM backfills WHERE id = $1), 0), COUNT(*)
		FROM backfill_rules WHERE backfill_id = $1`, int64(id))
	err = row.Scan(&step, &rules)
	return step, rules, err
}
