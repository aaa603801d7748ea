package fanout

import (
	"context"
	"runtime"
	"slices"
	"sync"

	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/timeline/queue"
)

// A delivery costs what its CPU cache misses cost. So entries go out in runs, each shard gets all its deliveries of
// a run at once, and among those the deliveries to one queue stand together.
const (
	lookedUpTogether = 4096
	runDeliveries    = 1 << 19
	// A shard's deliveries are sent early at mostHeld, which bounds what a run of large audiences holds.
	mostHeld = 16 * queue.MaxBatch
)

func (d *dispatcher) pushAll(ctx context.Context, entries []poststore.Entry) error {
	for len(entries) > 0 {
		run, deliveries := d.run[:0], 0
		for len(run) < len(entries) && deliveries < runDeliveries {
			more := entries[len(run):min(len(entries), len(run)+lookedUpTogether)]
			run = slices.Grow(run, len(more))[:len(run)+len(more)]
			audiences := run[len(run)-len(more):]
			if err := d.audiencesOf(ctx, more, audiences); err != nil {
				return err
			}
			for _, audience := range audiences {
				deliveries += len(audience)
			}
		}
		inParallel(queue.Shards, deliveries/4096, func(first, end int) { d.pushTo(ctx, first, end, entries, run) })
		d.deliveries.Add(uint64(deliveries))
		clear(run)
		d.run = run
		entries = entries[len(run):]
	}
	return nil
}

// pushTo delivers a run to the shards from first to before end.
func (d *dispatcher) pushTo(ctx context.Context, first, end int, entries []poststore.Entry, run [][]queue.ID) {
	g := groupers.Get().(*grouper)
	defer groupers.Put(g)
	flush := func(shard int) {
		for batch := range slices.Chunk(g.group(d.pending[shard]), queue.MaxBatch) {
			d.to.push(ctx, shard, batch)
		}
		d.pending[shard] = d.pending[shard][:0]
	}
	const ahead = 64
	for i, audience := range run {
		if i%ahead == 0 {
			g.prefetch(run[i:min(len(run), i+ahead)])
		}
		key := entries[i].Key
		for _, id := range audience {
			shard := id.Shard()
			if shard >= end {
				break
			}
			if shard < first {
				continue
			}
			d.pending[shard] = append(d.pending[shard], queue.Delivery{Queue: id, Key: key})
			if len(d.pending[shard]) == mostHeld {
				flush(shard)
			}
		}
	}
	for shard := first; shard < end; shard++ {
		flush(shard)
	}
}

// grouper is one goroutine's space for a counting sort.
type grouper struct {
	starts  [1 << 13]uint16
	grouped [mostHeld]queue.Delivery
	// prefetched keeps the reads of prefetch from being compiled away.
	prefetched queue.ID
}

var groupers = sync.Pool{New: func() any { return new(grouper) }}

// group puts most deliveries to one queue side by side, and keeps their order. The result is valid until the next call.
func (g *grouper) group(pending []queue.Delivery) []queue.Delivery {
	const buckets = queue.ID(len(g.starts))
	if len(pending) < queue.MaxBatch/2 {
		return pending // too few for two to share a queue
	}
	clear(g.starts[:])
	for _, d := range pending {
		g.starts[d.Queue%buckets]++
	}
	var start uint16
	for bucket, count := range &g.starts {
		g.starts[bucket] = start
		start += count
	}
	for _, d := range pending {
		g.grouped[g.starts[d.Queue%buckets]] = d
		g.starts[d.Queue%buckets]++
	}
	return g.grouped[:len(pending)]
}

// prefetch reads the ends of audiences in a loop so tight that the misses overlap.
func (g *grouper) prefetch(audiences [][]queue.ID) {
	var sum queue.ID
	for _, ids := range audiences {
		if len(ids) > 0 {
			sum += ids[0] + ids[len(ids)/2] + ids[len(ids)-1]
		}
	}
	g.prefetched = sum
}

// inParallel divides the numbers below count among the cores, in at most mostParts ranges.
func inParallel(count, mostParts int, do func(first, end int)) {
	parts := max(1, min(mostParts, count, runtime.GOMAXPROCS(0)))
	var others sync.WaitGroup
	for part := 1; part < parts; part++ {
		others.Go(func() { do(count*part/parts, count*(part+1)/parts) })
	}
	do(0, count/parts)
	others.Wait()
}
