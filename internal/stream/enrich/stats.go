package enrich

// Stats counts from the start of the process.
type Stats struct {
	// InTime posts had all their lookups done, Late ones were released without, and Waiting ones are still held.
	InTime, Late uint64
	Waiting      int
	LookupStats
}

// LookupStats describes the queue.
type LookupStats struct {
	// Fetched lookups have ended, the Failed among them. Reused ones took another's fetch or its cached result.
	Fetched, Failed, Reused uint64
	Queued, Fetching        int
}

// Stats returns the stage's counts.
func (s *Stage) Stats() Stats {
	stats := Stats{InTime: s.inTime.Load(), Late: s.late.Load(), Waiting: s.waiting.count()}
	s.queue.mu.Lock()
	defer s.queue.mu.Unlock()
	stats.LookupStats = s.queue.stats
	return stats
}
