package catalog

import (
	"context"
	"database/sql"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/millrace/millrace/internal/codec/rulefile"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/sqldb"
	"github.com/millrace/millrace/internal/stream"
)

// Catalog is the streams and rules in the database, and the projection that writes them.
type Catalog struct {
	db *sqldb.DB
}

// New returns the catalog in db.
func New(db *sqldb.DB) *Catalog { return &Catalog{db} }

func queryStreams(ctx context.Context, q sqldb.Querier, where string, args ...any) (streams []stream.Stream, err error) {
	err = sqldb.EachRow(ctx, q, func(rows *sql.Rows) error {
		var s stream.Stream
		var settings []byte
		var created int64
		if err := rows.Scan(&s.ID, &s.Name, &settings, &created); err != nil {
			return err
		}
		s.CreatedAt = time.UnixMilli(created).UTC()
		err := json.Unmarshal(settings, &s.Settings)
		streams = append(streams, s)
		return err
	}, `SELECT id, name, settings, created_ms FROM streams WHERE `+where, args...)
	if err != nil {
		return nil, fmt.Errorf("reading streams: %w", err)
	}
	return streams, nil
}

// find returns nil if there is no such stream.
func find(ctx context.Context, q sqldb.Querier, name string) (*stream.Stream, error) {
	streams, err := queryStreams(ctx, q, `name = $1 AND removed IS NULL`, name)
	if len(streams) == 0 {
		return nil, err
	}
	return &streams[0], nil
}

// Get returns a stream, or refuses its name.
func (c *Catalog) Get(ctx context.Context, name string) (*stream.Stream, error) {
	if stream.CheckName(name) != nil {
		return nil, stream.NotFound(name)
	}
	s, err := find(ctx, c.db.Reader, name)
	if s == nil && err == nil {
		return nil, stream.NotFound(name)
	}
	return s, err
}

// List returns up to limit streams by name, after the given one. If only has any names, it looks at no others.
func (c *Catalog) List(ctx context.Context, only []string, after string, limit int) ([]stream.Stream, error) {
	where := `name > $1 AND removed IS NULL`
	args := []any{after, limit}
	for _, name := range only {
		args = append(args, name)
	}
	if len(only) > 0 {
		where += sqldb.In(` AND name IN (...)`, 2, len(only))
	}
	return queryStreams(ctx, c.db.Reader, where+` ORDER BY name LIMIT $2`, args...)
}

func (c *Catalog) queryRules(ctx context.Context, each func(rulefile.Rule), where string, args ...any) error {
	err := sqldb.EachRow(ctx, c.db.Reader, func(rows *sql.Rows) error {
		var r rulefile.Rule
		err := rows.Scan(&r.ID, &r.Value, &r.Tag)
		each(r)
		return err
	}, `SELECT id, value, tag FROM rules WHERE stream_id = $1 AND `+where, args...)
	if err != nil {
		return fmt.Errorf("reading rules: %w", err)
	}
	return nil
}

// Rules returns up to limit of a stream's rules by id, after the given one.
func (c *Catalog) Rules(ctx context.Context, id stream.ID, after string, limit int) (rules []rulefile.Rule, err error) {
	err = c.queryRules(ctx, func(r rulefile.Rule) { rules = append(rules, r) },
		`id > $2 AND removed IS NULL ORDER BY id LIMIT $3`, int64(id), after, limit)
	return rules, err
}

// RulesByID returns those of the named rules that a stream has. ids must be distinct.
func (c *Catalog) RulesByID(ctx context.Context, id stream.ID, ids []string) (rules []rulefile.Rule, err error) {
	for some := range slices.Chunk(ids, 100) {
		args := []any{int64(id)}
		for _, ruleID := range some {
			args = append(args, ruleID)
		}
		where := sqldb.In(`removed IS NULL AND id IN (...)`, 1, len(some))
		if err := c.queryRules(ctx, func(r rulefile.Rule) { rules = append(rules, r) }, where, args...); err != nil {
			return nil, err
		}
	}
	return rules, nil
}

// CountRules returns how many rules a stream has.
func (c *Catalog) CountRules(ctx context.Context, id stream.ID) (n int, err error) {
	if err := c.db.Reader.QueryRowContext(ctx, `SELECT COUNT(*) FROM rules WHERE stream_id = $1 AND removed IS NULL`,
		int64(id)).Scan(&n); err != nil {
		return 0, fmt.Errorf("counting rules: %w", err)
	}
	return n, nil
}

// streamsAt and rulesAt give what stood at a position that forget has not passed.

func (c *Catalog) StreamsAt(ctx context.Context, p eventlog.Position) ([]stream.Stream, error) {
	return queryStreams(ctx, c.db.Reader, `added <= $1 AND (removed IS NULL OR removed > $1)`, int64(p))
}

func (c *Catalog) RulesAt(ctx context.Context, id stream.ID, p eventlog.Position, each func(rulefile.Rule)) error {
	return c.queryRules(ctx, each, `added <= $2 AND (removed IS NULL OR removed > $2)`, int64(id), int64(p))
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

// Forget drops what was removed at or before p, a little at a time so that the log's stage gets its turns.
func (c *Catalog) Forget(ctx context.Context, p eventlog.Position) error {
	for _, doomed := range []string{
		`removed <= $1`,
		`stream_id IN (SELECT id FROM streams gone WHERE removed <= $1
			AND NOT EXISTS (SELECT 1 FROM streams WHERE id = gone.id AND (removed IS NULL OR removed > $1)))`,
	} {
		for dropped := int64(1); dropped > 0; {
			result, err := c.db.Writer.ExecContext(ctx,
				`DELETE FROM rules WHERE (stream_id, id, added) IN (SELECT stream_id, id, added FROM rules WHERE `+doomed+
					` LIMIT 5000)`, int64(p))
			if err == nil {
				dropped, err = result.RowsAffected()
			}
			if err != nil {
				return fmt.Errorf("dropping old rules: %w", err)
			}
		}
	}
	if _, err := c.db.Writer.ExecContext(ctx, `DELETE FROM streams WHERE removed <= $1`, int64(p)); err != nil {
		return fmt.Errorf("dropping old streams: %w", err)
	}
	return nil
}
