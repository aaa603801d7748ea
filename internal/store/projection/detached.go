package projection

import (
	"context"
	"errors"
	"time"

	"github.com/millrace/millrace/internal/base/retry"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// A projection that is detached, or is being filled, gets transactions of its own between the shared ones.

// retryState counts one projection's failures in a row.
type retryState struct {
	failures int
	due      time.Time
}

func (r *Runner) noteFailure(name string, err error) {
	backoff := retry.Backoff{First: 50 * time.Millisecond, Longest: 5 * time.Second}
	failures := r.retries[name].failures + 1
	r.retries[name] = retryState{failures, time.Now().Add(backoff.After(failures))}
	r.logger.Error("a projection cannot be written; trying again while the others go on", "projection", name, "error", err)
}

func (r *Runner) hasWorkApart(spec Spec) bool {
	c := r.stored.named[spec.Name]
	_, fills := spec.Projection.(Filler)
	return c.detached || fills && c.fillUntil != 0
}

// nextApart returns when a projection is next due a transaction of its own.
func (r *Runner) nextApart() (at time.Time, found bool) {
	for _, spec := range r.specs {
		if due := r.retries[spec.Name].due; r.hasWorkApart(spec) && (!found || due.Before(at)) {
			at, found = due, true
		}
	}
	return at, found
}

// stepApart gives one transaction to each projection that is due one, and reports whether any is due another at once.
func (r *Runner) stepApart(ctx context.Context, observer Observer) (more bool, err error) {
	for _, spec := range r.specs {
		if err := r.resolveDoubt(ctx, observer); err != nil {
			return false, err
		}
		if !r.hasWorkApart(spec) || time.Now().Before(r.retries[spec.Name].due) {
			continue
		}
		// A fill reads the tables as they stand, so it waits until Apply has got as far.
		if r.stored.named[spec.Name].detached {
			err = r.stepDetached(ctx, observer, spec)
		} else {
			err = r.stepFill(ctx, observer, spec)
		}
		switch {
		case err == nil:
			delete(r.retries, spec.Name)
			more = more || r.hasWorkApart(spec)
		case errors.Is(err, errFenced) || ctx.Err() != nil:
			return false, err
		default:
			r.noteFailure(spec.Name, err)
		}
	}
	return more, nil
}

func (r *Runner) stepDetached(ctx context.Context, observer Observer, spec Spec) error {
	at := r.stored.named[spec.Name].position
	// Retention keeps what it needs, so the floor is ahead of it only if the log has been replaced.
	at = max(at, r.log.Floor())
	b, err := r.readBatch(ctx, at, r.position())
	if err != nil {
		return err
	}
	if len(b.frames) > 0 {
		at = b.frames[len(b.frames)-1].End()
	}
	t := &transaction{next: r.stored.clone()}
	caughtUp := at >= r.position()
	if caughtUp {
		t.next.rejoin(spec.Name)
	} else {
		t.next.detach(spec.Name, at)
	}
	err = r.transact(ctx, observer, t, func(tx sqldb.Tx) error { return t.apply(ctx, tx, spec, b.frames) })
	if err == nil && caughtUp {
		r.logger.Info("a projection has caught up", "projection", spec.Name)
	}
	return err
}

func (r *Runner) stepFill(ctx context.Context, observer Observer, spec Spec) error {
	c := r.stored.named[spec.Name]
	t := &transaction{next: r.stored.clone()}
	err := r.transact(ctx, observer, t, func(tx sqldb.Tx) (err error) {
		c.fillCursor, err = spec.Projection.(Filler).Fill(ctx, tx, c.fillUntil, c.fillCursor)
		if c.fillCursor == "" {
			c.fillUntil = 0
		}
		t.next.named[spec.Name] = c
		return err
	})
	if err == nil && c.fillUntil == 0 {
		r.logger.Info("a new projection has been filled", "projection", spec.Name)
	}
	return err
}
