package move

import (
	"context"
	"database/sql"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/base/pack"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// table describes a table to be copied. Its rows are read as PostgreSQL's types from either kind of database, so that
// equal rows have equal sums.
type table struct {
	sqldb.Placement
	// sharded is false for a table that is only in the first database.
	sharded        bool
	columns, types []string
}

func describe(ctx context.Context, db *sqldb.DB, p sqldb.Placement, sharded bool) (*table, error) {
	t := &table{Placement: p, sharded: sharded}
	return t, sqldb.EachRow(ctx, db.Reader, func(rows *sql.Rows) error {
		var column, kind string
		err := rows.Scan(&column, &kind)
		t.columns = append(t.columns, column)
		t.types = append(t.types, kind)
		return err
	}, `SELECT attname, format_type(atttypid, NULL) FROM pg_attribute
		WHERE attrelid = CAST(CAST($1 AS TEXT) AS regclass) AND attnum > 0 AND NOT attisdropped ORDER BY attnum`, p.Table)
}

// names returns the expressions that place a row. The last is not empty for a row that is kept everywhere, if any are.
func (t *table) names() []string {
	if t.Everywhere == "" {
		return t.By
	}
	return append(slices.Clone(t.By), "CASE WHEN "+t.Everywhere+" THEN 'all' END")
}

// databases returns where a row with these names belongs.
func (t *table) databases(layout sqldb.Layout, names []string) (databases sqldb.Databases) {
	if !t.sharded {
		return 1
	}
	if len(t.By) == 0 || t.Everywhere != "" && names[len(t.By)] != "" {
		return layout.AllDatabases()
	}
	for _, name := range names[:len(t.By)] {
		databases |= layout.DatabaseOf(name)
	}
	return databases
}

// row is reused for the next row. Only its values may be kept.
type row struct {
	values []any
	// encoded is the values as they are summed.
	encoded []byte
	names   []string
}

// scan passes on a database's rows, with the values of some expressions for their names.
func (t *table) scan(ctx context.Context, db *sqldb.DB, by []string, each func(*row) error) error {
	r := row{names: make([]string, len(by))}
	var into []any
	for i, kind := range t.types {
		cell := newCell(kind)
		if cell == nil {
			return fmt.Errorf("its column %s has the type %s, which cannot be moved", t.columns[i], kind)
		}
		into = append(into, cell)
	}
	query := `SELECT "` + strings.Join(t.columns, `", "`) + `"`
	for i, name := range by {
		query += ", COALESCE(" + name + ", '')"
		into = append(into, &r.names[i])
	}
	return sqldb.EachRow(ctx, db.Reader, func(rows *sql.Rows) error {
		if err := rows.Scan(into...); err != nil {
			return err
		}
		r.values = make([]any, 0, len(t.columns))
		r.encoded = r.encoded[:0]
		for _, cell := range into[:len(t.columns)] {
			r.add(cell)
		}
		return each(&r)
	}, query+" FROM "+t.Table)
}

// newCell returns what to scan a column of one of PostgreSQL's types into, or nil for a type that is not supported.
func newCell(kind string) sql.Scanner {
	switch kind {
	case "bigint", "integer":
		return new(sql.NullInt64)
	case "text":
		return new(sql.NullString)
	case "bytea":
		return new(sql.Null[[]byte])
	case "boolean":
		return new(sql.NullBool)
	case "double precision":
		return new(sql.NullFloat64)
	}
	return nil
}

func (r *row) add(cell any) {
	var value any
	var valid bool
	switch c := cell.(type) {
	case *sql.NullInt64:
		value = c.Int64
		valid = c.Valid
		r.encoded = binary.AppendVarint(r.encoded, c.Int64)
	case *sql.NullString:
		value = c.String
		valid = c.Valid
		r.encoded = pack.AppendBytes(r.encoded, c.String)
	case *sql.NullBool:
		value = c.Bool
		valid = c.Valid
		r.encoded = append(r.encoded, byte(sqldb.Bit(c.Bool)))
	case *sql.NullFloat64:
		value = c.Float64
		valid = c.Valid
		r.encoded = binary.AppendUvarint(r.encoded, math.Float64bits(c.Float64))
	case *sql.Null[[]byte]:
		if c.V == nil {
			c.V = []byte{} // or an empty one would be written as NULL
		}
		value = c.V
		valid = c.Valid
		r.encoded = pack.AppendBytes(r.encoded, c.V)
	}
	if !valid {
		value = nil
	}
	r.values = append(r.values, value)
	r.encoded = append(r.encoded, byte(sqldb.Bit(valid)))
}

func (t *table) count(ctx context.Context, db *sqldb.DB) (count int64, err error) {
	err = db.Reader.QueryRowContext(ctx, "SELECT COUNT(*) FROM "+t.Table).Scan(&count)
	return count, err
}
