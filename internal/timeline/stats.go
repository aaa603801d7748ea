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
	// FollowerLoads are the feeds whose followers were not in the fan-out's cache.
	FollowerLoads uint64
}

// Stats returns the counts of timelines.
func (s *Service) Stats(ctx context.Context) Stats {
	stats := Stats{
		Deliveries:    s.front.Deliveries(),
		PopularFeeds:  s.front.Popular().Len(),
		Listeners:     s.front.Listeners(),
		FollowerLoads: s.front.Lookups(),
		KeyLoads:      s.keyLoads.Load(),
		PostLoads:     s.byKey.loads.Load() + s.byID.loads.Load(),
	}
	for tier := range s.pages {
		stats.Pages[tier] = s.pages[tier].Load()
	}
	for _, size := range s.front.Sizes(ctx) {
		stats.Queues += size.Queues
		stats.Entries += size.Entries
		stats.Bytes += size.Bytes
	}
	return stats
}

// QueuesByShard returns how many queues each shard holds in this process.
func (s *Service) QueuesByShard(ctx context.Context) (counts []int) {
	for _, size := range s.front.Sizes(ctx) {
		counts = append(counts, size.Queues)
	}
	return counts
}
