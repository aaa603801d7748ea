package graph

import (
	"context"
	"database/sql"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/poststore"
)

// ExportRelationsFrom passes on all of a user's follows, requests, mutes and blocks. The follows that a block has
// suspended are among them, so their absence tells of no block.
func (s *Store) ExportRelationsFrom(ctx context.Context, user string, each func(Relation) error) error {
	const query = `SELECT kind, target, options, since FROM relations
		WHERE owner = $1 AND (kind, target) > ($2, $3) ORDER BY kind, target LIMIT $4`
	scan := func(rows *sql.Rows) (r Relation, err error) {
		err = rows.Scan(&r.Kind, &r.Other, &r.Options, &r.Since)
		return r, err
	}
	after := func(r Relation) []any { return []any{user, int64(r.Kind), string(r.Other)} }
	return eachInPages(ctx, s.db.For(placeOf(user)), query, scan, after, each)
}

// ExportFollowers passes on the follows of a user, oldest first.
func (s *Store) ExportFollowers(ctx context.Context, user string, each func(Relation) error) error {
	for span := (eventlog.Span{Before: eventlog.MaxKey, Forward: true}); ; {
		page, err := s.To(ctx, poststore.UserFeed(user), span, exportStep)
		if err != nil {
			return err
		}
		for _, r := range page {
			if err := each(r); err != nil {
				return err
			}
			span.After = r.Since
		}
		if len(page) < exportStep {
			return nil
		}
	}
}
