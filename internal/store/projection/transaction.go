package projection

import (
	"context"
	"fmt"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// One transaction takes frames up to these sizes.
const (
	commitEvents = 20_000
	commitBytes  = 16 << 20
)

// batch is one transaction's frames. It is full if more may be waiting.
type batch struct {
	frames []*eventlog.Frame
	events int
	full   bool
}

// readBatch returns the first frames after one position and up to another.
func (r *Runner) readBatch(ctx context.Context, after, until eventlog.Position) (b batch, err error) {
	size := 0
	for after < until && !b.full {
		f, err := r.log.After(ctx, after)
		if err != nil {
			return batch{}, err
		}
		b.frames = append(b.frames, f)
		after = f.End()
		b.events += f.Len()
		size += f.Size()
		b.full = b.events >= commitEvents || size >= commitBytes
	}
	return b, nil
}

// transaction is what one transaction will have done once it is committed.
type transaction struct {
	next   checkpoints
	commit Commit
}

func (t *transaction) apply(ctx context.Context, tx sqldb.Tx, spec Spec, frames []*eventlog.Frame) error {
	stale, err := spec.Projection.Apply(ctx, tx, frames)
	t.commit.Applied = append(t.commit.Applied, spec.Name)
	t.commit.Invalidations.merge(stale)
	return err
}

// stepShared commits one transaction for the projections that are at the shared checkpoint. If one of them fails, it
// goes on without that one.
func (r *Runner) stepShared(ctx context.Context, observer Observer) (batch, error) {
	if err := r.resolveDoubt(ctx, observer); err != nil {
		return batch{}, err
	}
	from := r.position()
	b, err := r.readBatch(ctx, from, r.log.Head())
	if err != nil {
		return batch{}, err
	}
	next := r.stored.clone()
	next.shared.Epoch = r.log.Epoch()
	next.shared.Position = from
	if len(b.frames) > 0 {
		last := b.frames[len(b.frames)-1]
		next.shared.Position = last.End()
		next.shared.Key = last.LastKey()
	}
	for {
		var failed *Spec
		t := &transaction{next: next, commit: Commit{Shared: true}}
		err := r.transact(ctx, observer, t, func(tx sqldb.Tx) error {
			for _, spec := range r.specs {
				if next.named[spec.Name].detached {
					continue
				}
				if err := t.apply(ctx, tx, spec, b.frames); err != nil {
					failed = &spec
					return err
				}
			}
			t.commit.Checkpoint = next.shared
			return observer.Committing(ctx, tx, &t.commit)
		})
		if err == nil {
			return b, nil
		}
		if failed == nil || failed.Required || ctx.Err() != nil {
			return batch{}, fmt.Errorf("storing the log: %w", err)
		}
		r.noteFailure(failed.Name, err)
		next.detach(failed.Name, from)
	}
}

// transact commits work together with the checkpoints that it leads to, and then tells the observer.
func (r *Runner) transact(ctx context.Context, observer Observer, t *transaction, work func(sqldb.Tx) error) error {
	t.next.commits = r.stored.commits + 1
	t.commit.Partition = r.db.Partition()
	err := r.db.Transact(ctx, func(tx sqldb.Tx) error {
		if err := t.next.advance(ctx, tx, r.stored); err != nil {
			return err
		}
		if err := work(tx); err != nil {
			return err
		}
		if err := t.next.saveNamed(ctx, tx, r.stored); err != nil {
			return err
		}
		if r.savesInvalidations {
			_, err := tx.ExecContext(ctx, `UPDATE log_checkpoint SET invalidations = $1`, t.commit.Invalidations.Encode())
			if err != nil {
				return err
			}
		}
		r.inDoubt = t
		return nil
	})
	if err == nil {
		r.finish(ctx, observer, t)
	}
	return err
}

func (r *Runner) finish(ctx context.Context, observer Observer, t *transaction) {
	r.inDoubt = nil
	r.stored = t.next
	t.commit.Checkpoint = r.stored.shared
	t.commit.Progress = r.Progress()
	observer.Committed(ctx, &t.commit)
}

// resolveDoubt finds out whether a commit that reported failure took effect.
func (r *Runner) resolveDoubt(ctx context.Context, observer Observer) error {
	if r.inDoubt == nil {
		return nil
	}
	found, err := r.loadLatest(ctx)
	if err != nil {
		return err
	}
	if found.equal(r.inDoubt.next) && !found.equal(r.stored) {
		r.finish(ctx, observer, r.inDoubt)
	}
	r.inDoubt = nil
	return nil
}

// loadLatest reads the checkpoints once any transaction that is under way has ended.
func (r *Runner) loadLatest(ctx context.Context) (found checkpoints, err error) {
	err = r.db.Maintain(ctx, func(tx sqldb.Tx) (err error) {
		found, err = loadCheckpoints(ctx, tx, tx.Partition())
		return err
	})
	if err != nil {
		return found, fmt.Errorf("reading the database's checkpoint: %w", err)
	}
	return found, nil
}
