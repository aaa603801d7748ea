package sqldb

import (
	"context"
	"database/sql"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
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

// EachOfArray is EachRow for a query in which "..." is a table named items, with a row for each of some texts in its
// column value. They travel as the one argument, so a list of any length shares a prepared statement. The query does
// not end with ctx (see [ReadPool]).
func EachOfArray[Text ~string](ctx context.Context, db *DB, scan func(*sql.Rows) error, query string, texts []Text) error {
	array, err := json.Marshal(texts)
	if err != nil {
		return err
	}
	table := `json_array_elements_text($1) AS items (value)`
	if db.sqlite {
		table = `json_each($1) AS items`
	}
	return EachRow(context.WithoutCancel(ctx), db, scan, strings.Replace(query, "...", table, 1), string(array))
}
