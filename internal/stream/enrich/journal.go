package enrich

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"

	"github.com/maypok86/otter/v2"

	"github.com/millrace/millrace/internal/base/caching"
	"github.com/millrace/millrace/internal/eventlog"
)

const batchCacheBytes = 16 << 20

// journal keeps batches for as long as the log keeps their posts.
type journal struct {
	entries *eventlog.Journal
	cache   caching.Cache[uint64, *Batch]
	// newest is the Seq of the last batch, or zero.
	newest atomic.Uint64
}

func openJournal(ctx context.Context, js eventlog.Broker, log *eventlog.Log, logger *slog.Logger) (*journal, error) {
	// The epoch in the name keeps the results of a lost log from being taken for this one's.
	entries, err := eventlog.OpenJournal(ctx, js, "enrichments."+log.Epoch(), 0, logger)
	if err != nil {
		return nil, err
	}
	j := &journal{entries: entries, cache: caching.New(&otter.Options[uint64, *Batch]{
		MaximumWeight: batchCacheBytes,
		Weigher:       func(_ uint64, b *Batch) uint32 { return uint32(b.size) },
	})}
	return j, nil
}

// last returns nil if there is no batch.
func (j *journal) last(ctx context.Context) (*Batch, error) {
	entry, err := j.entries.Last(ctx)
	if errors.Is(err, eventlog.ErrEnd) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return decodeBatch(entry)
}

// Batch returns the first batch whose Seq is at least seq.
func (j *journal) Batch(ctx context.Context, seq uint64) (*Batch, error) {
	// Others may be waiting for this load, so one reader's leaving must not end it.
	b, err := j.cache.Get(context.WithoutCancel(ctx), seq,
		otter.LoaderFunc[uint64, *Batch](func(ctx context.Context, seq uint64) (*Batch, error) {
			entry, err := j.entries.From(ctx, seq)
			if err != nil {
				return nil, err
			}
			return decodeBatch(entry)
		}))
	if err != nil {
		return nil, fmt.Errorf("reading enrichments: %w", err)
	}
	return b, nil
}

// firstPast returns the sequence at which the first batch that reaches past p starts, or will start.
func (j *journal) firstPast(ctx context.Context, p eventlog.Position) (uint64, error) {
	newest := j.newest.Load()
	entry, err := j.entries.Search(ctx, func(entry eventlog.Entry) (bool, error) {
		b, err := decodeBatch(entry)
		return err == nil && b.Through > p, err
	})
	if !errors.Is(err, eventlog.ErrEnd) {
		return entry.First, err
	}
	if newest != 0 {
		return newest + 1, nil
	}
	extent, err := j.entries.Extent(ctx)
	return extent.First, err
}

// Purge removes the batches that point only at or before floor.
func (j *journal) Purge(ctx context.Context, floor eventlog.Position) error {
	kept, err := j.firstPast(ctx, floor)
	if err != nil || kept == 0 {
		return err
	}
	return j.entries.Purge(ctx, kept-1)
}

// Size returns the bytes that saved results take up.
func (j *journal) Size(ctx context.Context) (uint64, error) {
	extent, err := j.entries.Extent(ctx)
	return extent.Bytes, err
}

// Follower reads results in order. It serves one goroutine, and the log must not be purged past it.
type Follower struct {
	results *Results
	next    uint64
	batch   *Batch
}

// Follow returns a follower that stands at p.
func (r *Results) Follow(ctx context.Context, p eventlog.Position) (*Follower, error) {
	next, err := r.firstPast(ctx, p)
	return &Follower{results: r, next: next}, err
}

// After returns how far past p the results are known, and the one batch, or nil, that has all of them.
func (f *Follower) After(ctx context.Context, p eventlog.Position) (through eventlog.Position, _ *Batch, err error) {
	// In this order, as a batch is saved before the position moves.
	through = f.results.Position()
	newest := f.results.newest.Load()
	for f.batch == nil || f.batch.Through <= p {
		f.batch = nil
		if f.next > newest {
			return through, nil, nil
		}
		if f.batch, err = f.results.Batch(ctx, f.next); err != nil {
			return 0, nil, err
		}
		f.next = f.batch.Seq + 1
	}
	return min(through, f.batch.Through), f.batch, nil
}
