package move

import (
	"context"
	"database/sql"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/internal/base/pack"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// One COPY takes rows up to these sizes.
const loadRows, loadBytes = 10_000, 4 << 20

// table is one whose rows are read as PostgreSQL's types, from either kind of database, so that equal rows have equal
// sums.
type table struct {
	sqldb.Placement
	// spread is false for a table that is only in the first database.
	spread         bool
	columns, types []string
}

func describe(ctx context.Context, db *sqldb.DB, p sqldb.Placement, spread bool) (*table, error) {
	t := &table{Placement: p, spread: spread}
	return t, sqldb.EachRow(ctx, db.Reader, func(rows *sql.Rows) error {
		var column, kind string
		err := rows.Scan(&column, &kind)
		t.columns = append(t.columns, column)
		t.types = append(t.types, kind)
		return err
	}, `SELECT attname, format_type(atttypid, NULL) FROM pg_attribute WHERE attrelid = CAST(CAST($1 AS TEXT) AS regclass) AND attnum > 0 AND NOT attisdropped ORDER BY attnum`, p.Table)
}

// homes returns where a row with these names belongs.
func (t *table) homes(layout sqldb.Layout, names []string) (homes sqldb.Databases) {
	if !t.spread {
		return 1
	} else if len(names) == 0 {
		return layout.AllDatabases()
	}
	for _, name := range names {
		homes |= layout.DatabaseOf(name)
	}
	return homes
}

// row is valid until the next is read, but for its values.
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
		cell := map[string]any{"bigint": new(sql.NullInt64), "integer": new(sql.NullInt64), "text": new(sql.NullString),
			"bytea":   new(sql.Null[[]byte]),
			"boolean": new(sql.NullBool), "double precision": new(sql.NullFloat64)}[kind]
		into = append(into, cell)
		if cell == nil {
			return fmt.Errorf("its column %s has the type %s, which cannot be moved", t.columns[i], kind)
		}
	}
	query := `SELECT "` + strings.Join(t.columns, `", "`) + `"`
	for i, name := range by {
		query = query + ", COALESCE(" + name + ", '')"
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
	r.values, r.encoded = append(r.values, value), append(r.encoded, byte(sqldb.Bit(valid)))
}

// share is the part of a table that goes to one database.
type share struct {
	tally
	*table
	db   *sqldb.DB
	rows [][]any
	size int
	// loading is the one COPY that is under way while the next rows are read.
	loading errgroup.Group
}

func (s *share) read(ctx context.Context) (sum Sum, err error) {
	// The lock waits for the last COPY of a run that was killed.
	if _, err := s.db.Writer.ExecContext(ctx, "BEGIN; LOCK TABLE "+s.Table+" IN SHARE MODE; COMMIT"); err != nil {
		return sum, err
	}
	err = s.scan(ctx, s.db, nil, func(r *row) error {
		sum.add(r.encoded)
		return nil
	})
	return sum, err
}

func (s *share) put(ctx context.Context, r *row) error {
	write := s.take(r.encoded)
	if s.astray(false) {
		return errDiffers
	} else if !write {
		return nil
	}
	s.rows, s.size = append(s.rows, r.values), s.size+len(r.encoded)
	if len(s.rows) < loadRows && s.size < loadBytes {
		return nil
	}
	return s.flush(ctx)
}

func (s *share) flush(ctx context.Context) error {
	rows := s.rows
	if err := s.loading.Wait(); err != nil || len(rows) == 0 {
		return err
	}
	s.rows, s.size = nil, 0
	s.loading.Go(func() error { return s.db.Load(ctx, s.Table, s.columns, rows) })
	return nil
}

func (s *share) finish(ctx context.Context) error {
	if s.astray(true) {
		return errDiffers
	} else if s.wanted == s.held {
		return nil
	}
	if err := s.flush(ctx); err != nil {
		return err
	}
	if err := s.loading.Wait(); err != nil {
		return err
	}
	got, err := s.read(ctx)
	if err == nil {
		err = s.verify(got)
	}
	if err == nil {
		_, err = s.db.Writer.ExecContext(ctx, "ANALYZE "+s.Table)
	}
	return err
}

// source passes on each of a table's rows once, with the databases to write it to.
type source func(each func(*row, sqldb.Databases) error) error

// fill makes the table in some of the target's databases hold what a source has for them, and nothing else.
func (t *table) fill(
	ctx context.Context, to *sqldb.Target, homes sqldb.Databases, from source, total int64, w Watcher,
) error {
	w.Begin("table "+t.Table, "rows", total)
	sum, err := t.pour(ctx, to, homes, from, w)
	if errors.Is(err, errDiffers) {
		for number := range homes.Numbers() {
			if _, err := to.All()[number].Writer.ExecContext(ctx, "TRUNCATE "+t.Table); err != nil {
				return fmt.Errorf("emptying the table %s: %w", t.Table, err)
			}
		}
		w.Begin("table "+t.Table, "rows", total)
		sum, err = t.pour(ctx, to, homes, from, w)
	}
	if err != nil {
		return fmt.Errorf("moving the table %s: %w", t.Table, err)
	}
	w.Verified(sum)
	return nil
}

func (t *table) pour(
	ctx context.Context, to *sqldb.Target, homes sqldb.Databases, from source, w Watcher,
) (sum Sum, err error) {
	shares := make([]*share, len(to.All()))
	for number := range homes.Numbers() {
		shares[number] = &share{table: t, db: to.All()[number]}
	}
	eachShare := func(work func(*share) error) error {
		var all errgroup.Group
		for number := range homes.Numbers() {
			all.Go(func() error {
				if err := work(shares[number]); err != nil {
					return fmt.Errorf("database %d: %w", number+1, err)
				}
				return nil
			})
		}
		return all.Wait()
	}
	defer eachShare(func(s *share) error { return s.loading.Wait() }) //nolint:errcheck // only after another error is one still under way
	if err := eachShare(func(s *share) (err error) {
		s.held, err = s.read(ctx)
		return err
	}); err != nil {
		return sum, err
	}
	err = from(func(r *row, wanted sqldb.Databases) error {
		w.Step(1)
		if wanted&homes != 0 {
			sum.add(r.encoded)
		}
		for number := range (wanted & homes).Numbers() {
			if err := shares[number].put(ctx, r); err != nil {
				return fmt.Errorf("database %d: %w", number+1, err)
			}
		}
		return nil
	})
	if err != nil {
		return sum, err
	}
	return sum, eachShare(func(s *share) error { return s.finish(ctx) })
}

func (t *table) count(ctx context.Context, db *sqldb.DB) (count int64, err error) {
	err = db.Reader.QueryRowContext(ctx, "SELECT COUNT(*) FROM "+t.Table).Scan(&count)
	return count, err
}
