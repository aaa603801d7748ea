package move

import (
	"context"
	"errors"
	"fmt"
	"math/bits"

	"github.com/millrace/millrace/internal/store/sqldb"
)

// Spread gives the new databases at the end of a list their share of an installation's shards.
// It copies rows and documents, then stores the new shard map, and only then deletes them from where they were.
func Spread(ctx context.Context, urls []string, schema Schema, w Watcher) (err error) {
	target, err := sqldb.OpenForSpread(ctx, urls, schema.Placements)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, target.Close()) }()
	var tables []*table
	for _, p := range schema.allPlacements() {
		t, err := describe(ctx, target.DB, p, true)
		if err != nil {
			return err
		}
		tables = append(tables, t)
	}
	if target.Planned().AllDatabases() != target.AllDatabases() {
		if err := copyToNew(ctx, target, schema, tables, w); err != nil {
			return err
		}
		if err := target.Adopt(ctx); err != nil {
			return err
		}
	}
	for _, t := range tables {
		if err := t.deleteMoved(ctx, target, w); err != nil {
			return fmt.Errorf("clearing up the table %s: %w", t.Table, err)
		}
	}
	for _, d := range schema.Indexes {
		if err := deleteMovedDocuments(ctx, d, target, w); err != nil {
			return fmt.Errorf("clearing up the index of %s: %w", d.Name, err)
		}
	}
	return target.Finish(ctx)
}

func copyToNew(ctx context.Context, target *sqldb.Target, schema Schema, tables []*table, w Watcher) error {
	// What all partitions keep is taken from the first, which may have finished an erasure that another has not.
	if err := target.CompleteCopies(ctx, schema.Placements); err != nil {
		return err
	}
	for _, t := range tables {
		if err := t.copyToNew(ctx, target, w); err != nil {
			return err
		}
	}
	planned := target.Planned()
	old := target.All()[:bits.OnesCount64(uint64(target.AllDatabases()))]
	for _, d := range schema.Indexes {
		if err := divideIndex(ctx, d, old, target.All()[len(old):], planned, w); err != nil {
			return err
		}
	}
	return nil
}

func (t *table) countAll(ctx context.Context, target *sqldb.Target) (total int64, err error) {
	for number := range target.AllDatabases().Numbers() {
		count, err := t.count(ctx, target.All()[number])
		total += count
		if err != nil {
			return 0, fmt.Errorf("reading the table %s: %w", t.Table, err)
		}
	}
	return total, nil
}

func (t *table) copyToNew(ctx context.Context, target *sqldb.Target, w Watcher) error {
	total, err := t.countAll(ctx, target)
	if err != nil {
		return err
	}
	planned := target.Planned()
	return t.fill(ctx, target, planned.AllDatabases()&^target.AllDatabases(),
		func(each func(*row, sqldb.Databases) error) error {
			for number := range target.AllDatabases().Numbers() {
				err := t.scan(ctx, target.All()[number], t.names(), func(r *row) error {
					// A row that is kept in several databases is taken from the first of them.
					if databases := t.databases(target, r.names); databases&-databases != 1<<number {
						return each(r, 0)
					}
					return each(r, t.databases(planned, r.names))
				})
				if err != nil {
					return err
				}
			}
			return nil
		}, total, w)
}

// deleteMoved deletes rows from the databases that they no longer belong in.
func (t *table) deleteMoved(ctx context.Context, target *sqldb.Target, w Watcher) error {
	total, err := t.countAll(ctx, target)
	if err != nil {
		return err
	}
	w.Begin("clearing "+t.Table, "rows", total)
	// Nothing else writes, so a row keeps its ctid.
	ctids := &table{Placement: t.Placement, columns: []string{"ctid"}, types: []string{"text"}}
	for number, db := range target.All() {
		var moved []string
		drop := func() error {
			_, err := db.Writer.ExecContext(ctx,
				"DELETE FROM "+t.Table+" WHERE ctid = ANY (CAST(CAST($1 AS TEXT[]) AS tid[]))", moved)
			moved = moved[:0]
			return err
		}
		err := ctids.scan(ctx, db, t.names(), func(r *row) error {
			w.Step(1)
			if t.databases(target, r.names)&(1<<number) == 0 {
				moved = append(moved, r.values[0].(string))
			}
			if len(moved) < loadRows {
				return nil
			}
			return drop()
		})
		if err == nil {
			err = drop()
		}
		if err != nil {
			return fmt.Errorf("database %d: %w", number+1, err)
		}
	}
	return nil
}
