package timeline

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/klauspost/compress/s2"

	"github.com/millrace/millrace/internal/cluster"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/graph"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/timeline/queue"
)

// Topic is that of the bulletin's issues that are [News].
const Topic = "stored"

// ClusterFanout is the fan-out of a cluster. It delivers to whichever nodes hold the queues, and then tells all
// nodes' fronts.
type ClusterFanout struct {
	host   *queue.Host
	editor *cluster.Publisher

	mu sync.Mutex
	fanout
	courier *queue.BatchClient
	touched touched
	told    View
}

// Join has the front follow a cluster's fan-out, through [Joiner.Hear].
func (f *Front) Join(host *queue.Host, barrier *cluster.Barrier) { f.host, f.barrier = host, barrier }

// NewClusterFanout returns a fan-out that has no queues yet, for a store that is at a checkpoint.
func (f *Front) NewClusterFanout(
	users *graph.Store, mostFollowers int, at eventlog.Checkpoint, logger *slog.Logger,
) *ClusterFanout {
	s := &ClusterFanout{host: f.host, courier: f.host.NewBatchClient()}
	s.fanout = newFanout(users, s, mostFollowers, &f.deliveries, logger)
	s.told = View{Position: at.Position, newest: at.Key, popular: s.popular}
	return s
}

// BeginPublishing begins a term of the bulletin, with the fan-out's view as its summary.
func (s *ClusterFanout) BeginPublishing(b *cluster.InvalidationLog, status func() []byte) *cluster.Publisher {
	s.editor = b.BeginPublishing(status, s.told.summary)
	return s.editor
}

// Deliver is [Direct.Deliver], for every node.
func (s *ClusterFanout) Deliver(
	ctx context.Context, at eventlog.Checkpoint, posts *poststore.Changes, users *graph.Changes,
) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.relate(ctx, users)
	s.deliver(ctx, posts.Entries)
	s.tell(&Update{
		View:     View{at.Position, at.Key, s.courier.Flush(ctx), s.popular},
		Blockers: users.Blockers,
		touched:  s.touched.take(),
		stale:    staleness(posts, users),
	})
}

func (s *ClusterFanout) tell(news *Update) {
	view := news.View
	if news.popular == s.told.popular {
		news.popular = nil
	}
	s.told = view
	s.editor.Publish(Topic, news.encode(), view.summary)
}

// Run keeps a route to the holder of each shard, until ctx ends.
func (s *ClusterFanout) Run(ctx context.Context, node *cluster.Node) {
	for ctx.Err() == nil {
		changed := node.Changed()
		s.mu.Lock()
		routes := s.told.routes
		s.mu.Unlock()
		if renewed := s.host.Renew(ctx, routes); len(renewed) > 0 {
			s.adopt(ctx, renewed)
		}
		select {
		case <-changed:
		case <-time.After(cluster.Heartbeat / 2):
		case <-ctx.Done():
		}
	}
}

func (s *ClusterFanout) adopt(ctx context.Context, renewed map[int]queue.Route) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for shard, route := range renewed {
		s.courier.Adopt(shard, route)
	}
	news := &Update{View: s.told}
	news.routes = s.courier.Flush(ctx)
	s.tell(news)
}

func (s *ClusterFanout) push(ctx context.Context, shard int, batch []queue.Delivery) {
	for i, d := range batch {
		if i == 0 || d.Queue != batch[i-1].Queue {
			s.touched.add(d.Queue)
		}
	}
	s.courier.Push(ctx, shard, batch)
}

func (s *ClusterFanout) drop(ctx context.Context, shard int, ids []queue.ID) {
	for _, id := range ids {
		s.touched.add(id)
	}
	s.courier.Drop(ctx, shard, ids)
}

func (s *ClusterFanout) spoil(shard int) { s.courier.Abandon(shard) }

func (s *ClusterFanout) wakeAll() {
	for i := range s.touched {
		s.touched[i] = 0xff
	}
}

// touched has a bit for the queues whose ids start alike, so its size does not grow with the deliveries.
// One that is set for another's sake costs a live reader an empty page. No two shards share a byte.
type touched [1 << touchedBits / 8]byte

const touchedBits = 19

func placeOf(id queue.ID) (index int, bit byte) {
	place := id >> (64 - touchedBits)
	return int(place / 8), 1 << (place % 8)
}

func (t *touched) add(id queue.ID) {
	index, bit := placeOf(id)
	t[index] |= bit
}

// take returns the bits compressed, and clears them.
func (t *touched) take() []byte {
	defer clear(t[:])
	return s2.Encode(nil, t[:])
}
