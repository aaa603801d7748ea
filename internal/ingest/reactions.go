package ingest

import (
	"context"
	"errors"
	"io"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/codec/tabular"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/reactions"
)

type reactionRow = Row[reactions.Change]

// errNotSaved ends the rows after a failure that InBatches has seen for itself.
var errNotSaved = errors.New("the rows before were not saved")

// IngestReactions reads reactions to the end of r, in constant memory, and returns once they are durable. With history
// each is placed by its created_at, and notifies nobody. Any error is an *Interrupted.
//
// Whether a reaction is a repeat, or is by someone who is blocked or erased, is left to the store, which decides in the
// log's order.
func (in *Intake) IngestReactions(ctx context.Context, r io.Reader, store *reactions.Manager, history bool) (Result, error) {
	rows := func(yield func(reactionRow, error) bool) {
		limiter := store.NewKindLimiter(func() error {
			if !yield(reactionRow{Barrier: true}, nil) {
				return errNotSaved
			}
			return store.Stage.SyncAll(ctx)
		})
		for line, err := range tabular.ReadReactions(r) {
			var row reactionRow
			if err == nil {
				row, err = in.reactionRow(ctx, &line, limiter, history)
			}
			if errors.Is(err, errNotSaved) || !yield(row, err) || err != nil {
				return
			}
		}
	}
	var batch eventlog.Batch
	return InBatches(rows, eventlog.MaxBatchEvents, func(changes []reactions.Change) error {
		batch.Reset()
		for i := range changes {
			batch.Add(changes[i].Event())
		}
		return in.sequencer.WriteBatch(ctx, &batch)
	})
}

// OriginalOf returns the post that an acknowledged repost stands for, and any other id as it is.
func (in *Intake) OriginalOf(ctx context.Context, id string) (string, error) {
	// The log comes first, since a post leaves its tail only after the store has it.
	unstored, err := in.tail.post(ctx, id)
	if err != nil || unstored.RepostOf != "" {
		return unstored.RepostOf, err
	}
	return in.store.OriginalOf(ctx, id)
}

func (in *Intake) reactionRow(
	ctx context.Context, r *tabular.Reaction, limiter *reactions.KindLimiter, history bool,
) (reactionRow, error) {
	row := reactionRow{Line: r.Line, Size: len(r.Post) + len(r.User) + len(r.Record), Err: r.Err, Skipped: r.Undone}
	if row.Err == nil {
		row.Err = reactions.CheckKind(r.Kind)
	}
	if row.Err != nil || row.Skipped {
		return row, nil //nolint:nilerr // a bad row is reported with its line, and the rest go on
	}
	original, err := in.OriginalOf(ctx, r.Post)
	if err != nil {
		return row, storeError{err}
	}
	row.Value = reactions.Change{Post: original, User: r.User, Kind: r.Kind, Record: r.Record, Imported: history}
	if history && !r.CreatedAt.IsZero() {
		row.Value.CreatedAt = r.CreatedAt.UnixMilli()
	}
	err = limiter.Admit(ctx, &row.Value)
	if refusal, ok := errors.AsType[*fault.Error](err); ok && refusal.Kind == fault.Invalid {
		row.Err = errors.New(refusal.Detail)
	} else if err != nil {
		return row, storeError{err}
	}
	return row, nil
}
