package api

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

type searchStats struct {
	Pages      uint64 `json:"pages" doc:"Pages of results."`
	Counts     uint64 `json:"counts" doc:"Requests for counts."`
	EndedEarly uint64 `json:"ended_early" doc:"Pages and counts that ran out of time."`
	Refused    uint64 `json:"refused" doc:"Searches that never got a turn."`
	Slow       int    `json:"slow" doc:"Costly searches that are taking turns now."`
}

func (a *searchStats) add(b *searchStats) {
	a.Pages += b.Pages
	a.Counts += b.Counts
	a.EndedEarly += b.EndedEarly
	a.Refused += b.Refused
	a.Slow += b.Slow
}

// storeStats is the same on every node of a cluster.
type storeStats struct {
	Segments int `json:"segments" doc:"The segments of the index."`
	Outdated int `json:"outdated_segments" doc:"Those that other word rules built. Searches read all their posts until they are rebuilt."`
	Posts    int `json:"posts" doc:"Archived and hidden ones too. Each filing in a feed by a stream counts as one more."`
	Deleted  int `json:"deleted" doc:"Posts that were deleted, edited or have expired, and whose text is yet to be purged."`
}

// storeStats returns nil if the database cannot be read, as the other statistics are most wanted just then.
func (s *Server) storeStats() *storeStats {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	held, err := s.Posts.Stats(ctx)
	if err != nil {
		return nil
	}
	return &storeStats{Segments: held.Segments, Outdated: held.Outdated, Posts: held.Documents, Deleted: held.Deleted}
}

func (now *stats) collectSearch(emit func(prometheus.ValueType, string, string, float64, prometheus.Labels)) {
	const gauge, counter = prometheus.GaugeValue, prometheus.CounterValue
	for kind, count := range map[string]uint64{"page": now.Search.Pages, "count": now.Search.Counts} {
		emit(counter, "searches_total", "Searches that were answered.", float64(count), prometheus.Labels{"kind": kind})
	}
	emit(counter, "searches_ended_early_total", "Searches that ran out of time.", float64(now.Search.EndedEarly), nil)
	emit(counter, "searches_refused_total", "Searches that never got a turn.", float64(now.Search.Refused), nil)
	emit(gauge, "slow_searches", "Costly searches that are taking turns.", float64(now.Search.Slow), nil)
	if store := now.Store; store != nil {
		emit(gauge, "store_segments", "Segments in the store.", float64(store.Segments), nil)
		emit(gauge, "store_outdated_segments", "Segments that are yet to be rebuilt.", float64(store.Outdated), nil)
		emit(gauge, "store_posts", "Stored posts, and filings of them.", float64(store.Posts), nil)
		emit(gauge, "store_deleted_posts", "Removed posts whose text is yet to be purged.", float64(store.Deleted), nil)
	}
}
