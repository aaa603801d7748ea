package sqldb

import (
	"context"
	"database/sql"
	"database/sql/driver"

	json "github.com/go-json-experiment/json/v1"
)

// JSON returns an argument that stores a value as JSON text.
func JSON[T any](value *T) driver.Valuer { return jsonValue[T]{value} }

type jsonValue[T any] struct{ value *T }

func (j jsonValue[T]) Value() (driver.Value, error) {
	text, err := json.Marshal(j.value)
	return string(text), err
}

// Records is Column for a column of JSON.
func Records[T any](ctx context.Context, q Querier, query string, args ...any) (records []*T, err error) {
	err = EachRow(ctx, q, func(rows *sql.Rows) error {
		var text []byte
		if err := rows.Scan(&text); err != nil {
			return err
		}
		records = append(records, new(T))
		return json.Unmarshal(text, records[len(records)-1])
	}, query, args...)
	return records, err
}
