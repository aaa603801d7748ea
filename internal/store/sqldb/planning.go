package sqldb

import "fmt"

// PostgreSQL keeps a prepared statement's plan until the table is next analysed, and a plan that was made for an empty
// table scans it. So sessions prefer indexes. JIT is off, as it would take the penalty of a scan that cannot be avoided
// for real work.
const planning = `SET enable_seqscan = off; SET jit = off`

// LookupJoin returns a join to a table, under an alias, that looks up each row of the tables before it in an index,
// whatever the planner takes the table's size to be. It ends the query, as the condition is all that may follow.
func LookupJoin(from Tables, table, alias, condition string) string {
	if from.isSQLite() {
		return ` CROSS JOIN ` + table + ` ` + alias + ` WHERE ` + condition
	}
	// OFFSET keeps the subquery from being merged into an ordinary join.
	return ` CROSS JOIN LATERAL (SELECT * FROM ` + table + ` ` + alias + ` WHERE ` + condition + ` OFFSET 0) ` + alias
}

// FirstAsLines returns an expression for a column of up to so many rows, with a line feed between each two. It is null
// if there are none. rows is all that follows FROM.
func FirstAsLines(from Tables, column, rows string, limit int) string {
	joined := "SELECT string_agg(" + column + ", '\n') FROM "
	first := fmt.Sprintf(`(%s (SELECT %s FROM %s LIMIT %d) AS found)`, joined, column, rows, limit)
	if !from.isSQLite() {
		return first
	}
	// SQLite allocates a copy of each row of a subquery, which costs more than passing over the rows twice.
	return fmt.Sprintf(`CASE WHEN (SELECT 1 FROM %s LIMIT 1 OFFSET %d) IS NULL THEN (%s %s) ELSE %s END`,
		rows, limit, joined, rows, first)
}
