package sqldb

import (
	"context"
	"database/sql"
	"strconv"
	"strings"
)

// bulkRows rows share a statement on SQLite. More gain nothing, as it is slow to compile long ones.
const bulkRows = 64

// Bulk runs one statement over many rows, several at a time. Its statements end with its transaction.
type Bulk struct {
	tx    Tx
	query string
	// fixed is how many leading arguments are the same for all rows, and width how many each row has.
	fixed, width int
	// rows is how many share a statement.
	rows int
	// asArrays is set on PostgreSQL, where bytes counts those of the rows that are waiting.
	asArrays bool
	bytes    int

	args    []any
	full    *sql.Stmt
	changed int64
	err     error
}

// Bulk prepares query, in which "..." stands for a list of rows: "($3,$4),($5,$6)",
// or "$3,$4" for an IN list. The fixed arguments are $1, $2 and so on, in that order and before it.
func (tx Tx) Bulk(query string, width int, fixed ...any) *Bulk {
	if rest, inserts := strings.CutPrefix(query, "INSERT INTO "); inserts && tx.sqlite {
		// SQLite would copy each page that it changes, so as to undo the one statement. A failure undoes the transaction.
		query = "INSERT OR FAIL INTO " + rest
	}
	return &Bulk{tx: tx, query: query, fixed: len(fixed), width: width, rows: bulkRows, asArrays: !tx.sqlite, args: fixed}
}

// Each is Bulk for a statement that takes one row, as $1, $2 and so on.
func (tx Tx) Each(query string, width int) *Bulk {
	return &Bulk{tx: tx, query: query, width: width, rows: 1}
}

// Add adds a row, whose values must stay unchanged until Flush. Flush reports any error.
func (b *Bulk) Add(ctx context.Context, row ...any) {
	b.args = append(b.args, row...)
	if b.asArrays {
		b.bytes += bytesIn(row)
		if b.bytes >= arrayBytes || len(b.args) >= b.fixed+arrayRows*b.width {
			b.runRest(ctx)
		}
		return
	}
	if len(b.args) < b.fixed+b.rows*b.width {
		return
	}
	if b.full == nil && b.err == nil {
		b.full, b.err = b.tx.PrepareContext(ctx, b.statement(b.rows))
	}
	if b.err == nil {
		// A context that can end would cost a goroutine a statement; the transaction has it already.
		b.count(b.full.ExecContext(context.WithoutCancel(ctx), b.args...))
	}
	b.args = b.args[:b.fixed]
}

// AddTo is Add for a row of a sharded table, which belongs in some databases. It passes over one that is for others.
func (b *Bulk) AddTo(ctx context.Context, databases Databases, row ...any) {
	if b.tx.IsAmong(databases) {
		b.Add(ctx, row...)
	}
}

// Flush runs the statement on the rows that are left.
func (b *Bulk) Flush(ctx context.Context) error {
	b.runRest(ctx)
	return b.err
}

func (b *Bulk) runRest(ctx context.Context) {
	rows := (len(b.args) - b.fixed) / b.width
	args := b.args
	b.args = b.args[:b.fixed]
	b.bytes = 0
	if rows == 0 || b.err != nil {
		return
	}
	var text string
	if b.asArrays {
		text, args, b.err = arrayStatement(b.query, args, b.fixed, b.width)
	} else {
		text = b.statement(rows)
	}
	if b.err == nil {
		b.count(b.tx.ExecContext(context.WithoutCancel(ctx), text, args...))
	}
}

// Changed returns how many rows have been written so far.
func (b *Bulk) Changed() int64 { return b.changed }

func (b *Bulk) count(result sql.Result, err error) {
	var rows int64
	if err == nil {
		rows, err = result.RowsAffected()
	}
	b.changed += rows
	b.err = err
}

// Flush flushes statements in order, up to the first that fails.
func Flush(ctx context.Context, bulks ...*Bulk) error {
	for _, b := range bulks {
		if err := b.Flush(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (b *Bulk) statement(rows int) string { return statement(b.tx, b.query, b.fixed, rows, b.width) }

func statement(on Tables, query string, fixed, rows, width int) string {
	if on.isSQLite() {
		// SQLite finds a numbered placeholder by a scan of them all, which would cost as much as the insert.
		return expand(query, rows, width, func(int) string { return "?" })
	}
	return expand(query, rows, width, numberedFrom(fixed))
}

// In replaces the "..." in query by count placeholders, numbered on from the fixed arguments.
func In(query string, fixed, count int) string { return expand(query, count, 1, numberedFrom(fixed)) }

func numberedFrom(fixed int) func(int) string {
	return func(i int) string { return "$" + strconv.Itoa(fixed+i+1) }
}

func expand(query string, rows, width int, placeholder func(int) string) string {
	list := make([]string, rows)
	row := make([]string, width)
	inRows := width > 1 || strings.Contains(query, "VALUES ...")
	for i := range list {
		for j := range row {
			row[j] = placeholder(i*width + j)
		}
		list[i] = strings.Join(row, ",")
		if inRows {
			list[i] = "(" + list[i] + ")"
		}
	}
	return strings.Replace(query, "...", strings.Join(list, ","), 1)
}

// Bit returns a truth value as it is stored.
func Bit(set bool) int64 {
	if set {
		return 1
	}
	return 0
}
