package ingest

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/internal/eventlog"
)

const (
	batchBytes = 256 << 10
	// batchEvents leaves room for the uncounted events of one more line.
	batchEvents = eventlog.MaxBatchEvents - native.MaxFeeds
	// These limit how far decoding runs ahead of the disk.
	batchesInFlight = 16
	bytesInFlight   = 4 << 20
)

// pendingBatch is a batch on its way to the log, with the line that each of its events came from. It also counts the
// lines among those that needed no event.
type pendingBatch struct {
	batch   eventlog.Batch
	origins []origin
	// aliases are those that it sets or drops.
	aliases                  []string
	rejected                 []LineError
	events, repeats, skipped int
	// unlogged lines were accepted, and changed only an alias or a ranking.
	unlogged int
	// lastLine is the last line that it has all of, or zero.
	lastLine int
}

type origin struct {
	line int
	// foreign marks a network's post. Its id names one post for good, however differently two captures spell it.
	foreign bool
	// uncounted marks an event that only completes the one before it.
	uncounted bool
}

var spareBatches = sync.Pool{New: func() any { return new(pendingBatch) }}

func newPendingBatch() *pendingBatch { return spareBatches.Get().(*pendingBatch) }

// release lets any ingest reuse it. The sequencer must be done with it.
func (f *pendingBatch) release() {
	if f.batch.Size() <= 2*batchBytes {
		f.batch.Reset()
		*f = pendingBatch{batch: f.batch, origins: f.origins[:0]}
		spareBatches.Put(f)
	}
}

func (f *pendingBatch) add(e *eventlog.Event, line int, foreign bool) {
	f.batch.Add(e)
	f.origins = append(f.origins, origin{line: line, foreign: foreign})
}

func (f *pendingBatch) addUncounted(e *eventlog.Event) {
	f.batch.Add(e)
	f.origins = append(f.origins, origin{uncounted: true})
}

// submit sends the batch that is being filled. It collects the earlier ones that are done, and waits if there are too
// many.
func (b *bulk) submit(ctx context.Context) error {
	f := b.filling
	if f.events == 0 {
		return nil
	}
	if err := b.saveAliases(ctx, f); err != nil {
		return err
	}
	if f.batch.Len() > 0 {
		if err := b.sequencer.Submit(ctx, &f.batch); err != nil {
			return err
		}
	}
	b.pending = append(b.pending, f)
	for b.mustCollect() {
		if err := b.collect(ctx); err != nil {
			return err
		}
	}
	b.filling = newPendingBatch()
	return nil
}

// mustCollect reports whether the oldest pending batch is done, or has to be waited for before decoding goes on.
func (b *bulk) mustCollect() bool {
	if len(b.pending) == 0 {
		return false
	}
	size := 0
	for _, f := range b.pending {
		size += f.batch.Size()
	}
	oldest := &b.pending[0].batch
	return oldest.Len() == 0 || oldest.Done() || len(b.pending) >= batchesInFlight || size >= bytesInFlight
}

// collect waits for the oldest pending batch, and adds it to the result.
func (b *bulk) collect(ctx context.Context) error {
	f := b.pending[0]
	if f.batch.Len() > 0 {
		if err := f.batch.Wait(ctx); err != nil {
			return err
		}
	}
	var again map[int]eventlog.Outcome
	if b.Import {
		var err error
		if again, err = b.importMissing(ctx, f); err != nil {
			return err
		}
	}
	if err := b.dropAliases(ctx, f); err != nil {
		return err
	}
	b.tally(f, again)
	b.inFlight.dropThrough(f.lastLine)
	maps.DeleteFunc(b.private, func(_ string, line int) bool { return line <= f.lastLine })
	maps.DeleteFunc(b.pendingAliases, func(_ string, u pendingAlias) bool { return u.in == f })
	b.lastLine = max(b.lastLine, f.lastLine)
	b.pending = b.pending[1:]
	f.release()
	return nil
}

const clashReason = `another post has this id; use a new id, or to edit that post raise "version" and keep its author, ` +
	`visibility and repost_of`

// tally adds a written batch to the result. again holds the outcomes of the events that were sent a second time.
func (b *bulk) tally(f *pendingBatch, again map[int]eventlog.Outcome) {
	repeats := f.repeats
	accepted := f.repeats + f.unlogged + len(f.origins)
	for i, from := range f.origins {
		outcome, sentAgain := again[i]
		if !sentAgain {
			outcome = f.batch.Outcome(i)
		}
		switch {
		case from.uncounted:
			accepted--
		case outcome == eventlog.Appended:
		case outcome == eventlog.Repeat || from.foreign:
			repeats++
		default:
			accepted--
			f.rejected = append(f.rejected, LineError{from.line, clashReason})
		}
	}
	slices.SortStableFunc(f.rejected, func(a, b LineError) int { return a.Line - b.Line })
	r := &b.result
	r.Accepted += accepted
	r.Repeats += repeats
	r.Skipped += f.skipped
	r.Rejected += len(f.rejected)
	r.Errors = append(r.Errors, f.rejected[:min(len(f.rejected), maxErrors-len(r.Errors))]...)
	b.repeats.Add(uint64(repeats))
	b.rejected.Add(uint64(len(f.rejected)))
}
