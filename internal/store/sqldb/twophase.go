package sqldb

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/millrace/millrace/internal/base/retry"
)

// A transaction begins in the first database, and gains a branch in each of the others once it needs one. It then ends
// in two-phase commit: the branches are prepared, the first database commits, and the branches follow.
//
// Such a transaction has a random name, which it writes to installation.last_commit in every database. The first
// database's commit is thus the decision. After a crash, a prepared branch is committed if the first database has its
// name, and rolled back if not. The lock on that row lets one such transaction run at a time, and each resolves the
// branches that the last has left before it writes its own name.

const (
	// branchTimeout is how long a new branch waits for the last one to end.
	branchTimeout = 3 * time.Second
	branchPause   = 10 * time.Millisecond
)

// span is a transaction's part in the databases after the first.
type span struct {
	db    *DB
	first *sql.Tx
	// open is begin with the transaction's own context, which its statements may lack.
	open func() error
	// name is empty until the branches are begun. They are by number, so the first is nil.
	name     string
	branches []*sql.Tx
	err      error
}

// newSpan returns nil if there is only one database.
func (db *DB) newSpan(ctx context.Context, first *sql.Tx) *span {
	if db.last == 0 {
		return nil
	}
	s := &span{db: db, first: first}
	s.open = func() error { return s.begin(ctx) }
	return s
}

func (db *DB) eachOther(work func(number int, other *DB) error) error {
	return inParallel(db.AllDatabases()&^1, func(number int) error {
		if err := work(number, db.numbered(number)); err != nil {
			return fmt.Errorf("database %d: %w", number+1, err)
		}
		return nil
	})
}

func (s *span) begin(ctx context.Context) error {
	s.name = rand.Text()
	s.branches = make([]*sql.Tx, 1+len(s.db.others))
	var last string
	if err := s.first.QueryRowContext(ctx, `SELECT last_commit FROM installation FOR UPDATE`).Scan(&last); err != nil {
		return err
	}
	return s.db.eachOther(func(number int, other *DB) (err error) {
		for deadline := time.Now().Add(branchTimeout); ; {
			s.branches[number], err = other.beginBranch(ctx, last, s.name)
			if err != nil || s.branches[number] != nil {
				return err
			}
			if err := other.resolveBranches(ctx, s.first, last); err != nil {
				return err
			}
			if time.Now().After(deadline) {
				return cmp.Or(other.checkInSync(ctx, last), errors.New("an earlier transaction does not end"))
			}
			_ = retry.Pause(ctx, branchPause) // the next statement fails if ctx has ended
		}
	})
}

// beginBranch returns nil if the last transaction is not yet committed here, or another one is in the way.
func (db *DB) beginBranch(ctx context.Context, last, name string) (*sql.Tx, error) {
	tx, err := db.Writer.BeginTx(ctx, nil)
	if err != nil {
		return nil, err
	}
	named, err := Column[int](ctx, tx, `UPDATE installation SET last_commit = $1
		WHERE id IN (SELECT id FROM installation WHERE last_commit = $2 FOR UPDATE SKIP LOCKED) RETURNING 1`, name, last)
	if err != nil || len(named) == 0 {
		_ = tx.Rollback() // nothing was written
		return nil, err
	}
	return tx, nil
}

// resolveBranches ends every earlier branch in this database as was decided. lock has locked the first database's
// row, and read last from it.
func (db *DB) resolveBranches(ctx context.Context, lock *sql.Tx, last string) error {
	prepared, err := Column[string](ctx, db.Reader, `SELECT gid FROM pg_prepared_xacts WHERE starts_with(gid, $1)`,
		db.branchID(""))
	if err != nil {
		return err
	}
	holders, err := Column[string](ctx, db.Reader, `SELECT CAST(xmax AS TEXT) FROM installation`)
	if err != nil {
		return err
	}
	// If the lock is held after those reads, what they found began before it was taken, and is not the work of a node
	// that has taken over since.
	if _, err := lock.ExecContext(ctx, `SELECT 1`); err != nil {
		return err
	}
	for _, id := range prepared {
		decision := "ROLLBACK"
		if id == db.branchID(last) {
			decision = "COMMIT"
		}
		if _, err := db.endBranch(ctx, decision, id); err != nil {
			return err
		}
	}
	// A branch that was never prepared lasts as long as its session, whose node may have stalled.
	_, err = db.Reader.ExecContext(ctx,
		`SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE CAST(backend_xid AS TEXT) = ANY ($1)`, holders)
	return err
}

// branchID is unique even among databases that share a server. It needs no quoting.
func (db *DB) branchID(name string) string {
	return fmt.Sprintf("millrace-%s-%d-%s", db.installation, db.number, name)
}

// endBranch commits or rolls back a prepared branch, unless that has been done. It reports whether someone else is
// doing so now.
func (db *DB) endBranch(ctx context.Context, decision, id string) (busy bool, err error) {
	_, err = db.Writer.ExecContext(ctx, decision+" PREPARED '"+id+"'")
	const undefined, inUse = "42704", "55000"
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && (refusal.Code == undefined || refusal.Code == inUse) {
		return refusal.Code == inUse, nil
	}
	return false, err
}

// commitBranch returns once the branch of a transaction that the first database has committed can be read.
func (db *DB) commitBranch(ctx context.Context, name string) error {
	for {
		if busy, err := db.endBranch(ctx, "COMMIT", db.branchID(name)); !busy {
			return err
		}
		_ = retry.Pause(ctx, branchPause) // the next statement fails if ctx has ended
	}
}

// commit commits first, and the branches if there are any. After an error, either all are committed in the end or
// none is.
func (s *span) commit(ctx context.Context, first *sql.Tx) error {
	if s == nil || s.name == "" {
		return first.Commit()
	}
	if s.err != nil {
		return s.err
	}
	err := inParallel(s.db.AllDatabases(), func(number int) (err error) {
		if number == 0 {
			_, err = first.ExecContext(ctx, `UPDATE installation SET last_commit = $1`, s.name)
			return err
		}
		// After a failed statement PREPARE would roll back in silence, but SELECT fails. BEGIN leaves the pool a
		// transaction to end.
		_, err = s.branches[number].ExecContext(ctx,
			"SELECT 1; PREPARE TRANSACTION '"+s.db.numbered(number).branchID(s.name)+"'; BEGIN")
		return err
	})
	s.close()
	// A node that is asked to stop still leaves nothing prepared.
	ending, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*connectTimeout)
	defer cancel()
	if err != nil {
		_ = s.db.eachOther(func(_ int, other *DB) error { // failing that, the next transaction does it
			_, err := other.endBranch(ending, "ROLLBACK", other.branchID(s.name))
			return err
		})
		return err
	}
	if err := first.Commit(); err != nil {
		return err // only the first database knows whether it happened
	}
	return s.db.eachOther(func(_ int, other *DB) error { return other.commitBranch(ending, s.name) })
}

// close rolls back the branches that are not prepared.
func (s *span) close() {
	if s == nil {
		return
	}
	for _, branch := range s.branches {
		if branch != nil {
			_ = branch.Rollback() // it fails only if the branch has ended
		}
	}
}

// AwaitCommits returns once every database shows all that the first had committed when it was called.
// So call it between reading the first and acting on what the others lack. It waits for no lock.
func (db *DB) AwaitCommits(ctx context.Context) error {
	if db.last == 0 {
		return nil
	}
	var last string
	if err := db.Reader.QueryRowContext(ctx, `SELECT last_commit FROM installation`).Scan(&last); err != nil {
		return err
	}
	return db.eachOther(func(_ int, other *DB) error {
		found, err := Column[int](ctx, other.Reader, `SELECT 1 FROM pg_prepared_xacts WHERE gid = $1`, other.branchID(last))
		if err != nil || len(found) == 0 {
			return err
		}
		return other.commitBranch(ctx, last)
	})
}

// recoverCommits resolves the branches that a crash left, and checks that no database has lost a transaction. If one
// is under way, that has done both.
func (db *DB) recoverCommits(ctx context.Context) error {
	if db.last == 0 {
		return nil
	}
	lock, err := db.Writer.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer lock.Rollback() //nolint:errcheck // nothing was written
	last, err := Column[string](ctx, lock, `SELECT last_commit FROM installation FOR UPDATE SKIP LOCKED`)
	if err != nil {
		return err
	}
	if len(last) == 0 {
		return db.AwaitCommits(ctx)
	}
	err = db.eachOther(func(_ int, other *DB) error { return other.resolveBranches(ctx, lock, last[0]) })
	if err := errors.Join(err, db.AwaitCommits(ctx)); err != nil {
		return err
	}
	return db.eachOther(func(_ int, other *DB) error { return other.checkInSync(ctx, last[0]) })
}

func (db *DB) checkInSync(ctx context.Context, last string) error {
	own, err := Column[string](ctx, db.Reader, `SELECT last_commit FROM installation`)
	if err != nil || slices.Contains(own, last) {
		return err
	}
	return fmt.Errorf("it is not at the same transaction as the first, so one of them was restored or has lost writes. "+
		"Restore all to one moment; or, to go on without what is lost, run this in it: "+
		"UPDATE installation SET last_commit = '%s'", last)
}

// beginBranches begins the branches, if they are needed. The first database must have no query under way.
func (tx Tx) beginBranches(databases Databases) error {
	if databases <= 1 {
		return nil
	}
	if tx.span.name == "" {
		tx.span.err = tx.span.open()
	}
	return tx.span.err
}

func (tx Tx) on(number int) Tables { return tx.numbered(number) }

// numbered returns a branch that has been reached.
func (tx Tx) numbered(number int) Tx {
	if number > 0 {
		tx.Tx = tx.span.branches[number]
	}
	return tx
}

// For returns the transaction in the database that holds a name, for plain statements.
func (tx Tx) For(name string) (Tx, error) {
	if err := tx.beginBranches(tx.DatabaseOf(name)); err != nil {
		return Tx{}, err
	}
	return tx.numbered(tx.numberOf(name)), nil
}

// ExecIn runs a statement in each of some databases.
func (tx Tx) ExecIn(ctx context.Context, databases Databases, query string, args ...any) error {
	if err := tx.beginBranches(databases); err != nil {
		return err
	}
	return inParallel(databases, func(number int) error {
		_, err := tx.numbered(number).ExecContext(ctx, query, args...)
		return err
	})
}
