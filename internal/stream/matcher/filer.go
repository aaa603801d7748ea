package matcher

import (
	"context"
	"fmt"
	"time"

	"github.com/millrace/millrace/internal/base/retry"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/stream"
	"github.com/millrace/millrace/internal/stream/matches"
)

// filingPause is the wait before filings that the sequencer did not take are sent again.
const filingPause = 250 * time.Millisecond

// filer sends the matches of streams that fill a feed back through the sequencer. That gives them fresh sort keys, so
// someone who polls the feed misses none. A backfilled post is filed at its own key, behind such readers.
//
// Matches are saved only after their filings are durable. After a crash they are filed again, and the store ignores the
// repeats.
type filer struct {
	sequencer *eventlog.Sequencer
	// noted are the filings of the last run of posts, and batch has those of earlier runs that are yet to be written.
	noted []filing
	batch *eventlog.Batch
	// feeds holds those of one post.
	feeds map[string]bool
}

type filing struct {
	position eventlog.Position
	feed     string
}

func newFiler(sequencer *eventlog.Sequencer) filer {
	return filer{sequencer: sequencer, feeds: map[string]bool{}}
}

func (f *filer) idle() bool { return f.batch == nil }

// note takes a post that a stream has just matched. It never waits.
func (f *filer) note(s *liveStream) {
	if s.verdict == matches.Matched && s.settings.Feed != "" {
		f.noted = append(f.noted, filing{s.lastPost, s.settings.Feed})
	}
}

// add makes events of the filings that have been noted, whose posts are in the frame.
func (f *filer) add(ctx context.Context, frame *eventlog.Frame) error {
	noted := f.noted
	f.noted = f.noted[:0]
	var e eventlog.Event
	for _, n := range noted {
		if n.position != e.Position {
			frame.Read(n.position, &e)
			clear(f.feeds)
			if err := f.addStubs(ctx, &e); err != nil {
				return err
			}
		}
		if f.feeds[n.feed] {
			continue
		}
		f.feeds[n.feed] = true
		if err := f.addEvent(ctx, filingOf(&e, n.feed)); err != nil {
			return err
		}
	}
	return nil
}

func (f *filer) addStubs(ctx context.Context, filed *eventlog.Event) error {
	stubs, err := poststore.FeedStubsFor(filed)
	for i := 0; i < len(stubs) && err == nil; i++ {
		err = f.addEvent(ctx, stubs[i])
	}
	return err
}

func (f *filer) addEvent(ctx context.Context, e *eventlog.Event) error {
	if f.idle() {
		f.batch = new(eventlog.Batch)
	}
	f.batch.Add(e)
	if f.batch.Len() == eventlog.MaxBatchEvents {
		return f.flush(ctx)
	}
	return nil
}

func filingOf(e *eventlog.Event, feed string) *eventlog.Event {
	if e.Kind != eventlog.PostBackfilled {
		return &eventlog.Event{Kind: poststore.PostFiled, ID: e.ID, Body: []byte(feed)}
	}
	recipient, _ := stream.DecodeRecipient(e.Meta) // it was read to make the match
	return poststore.FilingInPast(e.ID, feed, recipient.FeedFloor)
}

// flush returns once all that has been added is durable.
func (f *filer) flush(ctx context.Context) error {
	if f.idle() {
		return nil
	}
	batch := f.batch
	f.batch = nil
	// A log that is slow, or between two writers, is no reason to stop matching and load the rules again.
	for f.sequencer.Submit(ctx, batch) != nil || !written(ctx, batch) {
		if err := retry.Pause(ctx, filingPause); err != nil {
			return fmt.Errorf("filing matches under feeds: %w", err)
		}
	}
	return nil
}

// written waits for as long as the sequencer has a batch, and reports whether it was written.
func written(ctx context.Context, batch *eventlog.Batch) bool {
	for !batch.Done() && ctx.Err() == nil {
		_ = batch.Wait(ctx) // asked again below
	}
	return batch.Wait(ctx) == nil
}
