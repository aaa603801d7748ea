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
	// Decoding runs this far ahead of the disk.
	batchesInFlight = 16
	bytesInFlight   = 4 << 20
)

// flight is a batch, where each of its events came from, and what became of those that are not in it.
type flight struct {
	batch   eventlog.Batch
	origins []origin
	// aliases are the names of those that it sets or drops.
	aliases                  []string
	rejected                 []LineError
	events, repeats, skipped int
	// lastLine is the last that ends in this flight, or zero.
	lastLine int
}

type origin struct {
	line int
	// foreign marks a network's post. Its id names one post for good, however differently two captures spell it.
	foreign bool
	// uncounted marks an event that only completes the one before it.
	uncounted bool
}

var spareFlights = sync.Pool{New: func() any { return new(flight) }}

func newFlight() *flight { return spareFlights.Get().(*flight) }

// release lets any ingest reuse a flight that is not with the sequencer.
func (f *flight) release() {
	if f.batch.Size() <= 2*batchBytes {
		f.batch.Reset()
		*f = flight{batch: f.batch, origins: f.origins[:0]}
		spareFlights.Put(f)
	}
}

func (f *flight) add(e *eventlog.Event, line int, foreign bool) {
	f.batch.Add(e)
	f.origins = append(f.origins, origin{line: line, foreign: foreign})
}

func (f *flight) addUncounted(e *eventlog.Event) {
	f.batch.Add(e)
	f.origins = append(f.origins, origin{uncounted: true})
}

// submit sends the batch that is being filled, and collects the earlier ones that are done or in the way.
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
	b.flying = append(b.flying, f)
	for len(b.flying) > 0 {
		size := 0
		for _, f := range b.flying {
			size += f.batch.Size()
		}
		if oldest := &b.flying[0].batch; oldest.Len() > 0 && !oldest.Done() && len(b.flying) < batchesInFlight &&
			size < bytesInFlight {
			break
		}
		if err := b.land(ctx); err != nil {
			return err
		}
	}
	b.filling = newFlight()
	return nil
}

// land waits for the oldest batch in flight, and adds it to the result.
func (b *bulk) land(ctx context.Context) error {
	f := b.flying[0]
	if f.batch.Len() > 0 {
		if err := f.batch.Wait(ctx); err != nil {
			return err
		}
	}
	var again map[int]eventlog.Outcome
	if b.Import {
		var err error
		if again, err = b.importMissing(ctx, &f.batch); err != nil {
			return err
		}
	}
	if err := b.dropAliases(ctx, f); err != nil {
		return err
	}
	repeats, accepted := f.repeats, f.repeats+len(f.origins)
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
			f.rejected = append(f.rejected,
				LineError{from.line, `another post has this id; use a new id, or to edit that post raise "version" and keep its author, visibility and repost_of`})
		}
	}
	slices.SortStableFunc(f.rejected, func(a, b LineError) int { return a.Line - b.Line })
	r := &b.result
	r.Accepted = r.Accepted + accepted
	r.Repeats = r.Repeats + repeats
	r.Skipped = r.Skipped + f.skipped
	r.Rejected = r.Rejected + len(f.rejected)
	r.Errors = append(r.Errors, f.rejected[:min(len(f.rejected), maxErrors-len(r.Errors))]...)
	b.repeats.Add(uint64(repeats))
	b.rejected.Add(uint64(len(f.rejected)))
	maps.DeleteFunc(b.private, func(_ string, line int) bool { return line <= f.lastLine })
	maps.DeleteFunc(b.unlanded, func(_ string, u unlanded) bool { return u.in == f })

	b.lastLine = max(b.lastLine, f.lastLine)
	b.flying = b.flying[1:]
	f.release()
	return nil
}
