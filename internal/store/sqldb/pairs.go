package sqldb

import (
	"context"
	"database/sql"
	"slices"
)

// EachPair is EachIn for a query that has "VALUES ..." for a list of pairs.
func EachPair(ctx context.Context, from Tables, scan func(*sql.Rows) error, query string, pairs [][2]string) error {
	return inPieces(from, query, pairs, func(text string, args []any) error {
		var on Querier = from
		if db, isDB := from.(*DB); isDB && len(args) > preparedItems && len(args) < 2*listItems {
			on = db.Reader
		}
		return EachRow(context.WithoutCancel(ctx), on, scan, text, args...)
	})
}

// EachPairOfAll is EachPair on every database.
func EachPairOfAll(ctx context.Context, from Tables, scan func(*sql.Rows) error, query string, pairs [][2]string) error {
	return inPieces(from, query, pairs, func(text string, args []any) error {
		return EachRowOfAll(context.WithoutCancel(ctx), from, scan, text, args...)
	})
}

func inPieces(from Tables, query string, pairs [][2]string, run func(text string, args []any) error) error {
	for piece := range slices.Chunk(pairs, listItems) {
		args := make([]any, 0, 2*len(piece))
		for _, pair := range piece {
			args = append(args, pair[0], pair[1])
		}
		if err := run(statement(from, query, 0, len(piece), 2), args); err != nil {
			return err
		}
	}
	return nil
}
