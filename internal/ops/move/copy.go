package move

import (
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/internal/store/sqldb"
)

// One COPY takes rows up to these sizes.
const loadRows, loadBytes = 10_000, 4 << 20

// tableWriter writes the rows of a table that go to one database.
type tableWriter struct {
	resumer
	*table
	db   *sqldb.DB
	rows [][]any
	size int
	// loading is the one COPY that is under way while the next rows are read.
	loading errgroup.Group
}

func (tw *tableWriter) read(ctx context.Context) (sum Sum, err error) {
	// The lock waits for the last COPY of a run that was killed.
	if _, err := tw.db.Writer.ExecContext(ctx, "BEGIN; LOCK TABLE "+tw.Table+" IN SHARE MODE; COMMIT"); err != nil {
		return sum, err
	}
	err = tw.scan(ctx, tw.db, nil, func(r *row) error {
		sum.add(r.encoded)
		return nil
	})
	return sum, err
}

func (tw *tableWriter) put(ctx context.Context, r *row) error {
	write := tw.take(r.encoded)
	if tw.diverged(false) {
		return errDiffers
	}
	if !write {
		return nil
	}
	tw.rows = append(tw.rows, r.values)
	tw.size += len(r.encoded)
	if len(tw.rows) < loadRows && tw.size < loadBytes {
		return nil
	}
	return tw.flush(ctx)
}

func (tw *tableWriter) flush(ctx context.Context) error {
	rows := tw.rows
	if err := tw.loading.Wait(); err != nil || len(rows) == 0 {
		return err
	}
	tw.rows = nil
	tw.size = 0
	tw.loading.Go(func() error { return tw.db.Load(ctx, tw.Table, tw.columns, rows) })
	return nil
}

func (tw *tableWriter) finish(ctx context.Context) error {
	if tw.diverged(true) {
		return errDiffers
	}
	if tw.wanted == tw.held {
		return nil
	}
	if err := tw.flush(ctx); err != nil {
		return err
	}
	if err := tw.loading.Wait(); err != nil {
		return err
	}
	got, err := tw.read(ctx)
	if err == nil {
		err = tw.verify(got)
	}
	if err == nil {
		_, err = tw.db.Writer.ExecContext(ctx, "ANALYZE "+tw.Table)
	}
	return err
}

// source passes on each of a table's rows once, with the databases to write it to.
type source func(each func(*row, sqldb.Databases) error) error

// fill makes the table in some of the target's databases hold what a source has for them, and nothing else.
func (t *table) fill(
	ctx context.Context, to *sqldb.Target, databases sqldb.Databases, from source, total int64, w Watcher,
) error {
	w.Begin("table "+t.Table, "rows", total)
	sum, err := t.copyRows(ctx, to, databases, from, w)
	if errors.Is(err, errDiffers) {
		for number := range databases.Numbers() {
			if _, err := to.All()[number].Writer.ExecContext(ctx, "TRUNCATE "+t.Table); err != nil {
				return fmt.Errorf("emptying the table %s: %w", t.Table, err)
			}
		}
		w.Begin("table "+t.Table, "rows", total)
		sum, err = t.copyRows(ctx, to, databases, from, w)
	}
	if err != nil {
		return fmt.Errorf("moving the table %s: %w", t.Table, err)
	}
	w.Verified(sum)
	return nil
}

func (t *table) copyRows(
	ctx context.Context, to *sqldb.Target, databases sqldb.Databases, from source, w Watcher,
) (sum Sum, err error) {
	writers := make([]*tableWriter, len(to.All()))
	for number := range databases.Numbers() {
		writers[number] = &tableWriter{table: t, db: to.All()[number]}
	}
	eachWriter := func(work func(*tableWriter) error) error {
		var all errgroup.Group
		for number := range databases.Numbers() {
			all.Go(func() error {
				if err := work(writers[number]); err != nil {
					return fmt.Errorf("database %d: %w", number+1, err)
				}
				return nil
			})
		}
		return all.Wait()
	}
	//nolint:errcheck // a COPY is still under way only after another error
	defer eachWriter(func(tw *tableWriter) error { return tw.loading.Wait() })
	err = eachWriter(func(tw *tableWriter) (err error) {
		tw.held, err = tw.read(ctx)
		return err
	})
	if err != nil {
		return sum, err
	}
	err = from(func(r *row, wanted sqldb.Databases) error {
		w.Step(1)
		if wanted&databases != 0 {
			sum.add(r.encoded)
		}
		for number := range (wanted & databases).Numbers() {
			if err := writers[number].put(ctx, r); err != nil {
				return fmt.Errorf("database %d: %w", number+1, err)
			}
		}
		return nil
	})
	if err != nil {
		return sum, err
	}
	return sum, eachWriter(func(tw *tableWriter) error { return tw.finish(ctx) })
}
