package api

import (
	"context"
	"time"

	"github.com/millrace/millrace/internal/api/route"
	"github.com/millrace/millrace/internal/api/router"
	"github.com/millrace/millrace/internal/auth"
	"github.com/millrace/millrace/internal/timeline"
)

// stats counts work from the start of the process.
type stats struct {
	Streams     int `json:"streams" doc:"How many streams there are."`
	Throttled   int `json:"throttled_streams" doc:"Those that cost more than their share, and are matched apart."`
	Rules       int `json:"rules" doc:"The rules of all streams."`
	UniqueRules int `json:"unique_rules" doc:"Rules that differ only in case, order, grouping or repetition count once, across all plain or all enriched streams."`

	Posts           uint64 `json:"posts" doc:"New posts matched."`
	Repeats         uint64 `json:"repeats" doc:"Posts that were sent again."`
	Rejected        uint64 `json:"rejected" doc:"Lines of bulk ingests that were refused."`
	Candidates      uint64 `json:"candidates" doc:"Index entries looked at."`
	Evaluated       uint64 `json:"evaluated" doc:"Branches of rules run in full."`
	Matches         uint64 `json:"matches" doc:"Real matches: one for each post or edit, and each rule that it satisfied."`
	EnrichedMatches uint64 `json:"enriched_matches" doc:"Those of them that were for enriched streams."`
	Delivered       int64  `json:"delivered" doc:"Events sent to readers, without checkpoints."`
	Readers         int64  `json:"readers" doc:"Connected now."`

	PostsPerDay uint64              `json:"posts_per_day" doc:"Over the last 24 hours, or scaled up from the time since the start."`
	Hyperbole   float64             `json:"hyperbole" doc:"Rules times posts a day: the comparisons that a plain scan would make."`
	Timelines   timelineStats       `json:"timelines" doc:"The work and the memory of timelines."`
	Search      searchStats         `json:"search" doc:"The searches and counts that have been answered."`
	Store       *storeStats         `json:"store,omitempty" doc:"Left out while the database cannot be read."`
	Enrichment  enrichmentStats     `json:"enrichment" doc:"The work of link expansion."`
	Lag         map[string]stageLag `json:"lag" doc:"By stage."`
	Uptime      float64             `json:"uptime_seconds" doc:"How long this process has run."`
	Version     string              `json:"version" doc:"The release that it runs."`
}

type timelineStats struct {
	Queues        int               `json:"queues" doc:"The homes and popular feeds that have a queue in memory."`
	QueueEntries  int               `json:"queue_entries" doc:"The keys in those queues."`
	QueueBytes    int               `json:"queue_bytes" doc:"The memory that they take."`
	PopularFeeds  int               `json:"popular_feeds" doc:"Users and feeds that are merged in when a home is read."`
	Listeners     int               `json:"listeners" doc:"Live timelines that are open now."`
	Deliveries    uint64            `json:"deliveries" doc:"Keys sent to queues."`
	Pages         map[string]uint64 `json:"pages" doc:"Pages read, by the deepest tier that each needed: queue, store or archive."`
	KeyLoads      uint64            `json:"key_loads" doc:"Reads of feeds in the store."`
	FollowerLoads uint64            `json:"follower_loads" doc:"Feeds whose followers were not in the fan-out's cache."`
	PostLoads     uint64            `json:"post_loads" doc:"Posts that were not in the cache."`
}

type stageLag struct {
	Events  uint64  `json:"events" doc:"The events that the stage has yet to handle."`
	Seconds float64 `json:"seconds" doc:"How long the oldest of them has waited."`
}

func (s *Server) addStatsRoute() {
	op := route.Operation("get-stats", "GET /v1/stats", "Read counts and lag")
	router.Handle(s.Router, route.Route{Operation: op, Scopes: route.Scopes(auth.Metrics)}, s.getStats)
}

func (s *Server) getStats(ctx context.Context, _ *struct{}) (*reply[stats], error) {
	lag := s.lag()
	// Counts should include what the caller has just sent, but an overloaded server must still answer.
	timed, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	_ = s.Matcher.WaitPlain(timed, s.Log.Head())
	body := s.allStats(ctx)
	body.Lag = lag
	body.Store = s.storeStats()
	return &reply[stats]{body}, nil
}

func (s *Server) stats() stats {
	m := s.Matcher.Stats()
	body := stats{
		Streams:         m.Streams,
		Throttled:       m.Throttled,
		Rules:           m.Rules,
		UniqueRules:     m.UniqueRules,
		Posts:           m.Posts,
		Candidates:      m.Candidates,
		Evaluated:       m.Evaluated,
		Matches:         m.Matches,
		EnrichedMatches: m.EnrichedMatches,
		PostsPerDay:     m.PostsPerDay,
		Hyperbole:       float64(m.Rules) * float64(m.PostsPerDay),
		Uptime:          seconds(s.Now().Sub(s.started)),
		Version:         s.Version,
		Search:          searchStats(s.Search.Stats()),
	}
	body.Repeats, body.Rejected = s.Intake.Counts()
	body.Enrichment = enrichmentStatsOf(m.Enrichment)
	body.Readers, body.Delivered = s.Delivery.Counts()
	t := s.Timelines.Stats(context.Background())
	body.Timelines = timelineStats{
		Queues:        t.Queues,
		QueueEntries:  t.Entries,
		QueueBytes:    t.Bytes,
		PopularFeeds:  t.PopularFeeds,
		Listeners:     t.Listeners,
		Deliveries:    t.Deliveries,
		Pages:         map[string]uint64{},
		KeyLoads:      t.KeyLoads,
		FollowerLoads: t.FollowerLoads,
		PostLoads:     t.PostLoads,
	}
	for tier, count := range t.Pages {
		body.Timelines.Pages[timeline.Tier(tier).String()] = count
	}
	return body
}

func (s *Server) lag() map[string]stageLag {
	byStage := map[string]stageLag{}
	for _, lag := range s.Log.Lags() {
		byStage[lag.Stage] = stageLag{lag.Events, seconds(lag.Age)}
	}
	return byStage
}

func seconds(d time.Duration) float64 { return float64(d.Milliseconds()) / 1000 }
