package intake

import (
	"context"
	"errors"
	"io"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/format"
	"github.com/millrace/millrace/internal/poststore"
	"github.com/millrace/millrace/internal/social"
)

// IngestFollows reads follows to the end of r, in constant memory, and returns once they are durable. Any error is an *Interrupted.
func (in *Intake) IngestFollows(ctx context.Context, r io.Reader, users *social.Store) (Result, error) {
	result, next := Result{Errors: []LineError{}}, 1
	var batch eventlog.Batch
	var rejected []LineError
	lines, lastLine := 0, 0
	flush := func() error {
		if err := in.sequencer.WriteBatch(ctx, &batch); err != nil {
			return &Interrupted{Cause: err, NextLine: next}
		}
		result.Accepted, result.Repeats = result.Accepted+lines-len(rejected), result.Repeats+lines-len(rejected)-batch.Len()
		result.Rejected += len(rejected)
		result.Errors = append(result.Errors, rejected[:min(len(rejected), maxErrors-len(result.Errors))]...)
		batch.Reset()
		next, lines, rejected = lastLine+1, 0, rejected[:0]
		return nil
	}
	for f, err := range format.ReadFollows(r) {
		if err != nil {
			if err := flush(); err != nil {
				return result, err
			}
			return result, &Interrupted{Cause: err, NextLine: next, Reading: true}
		}
		change := changeOf(&f)
		if f.Err != nil {
			rejected = append(rejected, LineError{f.Line, f.Err.Error()})
		} else if err := users.CheckParties(ctx, &change); err == nil && change.Target != poststore.UserFeed(change.Owner) {
			batch.Add(change.Event())
		} else if _, erased := errors.AsType[*fault.Error](err); err != nil && !erased {
			return result, &Interrupted{Cause: err, NextLine: next}
		}
		if lines, lastLine = lines+1, f.Line; lines == eventlog.MaxBatchEvents || batch.Size() >= batchBytes {
			if err := flush(); err != nil {
				return result, err
			}
		}
	}
	err := flush()
	return result, err
}

func changeOf(f *format.Follow) social.Change {
	c := social.Change{Owner: f.Follower, Kind: social.Follow, Target: poststore.UserFeed(f.Followed), Options: social.OptionsOf(!f.NoReposts, !f.NoReplies)}
	if f.Feed {
		c.Target = poststore.NamedFeed(f.Followed)
	}
	return c
}
