package matcher

import (
	"math"
	"time"

	"github.com/millrace/millrace/internal/stream"
	"github.com/millrace/millrace/internal/stream/enrich"
	"github.com/millrace/millrace/match"
)

// Stats describes the matcher. Its work is counted from the start of the process.
type Stats struct {
	// Throttled counts those of Streams that are matched apart from the others.
	Streams, Throttled int
	match.Size
	match.Work
	// EnrichedMatches are those of Matches that were for enriched streams.
	EnrichedMatches uint64
	PostsPerDay     uint64
	Enrichment      enrich.Stats
}

// Stats returns the counts of what runs in this process.
func (s *Service) Stats() (stats Stats) {
	if running := s.matcher.Load(); running != nil {
		stats = running.stats()
	}
	if stage := s.enrichment.Load(); stage != nil {
		stats.Enrichment = stage.Stats()
	}
	return stats
}

// stats returns the counts of both lanes together. A post counts once, and a rule that is on both lanes is unique on
// each.
func (m *Matcher) stats() Stats {
	stats := m.plain.stats()
	other := m.enriched.stats()
	stats.Throttled += other.Throttled
	stats.Streams += other.Streams
	stats.Size = match.Size{
		Rules:       stats.Rules + other.Rules,
		UniqueRules: stats.UniqueRules + other.UniqueRules,
		Branches:    stats.Branches + other.Branches,
	}
	other.Posts = 0
	stats.EnrichedMatches = other.Matches
	stats.Work = stats.Plus(other.Work)
	return stats
}

// StreamsByShard returns how many streams, of both lanes, this process matches in each shard.
func (s *Service) StreamsByShard() []int {
	counts := make([]int, stream.Shards)
	running := s.matcher.Load()
	if running == nil {
		return counts
	}
	running.plain.hub.CountByShard(counts)
	running.enriched.hub.CountByShard(counts)
	return counts
}

func (l *lane) stats() Stats {
	stats := Stats{Streams: l.hub.Streams(), Size: l.set.rules.Size()}
	stats.Rules = int(l.set.activeRules.Load())
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, r := range l.runners {
		status := r.status.Load()
		stats.Rules += status.rules
		if status.Throttled {
			stats.Throttled++
		}
	}
	stats.Work = l.work
	stats.PostsPerDay = l.rate.perDay()
	return stats
}

func (l *lane) count(work match.Work) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.work = l.work.Plus(work)
	l.rate.add(work.Posts)
}

const minutesPerDay = 24 * 60

// dailyRate counts by the minute over the last day.
type dailyRate struct {
	now     func() time.Time
	since   time.Time
	minutes [minutesPerDay]struct {
		minute int64
		count  uint64
	}
}

func (r *dailyRate) elapsed() time.Duration { return max(0, r.now().Sub(r.since)) }

func (r *dailyRate) add(n uint64) {
	minute := int64(r.elapsed() / time.Minute)
	bucket := &r.minutes[minute%minutesPerDay]
	if bucket.minute != minute {
		bucket.minute = minute
		bucket.count = 0
	}
	bucket.count += n
}

// perDay is the last day's count. Before a day has passed it is scaled up, from no less than a second.
func (r *dailyRate) perDay() uint64 {
	elapsed := r.elapsed()
	var total uint64
	for _, bucket := range &r.minutes {
		if bucket.minute > int64(elapsed/time.Minute)-minutesPerDay {
			total += bucket.count
		}
	}
	return uint64(math.Round(float64(total) * max(1, 24/max(elapsed, time.Second).Hours())))
}
