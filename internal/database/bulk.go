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
	tx    *sql.Tx
	query string
	// fixed is how many leading arguments are the same for all rows, and width how many each row has.
	fixed, width int
	args         []any
	full         *sql.Stmt
	err          error
}

// NewBulk prepares query, in which "..." stands for a list of rows: "($3,$4),($5,$6)",
// or "$3,$4" if a row has one value. The fixed arguments are $1, $2 and so on.
func NewBulk(tx *sql.Tx, query string, width int, fixed ...any) *Bulk {
	return &Bulk{tx: tx, query: query, fixed: len(fixed), width: width, args: fixed}
}

// Add adds a row, whose values must stay unchanged until Flush. Flush reports any error.
func (b *Bulk) Add(ctx context.Context, row ...any) {
	if b.args = append(b.args, row...); len(b.args) < b.fixed+bulkRows*b.width {
		return
	}
	if b.full == nil && b.err == nil {
		b.full, b.err = b.tx.PrepareContext(ctx, Expand(b.query, b.fixed, bulkRows, b.width)) //nolint:sqlclosecheck // closed with the transaction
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
		_, b.err = b.tx.ExecContext(ctx, Expand(b.query, b.fixed, rows, b.width), b.args...)
	}
	b.args = b.args[:b.fixed]
	return b.err
}

// Expand replaces the "..." in query by placeholders for rows, numbered on from the fixed arguments.
func Expand(query string, fixed, rows, width int) string {
	list, row := make([]string, rows), make([]string, width)
	for i := range list {
		for j := range row {
			row[j] = "$" + strconv.Itoa(fixed+i*width+j+1)
		}
		if list[i] = strings.Join(row, ","); width > 1 {
			list[i] = "(" + list[i] + ")"
		}
	}
	return strings.Replace(query, "...", strings.Join(list, ","), 1)
}
