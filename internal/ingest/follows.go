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
// *Interrupted.
func (in *Intake) IngestFollows(ctx context.Context, r io.Reader, users *graph.Store) (Result, error) {
	rows := func(yield func(Row[graph.Change], error) bool) {
		for f, err := range tabular.ReadFollows(r) {
			row := Row[graph.Change]{Line: f.Line, Value: changeOf(&f), Size: len(f.Follower) + len(f.Followed), Err: f.Err}
			row.Skipped = f.NotInForce
			if err == nil && f.Err == nil && !row.Skipped {
				err = users.CheckParties(ctx, &row.Value)
				if _, erased := errors.AsType[*fault.Error](err); erased || row.Value.Target == poststore.UserFeed(f.Follower) {
					row.Repeat, err = true, nil
				}
			}
			if !yield(row, err) {
				return
			}
		}
	}
	return InBatches(rows, eventlog.MaxBatchEvents, func(changes []graph.Change) error {
		var batch eventlog.Batch
		for _, change := range changes {
			batch.Add(change.Event())
		}
		return in.sequencer.WriteBatch(ctx, &batch)
	})
}

func changeOf(f *tabular.Follow) graph.Change {
	c := graph.Change{
		Owner:   f.Follower,
		Kind:    graph.Follow,
		Target:  poststore.UserFeed(f.Followed),
		Options: graph.OptionsOf(!f.NoReposts, !f.NoReplies),
	}
	if f.Feed {
		c.Target = poststore.NamedFeed(f.Followed)
	}
	return c
}
