package api

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/millrace/millrace/internal/stream/enrich"
)

type enrichmentStats struct {
	InTime   uint64 `json:"in_time" doc:"Posts that went on with all their lookups done."`
	Late     uint64 `json:"late" doc:"Posts that went on without."`
	Waiting  int    `json:"waiting" doc:"Posts that have yet to go on."`
	Fetched  uint64 `json:"fetched" doc:"Lookups, such as links, that were fetched."`
	Failed   uint64 `json:"failed" doc:"Those of them that failed."`
	Reused   uint64 `json:"reused" doc:"Lookups that took another's fetch, or its cached result."`
	Queued   int    `json:"queued" doc:"Lookups that wait for a fetcher."`
	Fetching int    `json:"fetching" doc:"Links that are being fetched now."`
}

func enrichmentStatsOf(s enrich.Stats) enrichmentStats {
	return enrichmentStats{s.InTime, s.Late, s.Waiting, s.Fetched, s.Failed, s.Reused, s.Queued, s.Fetching}
}

func (s *enrichmentStats) collect(emit emitFunc) {
	const gauge, counter = prometheus.GaugeValue, prometheus.CounterValue
	emit(counter, "enrichment_in_time_total", "Posts that went on with all their lookups done.", float64(s.InTime), nil)
	emit(counter, "enrichment_late_total", "Posts that went on before all their lookups were done.", float64(s.Late), nil)
	emit(gauge, "enrichment_waiting", "Posts that wait for lookups.", float64(s.Waiting), nil)
	emit(counter, "enrichment_fetched_total", "Lookups that were fetched.", float64(s.Fetched), nil)
	emit(counter, "enrichment_failed_total", "Lookups that were fetched and failed.", float64(s.Failed), nil)
	emit(counter, "enrichment_reused_total", "Lookups that needed no fetch of their own.", float64(s.Reused), nil)
	emit(gauge, "enrichment_queued", "Lookups that wait for a fetcher.", float64(s.Queued), nil)
	emit(gauge, "enrichment_fetching", "Lookups that are being fetched.", float64(s.Fetching), nil)
}
