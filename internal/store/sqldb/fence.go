package sqldb

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"

	"github.com/millrace/millrace/internal/base/fault"
)

// Fence keeps a node that has lost a job to another, and does not know it yet, from writing for it. The zero value
// stops nothing.
type Fence struct {
	db          *DB
	job, holder string
	lost        context.CancelFunc
}

// ErrFenced is the refusal of a transaction whose job another node has claimed since.
var ErrFenced = fault.New(fault.Unavailable, "cluster_unavailable",
	"That work has just moved to another node. Try again shortly.")

type fenceKey struct{}

// Claim waits for the transactions of a job's last holder, and stops any more. The context that it returns
// carries the fence, and ends with ctx or when a transaction finds that another has claimed the job in turn.
func (db *DB) Claim(ctx context.Context, job string) (context.Context, Fence, error) {
	f := Fence{db: db, job: job, holder: rand.Text()}
	_, err := db.Writer.ExecContext(ctx,
		`INSERT INTO fences (duty, holder) VALUES ($1, $2) ON CONFLICT (duty) DO UPDATE SET holder = $2`, job, f.holder)
	if err != nil {
		return nil, f, fmt.Errorf("claiming %s: %w", job, err)
	}
	ctx, f.lost = context.WithCancel(ctx)
	return f.On(ctx), f, nil
}

// On returns a context under which Transact checks the fence, in the database where it was claimed.
func (f Fence) On(ctx context.Context) context.Context { return context.WithValue(ctx, fenceKey{}, f) }

// After returns the error of a change. If that leaves open whether the change was stored, it ends Claim's context, so
// that the job starts again from what is stored.
func (f Fence) After(err error) error {
	if IsUnavailable(err) {
		f.lost()
	}
	return err
}

// checkFence shares the lock on the fence's row until the transaction ends, so no Claim can come in between.
func (db *DB) checkFence(ctx context.Context, tx *sql.Tx) error {
	f, _ := ctx.Value(fenceKey{}).(Fence)
	if f.db != db {
		return nil
	}
	err := tx.QueryRowContext(ctx, `SELECT 1 FROM fences WHERE duty = $1 AND holder = $2 FOR SHARE`, f.job, f.holder).
		Scan(new(int))
	if errors.Is(err, sql.ErrNoRows) {
		f.lost()
		return ErrFenced
	}
	return err
}
