package timeline

import "context"

// QueuesByShard returns how many queues each shard holds in this process.
func (j *Joiner) QueuesByShard(ctx context.Context) (counts []int) {
	for _, size := range j.front.Sizes(ctx) {
		counts = append(counts, size.Queues)
	}
	return counts
}
