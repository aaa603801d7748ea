package ingest

import (
	"context"
	"errors"
	"io"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/codec/tabular"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/graph"
	"github.com/millrace/millrace/internal/store/poststore"
)

// IngestFollows reads follows to the end of r, in constant memory, and returns once they are durable. Any error is an
// *Interrupted. owner is as for [tabular.ReadFollowsOf].
func (in *Intake) IngestFollows(ctx context.Context, r io.Reader, owner string) (Result, error) {
	rows := func(yield func(followRow, error) bool) {
		// Rows are held back until there are enough to look up their blocks together.
		var held []followRow
		release := func() bool {
			if err := in.rejectBlocked(ctx, held); err != nil {
				yield(followRow{}, storeError{err})
				return false
			}
			for _, row := range held {
				if !yield(row, nil) {
					return false
				}
			}
			held = held[:0]
			return true
		}
		for f, err := range tabular.ReadFollowsOf(owner, r) {
			var row followRow
			if err == nil {
				row, err = in.followRow(ctx, &f)
			}
			if err != nil {
				if release() {
					yield(followRow{}, err)
				}
				return
			}
			held = append(held, row)
			if len(held) == eventlog.MaxBatchEvents && !release() {
				return
			}
		}
		release()
	}
	return InBatches(rows, eventlog.MaxBatchEvents, func(changes []graph.Change) error {
		var batch eventlog.Batch
		for _, change := range changes {
			batch.Add(change.Event())
		}
		return in.sequencer.WriteBatch(ctx, &batch)
	})
}

type followRow = Row[graph.Change]

func (in *Intake) followRow(ctx context.Context, f *tabular.Follow) (followRow, error) {
	row := followRow{Line: f.Line, Size: len(f.Follower) + len(f.Followed), Err: f.Err}
	row.Skipped = f.NotInForce || f.Pending && f.Feed // nobody could approve that
	row.Warning = f.Warning
	if row.Err != nil || row.Skipped {
		return row, nil //nolint:nilerr // a bad row is reported with its line, and the rest go on
	}
	row.Value = changeOf(f)
	err := in.users.CheckParties(ctx, &row.Value)
	if refusal, refused := errors.AsType[*fault.Error](err); refused && refusal.Kind == fault.Gone {
		row.Repeat = true
		return row, nil
	}
	if err != nil {
		return row, storeError{err}
	}
	row.Repeat = row.Value.Target == poststore.UserFeed(f.Follower)
	return row, nil
}

// rejectBlocked tells the sender of the follows that the store would drop.
func (in *Intake) rejectBlocked(ctx context.Context, rows []followRow) error {
	changes := make([]graph.Change, len(rows))
	for i := range rows {
		changes[i] = rows[i].Value
	}
	forbidden, err := in.users.Forbidden(ctx, changes)
	for i := range forbidden {
		if forbidden[i] {
			rows[i].Err = graph.BlockedError()
		}
	}
	return err
}

func changeOf(f *tabular.Follow) graph.Change {
	c := graph.Change{
		Owner:   f.Follower,
		Kind:    graph.Follow,
		Target:  poststore.UserFeed(f.Followed),
		Options: graph.OptionsOf(!f.NoReposts, !f.NoReplies),
	}
	if f.Pending {
		c.Kind = graph.Request
	}
	if f.Feed {
		c.Target = poststore.NamedFeed(f.Followed)
	}
	return c
}
