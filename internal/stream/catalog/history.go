package catalog

import (
	"context"
	"database/sql"
	"fmt"
	"math"

	"github.com/millrace/millrace/internal/codec/rulefile"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/sqldb"
	"github.com/millrace/millrace/internal/stream"
)

// Each row of a stream or a rule says from which position it holds, and until which. So the catalog can say what stood
// at any position that it has reached and Forget has not passed.

// StreamsAt returns the streams at a position.
func (c *Catalog) StreamsAt(ctx context.Context, p eventlog.Position) ([]stream.Stream, error) {
	return queryStreams(ctx, c.db.Reader, `added <= $1 AND (removed IS NULL OR removed > $1)`, int64(p))
}

// StreamAt returns one stream at a position, or nil.
func (c *Catalog) StreamAt(ctx context.Context, id stream.ID, p eventlog.Position) (*stream.Stream, error) {
	streams, err := queryStreams(ctx, c.db.Reader,
		`id = $1 AND added <= $2 AND (removed IS NULL OR removed > $2)`, int64(id), int64(p))
	if len(streams) == 0 {
		return nil, err
	}
	return &streams[0], nil
}

// DeletedBy reports whether a stream was deleted at or before a position, which the catalog must have reached.
func (c *Catalog) DeletedBy(ctx context.Context, id stream.ID, p eventlog.Position) (bool, error) {
	later, err := queryStreams(ctx, c.db.Reader, `id = $1 AND (removed IS NULL OR removed > $2)`, int64(id), int64(p))
	return id <= p && len(later) == 0, err
}

// RulesAt passes on a stream's rules at a position.
func (c *Catalog) RulesAt(ctx context.Context, id stream.ID, p eventlog.Position, each func(rulefile.Rule)) error {
	return c.queryRules(ctx, each, `added <= $2 AND (removed IS NULL OR removed > $2)`, int64(id), int64(p))
}

// RulePageAt returns up to limit of a stream's rules at a position, by id, after the given one.
func (c *Catalog) RulePageAt(
	ctx context.Context, id stream.ID, p eventlog.Position, after string, limit int,
) (rules []rulefile.Rule, err error) {
	err = c.queryRules(ctx, func(r rulefile.Rule) { rules = append(rules, r) },
		`id > $2 AND added <= $3 AND (removed IS NULL OR removed > $3) ORDER BY id LIMIT $4`,
		int64(id), after, int64(p), limit)
	return rules, err
}

// Tag is a rule's tag, and the positions after Added and before Removed at which it held.
type Tag struct {
	RuleID, Text string
	// Removed is the highest position if the rule still stands.
	Added, Removed eventlog.Position
}

// TagsAt passes on the tags that some of a stream's rules had at a position.
func (c *Catalog) TagsAt(ctx context.Context, id stream.ID, ruleIDs []string, p eventlog.Position, each func(Tag)) error {
	err := sqldb.EachIn(ctx, c.db, func(rows *sql.Rows) error {
		var tag Tag
		err := rows.Scan(&tag.RuleID, &tag.Text, &tag.Added, &tag.Removed)
		each(tag)
		return err
	}, `SELECT id, tag, added, COALESCE(removed, 9223372036854775807) FROM rules
		WHERE stream_id = $1 AND added <= $2 AND (removed IS NULL OR removed > $2) AND id IN (...)`,
		ruleIDs, int64(id), int64(p))
	if err != nil {
		return fmt.Errorf("reading the tags of rules: %w", err)
	}
	return nil
}

// FirstEnriched returns the lowest id of the enriched streams that stood at any time after p, or the highest position
// if none did.
func (c *Catalog) FirstEnriched(ctx context.Context, p eventlog.Position) (stream.ID, error) {
	streams, err := queryStreams(ctx, c.db.Reader, `removed IS NULL OR removed > $1`, int64(p))
	first := stream.ID(math.MaxUint64)
	for _, s := range streams {
		if s.Enriched() {
			first = min(first, s.ID)
		}
	}
	return first, err
}

// Forget drops the streams that were deleted at or before matched, and the old settings, rules and lists of the others that
// were removed at or before purged. Saved matches and throttled streams need those for as long as the log has the posts.
func (c *Catalog) Forget(ctx context.Context, matched, purged eventlog.Position) error {
	const deleted = `(SELECT id FROM streams gone WHERE removed <= $1
		AND NOT EXISTS (SELECT 1 FROM streams WHERE id = gone.id AND (removed IS NULL OR removed > $1)))`
	purged = min(purged, matched)
	if err := c.forgetLists(ctx, deleted, matched, purged); err != nil {
		return err
	}
	const rulesKey = `stream_id, id, added`
	if err := c.dropRows(ctx, `rules`, rulesKey, `removed <= $1`, purged); err != nil {
		return err
	}
	if err := c.dropRows(ctx, `rules`, rulesKey, `stream_id IN `+deleted, matched); err != nil {
		return err
	}
	for _, rows := range []string{
		`stream_usage WHERE stream_id NOT IN (SELECT stream_id FROM kept_usage) AND stream_id`,
		`stream_sizes WHERE stream_id`,
		`stream_floors WHERE stream_id`,
		`stream_memos WHERE stream_id`,
		`streams WHERE id`,
	} {
		if _, err := c.db.Writer.ExecContext(ctx, `DELETE FROM `+rows+` IN `+deleted, int64(matched)); err != nil {
			return fmt.Errorf("dropping deleted streams: %w", err)
		}
	}
	if _, err := c.db.Writer.ExecContext(ctx, `DELETE FROM streams WHERE removed <= $1`, int64(purged)); err != nil {
		return fmt.Errorf("dropping old settings of streams: %w", err)
	}
	return nil
}

// dropRows deletes in small transactions, so that the projections get their turns.
func (c *Catalog) dropRows(ctx context.Context, table, key, where string, p eventlog.Position) error {
	for dropped := int64(1); dropped > 0; {
		result, err := c.db.Writer.ExecContext(ctx, `DELETE FROM `+table+` WHERE (`+key+`) IN
			(SELECT `+key+` FROM `+table+` WHERE `+where+` LIMIT 5000)`, int64(p))
		if err == nil {
			dropped, err = result.RowsAffected()
		}
		if err != nil {
			return fmt.Errorf("dropping old %s: %w", table, err)
		}
	}
	return nil
}

// Floor returns the position up to which a stream has lost its matches for filling its share of the retention, or zero.
func (c *Catalog) Floor(ctx context.Context, id stream.ID) (floor eventlog.Position, err error) {
	err = sqldb.EachRow(ctx, c.db.Reader, func(rows *sql.Rows) error { return rows.Scan(&floor) },
		`SELECT lost_through FROM stream_floors WHERE stream_id = $1`, int64(id))
	if err != nil {
		return 0, fmt.Errorf("reading where a stream's matches start: %w", err)
	}
	return floor, nil
}

// RaiseFloor records that a stream is about to lose its matches up to a position.
func (c *Catalog) RaiseFloor(ctx context.Context, id stream.ID, floor eventlog.Position) error {
	_, err := c.db.Writer.ExecContext(ctx, `INSERT INTO stream_floors (stream_id, lost_through) VALUES ($1, $2)
		ON CONFLICT (stream_id) DO UPDATE SET lost_through = excluded.lost_through
		WHERE stream_floors.lost_through < excluded.lost_through`, int64(id), int64(floor))
	if err != nil {
		return fmt.Errorf("recording where a stream's matches start: %w", err)
	}
	return nil
}
