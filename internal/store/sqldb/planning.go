package sqldb

import "context"

// PostgreSQL keeps a prepared statement's plan until the table is next analysed, and a plan that was made for an empty
// table scans it. So sessions prefer indexes. JIT is off, as it would take the penalty of a scan that cannot be avoided
// for real work.
const planning = `SET enable_seqscan = off; SET jit = off`

// JoinByLookups has the rest of a transaction join as SQLite does, by looking each row up in an index, and plan for the
// tables as they are now. Without it, an import that joins its rows to a new table takes quadratic time.
func (tx Tx) JoinByLookups(ctx context.Context) error {
	if tx.sqlite {
		return nil
	}
	_, err := tx.ExecContext(ctx,
		`SET LOCAL enable_hashjoin = off; SET LOCAL enable_mergejoin = off; SET LOCAL plan_cache_mode = force_custom_plan`)
	return err
}
