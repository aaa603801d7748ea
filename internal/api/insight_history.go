package api

import (
	"context"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"

	"github.com/millrace/millrace/internal/api/router"
	"github.com/millrace/millrace/internal/base/retry"
)

const (
	historyStep   = time.Second
	historyPoints = 300
)

type historyReply struct {
	Points []historyPoint `json:"points" doc:"Oldest first, about a second apart."`
}

type historyPoint struct {
	At      time.Time              `json:"at" doc:"When the sample was taken."`
	Rates   map[string]float64     `json:"rates" doc:"A second, since the point before: posts, matches, enriched_matches, lookups, delivered, fan_out and pages."`
	Latency map[string]latencySpan `json:"latency" doc:"From a post's place in the log until it is on disk (log), matched (match) and in timelines (store), for up to 20 posts a second. A stage that had none is left out."`
	HomeMS  *float64               `json:"home_ms,omitempty" doc:"The mean time to serve a home timeline, if any was read."`
}

type latencySpan struct {
	Median float64 `json:"median_ms" doc:"The median, in milliseconds."`
	Max    float64 `json:"max_ms" doc:"The longest, in milliseconds."`
}

// history keeps the last minutes of rates and latencies.
type history struct {
	mu     sync.Mutex
	points []historyPoint
	// took has the samples for the next point, by stage.
	took map[string][]time.Duration
}

func (s *Server) addHistoryRoute() {
	h := &history{took: map[string][]time.Duration{}}
	s.Sessions.Go(func(ctx context.Context) { s.Log.Probe(ctx, []string{"match", "store"}, h.note) })
	s.Sessions.Go(func(ctx context.Context) { s.record(ctx, h) })
	rt := insightRoute("get-history", "GET", "/history", "Read the last five minutes of rates and latencies", "")
	router.Handle(s.Router, rt, h.get)
}

func (h *history) get(_ context.Context, in *struct {
	Since time.Time `query:"since" doc:"The at of the last point that you have."`
}) (*reply[historyReply], error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	points := slices.DeleteFunc(slices.Clone(h.points), func(p historyPoint) bool { return !p.At.After(in.Since) })
	return &reply[historyReply]{historyReply{points}}, nil
}

func (h *history) note(stage string, took time.Duration) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.took[stage] = append(h.took[stage], took)
}

func (h *history) add(p historyPoint) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for stage, took := range h.took {
		slices.Sort(took)
		p.Latency[stage] = latencySpan{milliseconds(took[len(took)/2]), milliseconds(took[len(took)-1])}
	}
	clear(h.took)
	h.points = append(slices.Delete(h.points, 0, max(0, len(h.points)+1-historyPoints)), p)
}

func milliseconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }

// totals are the counters that a point is the difference of.
type totals struct {
	at          time.Time
	counts      map[string]uint64
	homes       uint64
	homeSeconds float64
}

func (s *Server) record(ctx context.Context, h *history) {
	before := s.totals(ctx)
	for retry.Pause(ctx, historyStep) == nil {
		now := s.totals(ctx)
		p := historyPoint{
			At:      s.Now().UTC().Truncate(time.Millisecond),
			Rates:   map[string]float64{},
			Latency: map[string]latencySpan{},
		}
		for name, count := range now.counts {
			// A cluster's counts fall when a node leaves or its shards move.
			increase := count - min(count, before.counts[name])
			p.Rates[name] = math.Round(100*float64(increase)/now.at.Sub(before.at).Seconds()) / 100
		}
		if homes := now.homes - before.homes; homes > 0 {
			mean := (now.homeSeconds - before.homeSeconds) / float64(homes)
			p.HomeMS = new(milliseconds(time.Duration(mean * float64(time.Second))))
		}
		h.add(p)
		before = now
	}
}

func (s *Server) totals(ctx context.Context) totals {
	m := s.allStats(ctx)
	t := m.Timelines
	counts := map[string]uint64{
		"posts":            m.Posts,
		"matches":          m.Matches,
		"enriched_matches": m.EnrichedMatches,
		"lookups":          m.Enrichment.Fetched + m.Enrichment.Reused,
		"delivered":        uint64(m.Delivered),
		"fan_out":          t.Deliveries,
	}
	for _, pages := range t.Pages {
		counts["pages"] += pages
	}
	var homes dto.Metric
	_ = s.Metrics.Seconds.WithLabelValues("read-home").(prometheus.Metric).Write(&homes) // a histogram's never fails
	return totals{time.Now(), counts, homes.GetHistogram().GetSampleCount(), homes.GetHistogram().GetSampleSum()}
}
