// Package catalog keeps streams, rules, lists and usage in SQL. [Manager] writes changes to the log, and [Catalog]
// is the projection that stores them and answers queries.
package catalog

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/millrace/millrace/internal/base/caching"
	"github.com/millrace/millrace/internal/base/notify"
	"github.com/millrace/millrace/internal/store/sqldb"
	"github.com/millrace/millrace/internal/stream"
	"github.com/millrace/millrace/rule"
)

// Catalog is the streams and rules in the database, and the projection that writes them.
type Catalog struct {
	db              *sqldb.DB
	backfillStarted notify.Notifier
	lists           caching.Cache[List, *rule.List]
	loadingLists    streamLocks
}

// New returns the catalog in db.
func New(db *sqldb.DB) *Catalog {
	return &Catalog{db: db, backfillStarted: notify.NewNotifier(), lists: newListCache()}
}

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

// Get returns a stream, or the refusal stream_not_found.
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

// Exists reports whether the stream with that id has not been deleted.
func (c *Catalog) Exists(ctx context.Context, id stream.ID) (bool, error) {
	streams, err := queryStreams(ctx, c.db.Reader, `id = $1 AND removed IS NULL`, int64(id))
	return len(streams) > 0, err
}
