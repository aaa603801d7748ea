package catalog

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/millrace/millrace/internal/codec/rulefile"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/sqldb"
	"github.com/millrace/millrace/internal/stream"
)

// Version is a rule without its tag, and the positions after Added and before Removed at which it held.
type Version struct {
	rulefile.Rule
	// Removed is the highest position if the rule still stands.
	Added, Removed eventlog.Position
}

// VersionsAt returns some of a stream's rules as they were at a position.
func (c *Catalog) VersionsAt(
	ctx context.Context, id stream.ID, ruleIDs []string, p eventlog.Position,
) (versions []Version, err error) {
	err = sqldb.EachIn(ctx, c.db, func(rows *sql.Rows) error {
		var v Version
		err := rows.Scan(&v.ID, &v.Value, &v.Bindings, &v.Added, &v.Removed)
		versions = append(versions, v)
		return err
	}, `SELECT id, value, bindings, added, COALESCE(removed, 9223372036854775807) FROM rules
		WHERE stream_id = $1 AND added <= $2 AND (removed IS NULL OR removed > $2) AND id IN (...)`,
		ruleIDs, int64(id), int64(p))
	if err != nil {
		return nil, fmt.Errorf("reading rules: %w", err)
	}
	return versions, nil
}
