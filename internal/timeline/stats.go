package timeline

import (
	"context"

	"github.com/millrace/millrace/internal/timeline/queue"
)

// Stats counts work from the start of the process, and says what its queues hold now.
type Stats struct {
	queue.Size
	Deliveries   uint64
	PopularFeeds int
	Listeners    int
	// Pages is by Tier.
	Pages [FromArchive + 1]uint64
	// KeyLoads are reads of feeds in the store, and PostLoads posts that were not in the cache.
	KeyLoads, PostLoads uint64
}

// Stats returns the counts of timelines.
func (j *Joiner) Stats(ctx context.Context) Stats {
	stats := Stats{
		Deliveries:   j.front.Deliveries(),
		PopularFeeds: j.front.State().Popular.Len(),
		Listeners:    j.front.Listeners(),
		KeyLoads:     j.keyLoads.Load(),
		PostLoads:    j.byKey.loads.Load() + j.byID.loads.Load(),
	}
	for tier := range j.pages {
		stats.Pages[tier] = j.pages[tier].Load()
	}
	for _, size := range j.front.Sizes(ctx) {
		stats.Queues += size.Queues
		stats.Entries += size.Entries
		stats.Bytes += size.Bytes
	}
	return stats
}

// QueuesByShard returns how many queues each shard holds in this process.
func (j *Joiner) QueuesByShard(ctx context.Context) (counts []int) {
	for _, size := range j.front.Sizes(ctx) {
		counts = append(counts, size.Queues)
	}
	return counts
}
