package timeline

import "context"

// QueuesByShard returns how many queues each shard holds.
func (j *Joiner) QueuesByShard(ctx context.Context) []int {
	counts := make([]int, len(j.shards))
	for i, shard := range j.shards {
		size, _ := shard.Size(ctx) // one that cannot be reached counts as empty
		counts[i] = size.Queues
	}
	return counts
}
