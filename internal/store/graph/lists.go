package graph

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// Relation is an item in a list of follows, requests, mutes or blocks. Other is its far end: a user's feed, or a named one.
type Relation struct {
	Kind    Kind
	Other   poststore.Feed
	Options Options
	Since   eventlog.SortKey
	Origin  Origin
}

// inForce leaves out the follows that a block, either way, has suspended.
const inForce = ` AND (r.kind <> 1 OR r.target NOT LIKE 'u%' OR
	NOT EXISTS (SELECT 1 FROM relations b WHERE b.owner = r.owner AND b.kind = 3 AND b.target = r.target) AND
	NOT EXISTS (SELECT 1 FROM relations b WHERE b.owner = SUBSTR(r.target, 2) AND b.kind = 3 AND b.target = 'u' || r.owner))`

// From lists a user's relations of one kind that began within a span, in its order.
func (s *Store) From(ctx context.Context, user string, kind Kind, span eventlog.Span, limit int) ([]Relation, error) {
	const query = `SELECT target, options, since, origin FROM relations r WHERE owner = $1` + targetShown
	return list(ctx, s.db.For(placeOf(user)), query, user, kind, span, limit)
}

// To lists the follows of a feed that began within a span, in its order.
func (s *Store) To(ctx context.Context, feed poststore.Feed, span eventlog.Span, limit int) ([]Relation, error) {
	return list(ctx, s.db.For(string(feed)), selectTo, string(feed), Follow, span, limit)
}

const selectTo = `SELECT 'u' || owner, options, since, origin FROM relations r WHERE target = $1` + ownerShown

// Requests is To for the requests to follow a user.
func (s *Store) Requests(ctx context.Context, user string, span eventlog.Span, limit int) ([]Relation, error) {
	return list(ctx, s.db.For(placeOf(user)), selectTo, placeOf(user), Request, span, limit)
}

// list runs a query whose first argument is one end of the relations.
func list(
	ctx context.Context, db *sqldb.DB, query, end string, kind Kind, span eventlog.Span, limit int,
) (list []Relation, err error) {
	order := "DESC"
	if span.Forward {
		order = "ASC"
	}
	err = sqldb.EachRow(ctx, db, func(rows *sql.Rows) error {
		r := Relation{Kind: kind}
		err := rows.Scan(&r.Other, &r.Options, &r.Since, &r.Origin)
		list = append(list, r)
		return err
	}, query+` AND kind = $2 AND since > $3 AND since < $4`+inForce+` ORDER BY since `+order+` LIMIT $5`, end,
		int64(kind), int64(span.After), int64(span.Before), limit)
	if err != nil {
		return nil, fmt.Errorf("listing relations: %w", err)
	}
	return list, nil
}

// Find returns a relation, whose Since is zero if there is none.
func (s *Store) Find(ctx context.Context, owner string, kind Kind, target poststore.Feed) (r Relation, err error) {
	r.Kind = kind
	scan := func(rows *sql.Rows) error { return rows.Scan(&r.Other, &r.Options, &r.Since, &r.Origin) }
	const query = `SELECT target, options, since, origin FROM relations r WHERE owner = $1 AND kind = $2 AND target = $3` + inForce
	err = sqldb.EachRow(ctx, s.db.For(placeOf(owner)), scan, query, owner, int64(kind), string(target))
	if err != nil {
		return r, fmt.Errorf("reading a relation: %w", err)
	}
	return r, nil
}
