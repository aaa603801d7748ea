package stream

import (
	"math"
	"time"

	"github.com/millrace/millrace/match"
)

// Stats describes the matcher. Its work is counted from the start of the process.
type Stats struct {
	Streams int
	match.Size
	match.Work
	PostsPerDay uint64
}

// Stats returns the matcher's counts.
func (m *Matcher) Stats() Stats {
	stats := Stats{Streams: m.hub.streams(), Size: m.book.written.Size()}
	m.mu.Lock()
	defer m.mu.Unlock()
	stats.Work, stats.PostsPerDay = m.work, m.rate.perDay()
	return stats
}

func (m *Matcher) count(work match.Work) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.work = m.work.Plus(work)
	m.rate.add(work.Posts)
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
		bucket.minute, bucket.count = minute, 0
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
