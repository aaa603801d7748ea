package timeline

import (
	"context"
	"runtime"
	"slices"
	"sync"

	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/timeline/queue"
)

// A delivery costs what its cache misses cost. So entries go out in runs, each shard gets
// its share of a run at once, and there the deliveries to one queue stand together.
const (
	lookedUpTogether = 4096
	runDeliveries    = 1 << 19
	// A share is sent early at mostHeld, which bounds what a run of large audiences holds.
	mostHeld = 16 * queue.MaxBatch
)

func (f *fanout) pushAll(ctx context.Context, entries []poststore.Entry) error {
	for len(entries) > 0 {
		run, deliveries := f.run[:0], 0
		for len(run) < len(entries) && deliveries < runDeliveries {
			more := entries[len(run):min(len(entries), len(run)+lookedUpTogether)]
			run = slices.Grow(run, len(more))[:len(run)+len(more)]
			audiences := run[len(run)-len(more):]
			if err := f.audiencesOf(ctx, more, audiences); err != nil {
				return err
			}
			for _, audience := range audiences {
				deliveries += len(audience)
			}
		}
		inParallel(queue.Shards, deliveries/4096, func(first, end int) { f.pushTo(ctx, first, end, entries, run) })
		f.deliveries.Add(uint64(deliveries))
		clear(run)
		f.run, entries = run, entries[len(run):]
	}
	return nil
}

// pushTo delivers a run to the shards from first to before end.
func (f *fanout) pushTo(ctx context.Context, first, end int, entries []poststore.Entry, run [][]queue.ID) {
	g := groupers.Get().(*grouper)
	defer groupers.Put(g)
	flush := func(shard int) {
		for batch := range slices.Chunk(g.group(f.shares[shard]), queue.MaxBatch) {
			f.to.push(ctx, shard, batch)
		}
		f.shares[shard] = f.shares[shard][:0]
	}
	const ahead = 64
	for i, audience := range run {
		if i%ahead == 0 {
			g.warm(run[i:min(len(run), i+ahead)])
		}
		key := entries[i].Key
		for _, id := range audience {
			if shard := id.Shard(); shard >= end {
				break
			} else if shard >= first {
				f.shares[shard] = append(f.shares[shard], queue.Delivery{Queue: id, Key: key})
				if len(f.shares[shard]) == mostHeld {
					flush(shard)
				}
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
	warmed  queue.ID
}

var groupers = sync.Pool{New: func() any { return new(grouper) }}

// group puts most deliveries to one queue side by side, and keeps their order. The result is valid until the next call.
func (g *grouper) group(share []queue.Delivery) []queue.Delivery {
	const buckets = queue.ID(len(g.starts))
	if len(share) < queue.MaxBatch/2 {
		return share // too few to meet
	}
	clear(g.starts[:])
	for _, d := range share {
		g.starts[d.Queue%buckets]++
	}
	var start uint16
	for bucket, count := range &g.starts {
		g.starts[bucket], start = start, start+count
	}
	for _, d := range share {
		g.grouped[g.starts[d.Queue%buckets]] = d
		g.starts[d.Queue%buckets]++
	}
	return g.grouped[:len(share)]
}

// warm reads the ends of audiences in a loop so tight that the misses overlap.
func (g *grouper) warm(audiences [][]queue.ID) {
	var sum queue.ID
	for _, ids := range audiences {
		if len(ids) > 0 {
			sum += ids[0] + ids[len(ids)/2] + ids[len(ids)-1]
		}
	}
	g.warmed = sum
}

// inParallel divides the numbers below count among the cores, but into no more parts than are worth it.
func inParallel(count, worth int, do func(first, end int)) {
	parts := max(1, min(worth, count, runtime.GOMAXPROCS(0)))
	var others sync.WaitGroup
	for part := 1; part < parts; part++ {
		others.Go(func() { do(count*part/parts, count*(part+1)/parts) })
	}
	do(0, count/parts)
	others.Wait()
}
