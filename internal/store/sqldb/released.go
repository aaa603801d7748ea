package sqldb

import (
	"context"
	"fmt"
	"slices"
)

// The first release committed across its databases in two phases. A transaction had a random name, which it wrote to
// installation.last_commit in every database. It prepared its branches in the others, and the first database's commit
// was the decision. This file is all that still knows of that.

// endPreparedTransactions ends the branches that a crash of that release left, as was decided, and checks that no
// database has lost a transaction. It must come before the migrations, which would wait for a branch's locks.
func (db *DB) endPreparedTransactions(ctx context.Context) error {
	if db.last == 0 {
		return nil
	}
	// The column is gone from the first database once all have been checked.
	const lastCommit = `SELECT value FROM installation i, jsonb_each_text(to_jsonb(i)) WHERE key = 'last_commit'`
	last, err := Column[string](ctx, db.Reader, lastCommit)
	if err != nil || len(last) == 0 {
		return err
	}
	for _, other := range db.all[1:db.databases()] {
		if err := other.endBranches(ctx, last[0]); err != nil {
			return fmt.Errorf("database %d: %w", other.partition+1, err)
		}
		own, err := Column[string](ctx, other.Reader, lastCommit)
		if err != nil {
			return fmt.Errorf("database %d: %w", other.partition+1, err)
		}
		if !slices.Equal(own, last) {
			return fmt.Errorf("database %d: it is not at the same transaction as the first, so one of them was restored or "+
				"has lost writes. Restore all to one moment; or, to go on without what is lost, run this in it: "+
				"UPDATE installation SET last_commit = '%s'", other.partition+1, last[0])
		}
	}
	return nil
}

func (db *DB) endBranches(ctx context.Context, committed string) error {
	prefix := fmt.Sprintf("millrace-%s-%d-", db.installation, db.number)
	ids, err := Column[string](ctx, db.Reader, `SELECT gid FROM pg_prepared_xacts WHERE starts_with(gid, $1)`, prefix)
	if err != nil {
		return err
	}
	for _, id := range ids {
		statement := "ROLLBACK PREPARED '" + id + "'" // it needs no escaping
		if id == prefix+committed {
			statement = "COMMIT PREPARED '" + id + "'"
		}
		if _, err := db.Writer.ExecContext(ctx, statement); err != nil {
			return fmt.Errorf("the last release left a prepared transaction. Run `%s` in it as a superuser: %w", statement, err)
		}
	}
	return nil
}

// partitioned names the upgrade after which each database has a checkpoint of its own.
const partitioned = "a checkpoint in each database"

// Divide makes partitions of databases that the first release wrote, and does nothing to others. Each gets the first's
// checkpoint, and its copy of what every partition keeps.
func (db *DB) Divide(ctx context.Context, placements []Placement) error {
	if db.sqlite {
		return nil
	}
	return db.Once(ctx, partitioned, func() error {
		stored, err := db.Checkpoint(ctx)
		if err != nil {
			return err
		}
		if err := db.StartAt(ctx, stored); err != nil {
			return err
		}
		return db.CompleteCopies(ctx, placements)
	})
}
