package sqldb

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
)

// CompleteCopies gives every partition the rows that all are to keep and that only some have. No node may be running.
func (db *DB) CompleteCopies(ctx context.Context, placements []Placement) error {
	others := db.all[1:db.databases()]
	for _, p := range placements {
		if len(p.By) > 0 && p.Everywhere == "" {
			continue
		}
		for _, other := range others {
			if err := copyMissing(ctx, other, db.all[0], p); err != nil {
				return err
			}
		}
		for _, other := range others {
			if err := copyMissing(ctx, db.all[0], other, p); err != nil {
				return err
			}
		}
	}
	return nil
}

func copyMissing(ctx context.Context, from, to *DB, p Placement) error {
	err := to.Transact(ctx, func(tx Tx) error {
		var insert *Bulk
		err := EachRow(ctx, from.Reader, func(rows *sql.Rows) error {
			columns, err := rows.Columns()
			if err != nil {
				return err
			}
			if insert == nil {
				insert = tx.Bulk(`INSERT INTO `+p.Table+` VALUES ... ON CONFLICT DO NOTHING`, len(columns))
			}
			values := make([]any, len(columns))
			into := make([]any, len(columns))
			for i := range values {
				into[i] = &values[i]
			}
			err = rows.Scan(into...)
			insert.Add(ctx, values...)
			return err
		}, `SELECT * FROM `+p.Table+` WHERE `+cmp.Or(p.Everywhere, "TRUE"))
		if err != nil || insert == nil {
			return err
		}
		return insert.Flush(ctx)
	})
	if err != nil {
		return fmt.Errorf("copying %s from database %d to %d: %w", p.Table, from.partition+1, to.partition+1, err)
	}
	return nil
}
