package api

import (
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/millrace/millrace/internal/api/route"
	"github.com/millrace/millrace/internal/auth"
)

func (s *Server) addMetricsRoute() {
	registry := prometheus.NewRegistry()
	registry.MustRegister(s.Metrics.Requests, s.Metrics.Seconds, prometheus.CollectorFunc(s.collect),
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	handler := promhttp.HandlerFor(registry, promhttp.HandlerOpts{})

	op := route.Operation("get-metrics", "GET /metrics", "Read metrics, for Prometheus")
	op.Responses = map[string]*huma.Response{"200": {
		Description: "Metrics.",
		Content:     route.Content("text/plain", &huma.Schema{Type: huma.TypeString}),
	}}
	rt := route.Route{Operation: op, Scopes: route.Scopes(auth.Metrics), Local: true}
	s.HandleRaw(rt, func(w http.ResponseWriter, r *http.Request) error {
		handler.ServeHTTP(w, r)
		return nil
	})
}

// emitFunc reports one sample of a metric, whose name gets the prefix millrace_.
type emitFunc func(kind prometheus.ValueType, name, help string, value float64, labels prometheus.Labels)

func (s *Server) collect(out chan<- prometheus.Metric) {
	emit := func(kind prometheus.ValueType, name, help string, value float64, labels prometheus.Labels) {
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc("millrace_"+name, help, nil, labels), kind, value)
	}
	const gauge, counter = prometheus.GaugeValue, prometheus.CounterValue
	now := s.stats()
	emit(gauge, "streams", "Streams.", float64(now.Streams), nil)
	emit(gauge, "throttled_streams", "Streams that are matched apart for their cost.", float64(now.Throttled), nil)
	emit(gauge, "rules", "Rules in all streams.", float64(now.Rules), nil)
	emit(gauge, "unique_rules", "Rules that differ from each other.", float64(now.UniqueRules), nil)
	emit(gauge, "readers", "Connected stream readers.", float64(now.Readers), nil)
	emit(gauge, "disk_state", "0 when the disk has room, 1 when only deletes are taken, 2 when no write is.",
		float64(s.Sequencer.DiskSpace()), nil)
	emit(counter, "posts_total", "New posts matched.", float64(now.Posts), nil)
	emit(counter, "repeats_total", "Posts that were sent again.", float64(now.Repeats), nil)
	emit(counter, "rejected_lines_total", "Lines of bulk ingests that were refused.", float64(now.Rejected), nil)
	emit(counter, "candidates_total", "Index entries looked at.", float64(now.Candidates), nil)
	emit(counter, "evaluated_total", "Branches of rules run in full.", float64(now.Evaluated), nil)
	emit(counter, "matches_total", "Pairs of a post and a rule that it satisfied.", float64(now.Matches), nil)
	emit(counter, "delivered_total", "Events sent to readers.", float64(now.Delivered), nil)
	t := now.Timelines
	emit(gauge, "timeline_queues", "Queues in memory.", float64(t.Queues), nil)
	emit(gauge, "timeline_queue_entries", "Keys in queues.", float64(t.QueueEntries), nil)
	emit(gauge, "timeline_queue_bytes", "Memory that queues take.", float64(t.QueueBytes), nil)
	emit(gauge, "timeline_popular_feeds", "Users and feeds that are merged in when a home is read.",
		float64(t.PopularFeeds), nil)
	emit(gauge, "timeline_listeners", "Open live timelines.", float64(t.Listeners), nil)
	emit(counter, "timeline_deliveries_total", "Keys sent to queues.", float64(t.Deliveries), nil)
	emit(counter, "timeline_key_loads_total", "Reads of feeds in the store.", float64(t.KeyLoads), nil)
	emit(counter, "timeline_follower_loads_total", "Feeds whose followers were not in the fan-out's cache.",
		float64(t.FollowerLoads), nil)
	emit(counter, "timeline_post_loads_total", "Posts that were not in the cache.", float64(t.PostLoads), nil)
	for tier, count := range t.Pages {
		emit(counter, "timeline_pages_total", "Pages read, by the deepest tier that each needed.", float64(count),
			prometheus.Labels{"tier": tier})
	}
	now.Store = s.storeStats()
	now.collectSearch(emit)
	now.Enrichment.collect(emit)
	emit(counter, "fetches_total", "Lookups that this process has made.", float64(s.Fetchers.Fetches()), nil)
	s.collectShards(emit)
	for state, count := range s.Sources.Census() {
		emit(gauge, "sources", "Sources in each state.", float64(count), prometheus.Labels{"state": string(state)})
	}
	for state, count := range s.Webhooks.Counts() {
		emit(gauge, "webhooks", "Webhooks, by state.", float64(count), prometheus.Labels{"state": string(state)})
	}
	emit(counter, "store_damage_total", "Reads that met a damaged row of a segment.",
		float64(s.Posts.DamageMet()+s.Reactions.DamageMet()), nil)
	failed := s.Posts.Files().Failures()
	for operation, count := range map[string]uint64{"read": failed.Reads, "write": failed.Writes, "delete": failed.Deletes} {
		emit(counter, "archive_failures_total", "Requests to the archive that failed.", float64(count),
			prometheus.Labels{"operation": operation})
	}
	for stage, lag := range s.lag() {
		emit(gauge, "stage_lag_events", "Events that a stage has yet to handle.", float64(lag.Events),
			prometheus.Labels{"stage": stage})
		emit(gauge, "stage_lag_seconds", "How long the oldest of those events has waited.", lag.Seconds,
			prometheus.Labels{"stage": stage})
	}
}
