package sqldb

import (
	"context"
	"database/sql"
	"slices"
	"strconv"
)

const (
	// listItems is the longest list in a query of EachIn.
	listItems = 256
	// preparedItems is the longest list, other than a full one, whose statement is kept prepared.
	preparedItems = 24
)

// EachIn is EachRow for a query that has "..." for a list of any length, as in Bulk. It runs once for each piece of
// the list. Its queries are taken to be short, and do not end with ctx (see [ReadPool]).
func EachIn[T any](
	ctx context.Context, from Tables, scan func(*sql.Rows) error, query string, list []T, fixed ...any,
) error {
	for piece := range slices.Chunk(list, listItems) {
		args := append(make([]any, 0, len(fixed)+len(piece)), fixed...)
		for _, item := range piece {
			args = append(args, item)
		}
		// Short lists and full ones are common enough to be kept prepared.
		var on Querier = from
		if db, isDB := from.(*DB); isDB && len(piece) > preparedItems && len(piece) < listItems {
			on = db.Reader
		}
		text := statement(from, query, len(fixed), len(piece), 1)
		if err := EachRow(context.WithoutCancel(ctx), on, scan, text, args...); err != nil {
			return err
		}
	}
	return nil
}

// Groups is EachIn for a query that finds several rows for each item of the list, which scan names.
// Of an item that has more than limit rows, it returns some number over limit.
func Groups[Item comparable, Row any](
	ctx context.Context, from Tables, scan func(*sql.Rows) (Item, Row, error), query string, list []Item, limit int,
) (map[Item][]Row, error) {
	groups := map[Item][]Row{}
	for pending := slices.Collect(slices.Chunk(list, listItems)); len(pending) > 0; pending = pending[1:] {
		piece, count := pending[0], 0
		err := EachIn(ctx, from, func(rows *sql.Rows) error {
			item, row, err := scan(rows)
			groups[item] = append(groups[item], row)
			count++
			return err
		}, query+" LIMIT "+strconv.Itoa(limit+1), piece)
		if err != nil {
			return nil, err
		}
		if count > limit && len(piece) > 1 {
			// The limit may have cut any of them short, so ask for each on its own.
			for _, item := range piece {
				delete(groups, item)
			}
			pending = slices.AppendSeq(pending, slices.Chunk(piece, 1))
		}
	}
	return groups, nil
}
