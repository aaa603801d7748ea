package sqldb

import (
	"context"
	"database/sql"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/internal/base/panics"
)

// inParallel runs work for some databases at the same time, and waits for them all.
func inParallel(databases Databases, work func(number int) error) error {
	if databases&(databases-1) == 0 {
		for number := range databases.Numbers() {
			return work(number)
		}
	}
	var group errgroup.Group
	for number := range databases.Numbers() {
		group.Go(func() error {
			return panics.Catch(func() error { return work(number) })
		})
	}
	return group.Wait()
}

// scanEach is inParallel for queries that share a scan, which gets one row at a time.
func scanEach(
	databases Databases, scan func(*sql.Rows) error, query func(number int, scan func(*sql.Rows) error) error,
) error {
	if databases == 1 {
		return query(0, scan)
	}
	var mu sync.Mutex
	return inParallel(databases, func(number int) error {
		return query(number, func(rows *sql.Rows) error {
			mu.Lock()
			defer mu.Unlock()
			return scan(rows)
		})
	})
}

// groupByDatabase returns the databases that hold some names, and the names in each.
func groupByDatabase[Name ~string](from Tables, names []Name) (databases Databases, lists map[int][]Name) {
	lists = map[int][]Name{}
	for _, name := range names {
		number := from.numberOf(string(name))
		databases |= 1 << number
		lists[number] = append(lists[number], name)
	}
	return databases, lists
}

// EachByShard is EachIn for a list of the names that place the rows. Each database is asked about its own, so a
// transaction passes over the others.
func EachByShard[Name ~string](
	ctx context.Context, from Tables, scan func(*sql.Rows) error, query string, names []Name, fixed ...any,
) error {
	if from.AllDatabases() == 1 {
		return EachIn(ctx, from, scan, query, names, fixed...)
	}
	databases, lists := groupByDatabase(from, names)
	return scanEach(databases&from.reach(), scan, func(number int, scan func(*sql.Rows) error) error {
		return EachIn(ctx, from.on(number), scan, query, lists[number], fixed...)
	})
}

// EachRowOfAll is EachRow on every database, or on that of a transaction. An order or a limit holds only within each.
func EachRowOfAll(ctx context.Context, from Tables, scan func(*sql.Rows) error, query string, args ...any) error {
	return scanEach(from.reach(), scan, func(number int, scan func(*sql.Rows) error) error {
		return EachRow(ctx, from.on(number), scan, query, args...)
	})
}

// ColumnOfAll is Column on every database.
func ColumnOfAll[T any](ctx context.Context, from Tables, query string, args ...any) (values []T, err error) {
	err = EachRowOfAll(ctx, from, AppendTo(&values), query, args...)
	return values, err
}
