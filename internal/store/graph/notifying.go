package graph

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// These lists are of the relations that notify a user, in a span and in its order. Each has an index that leaves out
// imports, and so names its origin in its text. They have only Other and Since, and include those that a block suspends.

// NewFollowers lists the follows of a user that needed no approval.
func (s *Store) NewFollowers(ctx context.Context, user string, span eventlog.Span, limit int) ([]Relation, error) {
	const query = `SELECT 'u' || owner, since FROM relations WHERE target = $1 AND kind = 1 AND origin = 1`
	return s.listNotifying(ctx, query, user, placeOf(user), span, limit)
}

// NewRequests lists the requests to follow a user.
func (s *Store) NewRequests(ctx context.Context, user string, span eventlog.Span, limit int) ([]Relation, error) {
	const query = `SELECT 'u' || owner, since FROM relations WHERE target = $1 AND kind = 4 AND origin = 1`
	return s.listNotifying(ctx, query, user, placeOf(user), span, limit)
}

// Approvals lists a user's follows that were requests.
func (s *Store) Approvals(ctx context.Context, user string, span eventlog.Span, limit int) ([]Relation, error) {
	const query = `SELECT target, since FROM relations WHERE owner = $1 AND kind = 1 AND origin = 2`
	return s.listNotifying(ctx, query, user, user, span, limit)
}

// listNotifying runs a query whose argument is the user's end of the relations.
func (s *Store) listNotifying(
	ctx context.Context, query, user, end string, span eventlog.Span, limit int,
) (list []Relation, err error) {
	query += ` AND since > $2 AND since < $3 ORDER BY since`
	if !span.Forward {
		query += ` DESC`
	}
	err = sqldb.EachRow(ctx, s.db.For(placeOf(user)), func(rows *sql.Rows) error {
		var other string // these scan without reflection
		var since int64
		err := rows.Scan(&other, &since)
		list = append(list, Relation{Other: poststore.Feed(other), Since: eventlog.SortKey(since)})
		return err
	}, query+` LIMIT $4`, end, int64(span.After), int64(span.Before), limit)
	if err != nil {
		return nil, fmt.Errorf("listing the relations that notify a user: %w", err)
	}
	return list, nil
}
