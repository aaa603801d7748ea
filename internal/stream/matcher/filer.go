package matcher

import (
	"context"
	"fmt"

	"github.com/millrace/millrace/internal/base/retry"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/stream/matches"
)

// filer sends the matches of streams that fill a feed back through the
// sequencer. That gives them fresh keys, so someone who polls the feed misses none.
//
// Matches are saved only after their filings are durable. After a crash they
// are filed again, and the store ignores the repeats.
type filer struct {
	sequencer *eventlog.Sequencer
	batch     *eventlog.Batch
	// filed holds the feeds of one post.
	filed map[string]bool
}

func (f *filer) idle() bool { return f.batch == nil }

// add files a run of posts, which starts at first and matched the given labels.
func (f *filer) add(
	ctx context.Context, frame *eventlog.Frame, first eventlog.Position, results [][]label, feeds map[*matches.Mailbox]string,
) error {
	if f.filed == nil {
		f.filed = map[string]bool{}
	}
	var e eventlog.Event
	for i, labels := range results {
		clear(f.filed)
		for _, l := range labels {
			feed := feeds[l.mailbox]
			if feed == "" || f.filed[feed] {
				continue
			}
			f.filed[feed] = true
			if f.idle() {
				f.batch = new(eventlog.Batch)
			}
			frame.Read(first+eventlog.Position(i), &e)
			f.batch.Add(&eventlog.Event{Kind: eventlog.PostFiled, ID: e.ID, Body: []byte(feed)})
			if f.batch.Len() == eventlog.MaxBatchEvents {
				if err := f.flush(ctx); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// flush returns once all that has been added is durable.
func (f *filer) flush(ctx context.Context) error {
	if f.idle() {
		return nil
	}
	batch := f.batch
	f.batch = nil
	// A log that is slow, or between two writers, is no reason to stop matching and load the rules again.
	for f.sequencer.Submit(ctx, batch) != nil || !settled(ctx, batch) {
		if err := retry.Pause(ctx, matches.GenerationAge/4); err != nil {
			return fmt.Errorf("filing matches under feeds: %w", err)
		}
	}
	return nil
}

// settled waits for as long as the sequencer has a batch, and reports whether it was written.
func settled(ctx context.Context, batch *eventlog.Batch) bool {
	for !batch.Done() && ctx.Err() == nil {
		_ = batch.Wait(ctx) // asked again below
	}
	return batch.Wait(ctx) == nil
}
