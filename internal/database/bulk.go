package database

import (
	"context"
	"database/sql"
	"strconv"
	"strings"
)

// bulkRows rows share a statement. More gain nothing on SQLite, which is slow to compile long ones.
const bulkRows = 64

// Bulk runs one statement over many rows, several at a time. Its statements end with its transaction.
type Bulk struct {
	tx    Tx
	query string
	// fixed is how many leading arguments are the same for all rows, and width how many each row has.
	fixed, width int
	args         []any
	full         *sql.Stmt
	err          error
}

// Bulk prepares query, in which "..." stands for a list of rows: "($3,$4),($5,$6)",
// or "$3,$4" if a row has one value. The fixed arguments are $1, $2 and so on, in that order and before it.
func (tx Tx) Bulk(query string, width int, fixed ...any) *Bulk {
	return &Bulk{tx: tx, query: query, fixed: len(fixed), width: width, args: fixed}
}

// Add adds a row, whose values must stay unchanged until Flush. Flush reports any error.
func (b *Bulk) Add(ctx context.Context, row ...any) {
	if b.args = append(b.args, row...); len(b.args) < b.fixed+bulkRows*b.width {
		return
	}
	if b.full == nil && b.err == nil {
		b.full, b.err = b.tx.PrepareContext(ctx, b.statement(bulkRows))
	}
	if b.err == nil {
		// A context that can end would cost a goroutine a statement; the transaction has it already.
		_, b.err = b.full.ExecContext(context.WithoutCancel(ctx), b.args...)
	}
	b.args = b.args[:b.fixed]
}

// Flush runs the statement on the rows that are left.
func (b *Bulk) Flush(ctx context.Context) error {
	if rows := (len(b.args) - b.fixed) / b.width; rows > 0 && b.err == nil {
		_, b.err = b.tx.ExecContext(ctx, b.statement(rows), b.args...)
	}
	b.args = b.args[:b.fixed]
	return b.err
}

func (b *Bulk) statement(rows int) string {
	if b.tx.sqlite {
		// SQLite finds a numbered placeholder by a scan of them all, which would cost as much as the insert.
		return expand(b.query, rows, b.width, func(int) string { return "?" })
	}
	return expand(b.query, rows, b.width, numberedFrom(b.fixed))
}

// In replaces the "..." in query by count placeholders, numbered on from the fixed arguments.
func In(query string, fixed, count int) string { return expand(query, count, 1, numberedFrom(fixed)) }

func numberedFrom(fixed int) func(int) string {
	return func(i int) string { return "$" + strconv.Itoa(fixed+i+1) }
}

func expand(query string, rows, width int, placeholder func(int) string) string {
	list, row := make([]string, rows), make([]string, width)
	for i := range list {
		for j := range row {
			row[j] = placeholder(i*width + j)
		}
		if list[i] = strings.Join(row, ","); width > 1 {
			list[i] = "(" + list[i] + ")"
		}
	}
	return strings.Replace(query, "...", strings.Join(list, ","), 1)
}
