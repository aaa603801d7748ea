package sqldb

import (
	"database/sql/driver"
	"fmt"
	"slices"
	"strings"
)

// PostgreSQL takes a bulk's rows as an array for each column. The statement is then the same for any number of rows, so
// it is parsed and planned once, and thousands of rows take one round trip.

// One statement takes rows up to these sizes.
const (
	arrayRows  = 8192
	arrayBytes = 4 << 20
)

// arrayStatement is statement for PostgreSQL. args are the fixed arguments and then the rows.
func arrayStatement(query string, args []any, fixed, width int) (text string, arrays []any, err error) {
	arrays = slices.Clone(args[:fixed])
	var placeholders, names, selected []string
	for column := range width {
		array, kind, err := arrayOf(args[fixed+column:], width)
		if err != nil {
			return "", nil, err
		}
		name := fmt.Sprint("column", column+1)
		if kind == "" {
			selected = append(selected, "NULL") // which takes the type of its column
			continue
		}
		arrays = append(arrays, array)
		placeholders = append(placeholders, fmt.Sprintf("CAST($%d AS %s[])", len(arrays), kind))
		names = append(names, name)
		selected = append(selected, name)
	}
	if width == 1 && strings.Contains(query, " IN (...)") && !strings.Contains(query, "NOT IN (...)") {
		return strings.Replace(query, " IN (...)", " = ANY ("+strings.Join(placeholders, "")+")", 1), arrays, nil
	}
	rows := fmt.Sprintf("SELECT %s FROM unnest(%s) AS bulk (%s)",
		strings.Join(selected, ", "), strings.Join(placeholders, ", "), strings.Join(names, ", "))
	return strings.Replace(strings.Replace(query, "VALUES ...", "...", 1), "...", rows, 1), arrays, nil
}

// arrayOf returns every width-th value, and their type in SQL. That is empty if all are null.
func arrayOf(values []any, width int) (array []any, kind string, err error) {
	array = make([]any, 0, len(values)/width+1)
	for i := 0; i < len(values); i += width {
		value, err := driver.DefaultParameterConverter.ConvertValue(values[i])
		if err != nil {
			return nil, "", err
		}
		switch value.(type) {
		case int64:
			kind = "BIGINT"
		case string:
			kind = "TEXT"
		case []byte:
			kind = "BYTEA"
		case float64:
			kind = "DOUBLE PRECISION"
		case bool:
			kind = "BOOLEAN"
		}
		array = append(array, value)
	}
	return array, kind, nil
}

func bytesIn(row []any) (size int) {
	for _, value := range row {
		switch value := value.(type) {
		case []byte:
			size += len(value)
		case string:
			size += len(value)
		}
	}
	return size
}
