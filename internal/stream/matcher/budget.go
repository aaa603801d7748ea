package matcher

import (
	"time"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/stream/matches"
)

// Each stream has an allowance of work for every post, which grows with its rules. What streams use beyond their
// allowances comes out of one pool. Both are in the units of match.Matcher.Cost, for a post of weight one. For
// comparison, a million ordinary rules cost about 4,000.
const (
	workPool      = 100_000
	workAllowance = 500
	rulesPerWork  = 50
	// workBurst is how far the pool may be overdrawn, which is about 10 ms.
	workBurst = 10_000_000

	// labelByteCost is the work of copying a byte of a rule's id or tag to its readers.
	labelByteCost = 3
	// A post's weight is one more for each weightBytes of it, since a long post has more words to look up.
	weightBytes = 1024
)

// Saved bytes are budgeted in the same way, for every event. The pool is a share of the retention.
const (
	byteAllowance = 24
	rulesPerByte  = 5000
	// The pool may be overdrawn by the retention's bytes over byteBurstShare, or by leastByteBurst.
	byteBurstShare = 64
	leastByteBurst = 64 << 10
)

func weightOf(e *eventlog.Event) int64 { return 1 + int64(len(e.Body))/weightBytes }

func workAllowed(rules int) int64 { return workAllowance + int64(rules)/rulesPerWork }

// stretch is a part of the log: its events and their bytes, and the time that it took to match them.
type stretch struct {
	events, bytes int
	elapsed       time.Duration
}

func (s stretch) bytesAllowed(rules int) int64 {
	return int64(s.events) * (byteAllowance + int64(rules)/rulesPerByte)
}

// bytePool is a share of what the log took, which is the limit while retention goes by size, and of what it could have
// taken in that time, which is the limit while it goes by age.
func (s stretch) bytePool(c *Config) int64 {
	byAge := float64(c.RetentionBytes) * s.elapsed.Seconds() / max(c.Retention.Seconds(), 1)
	return (int64(s.bytes) + int64(byAge)) / matches.ThrottledShare
}

func byteBurst(c *Config) int64 { return max(leastByteBurst, int64(c.RetentionBytes/byteBurstShare)) }

// debt is a leaky bucket: how far a pool has been overdrawn.
type debt int64

// add takes what was used and what was allowed, and reports whether the debt is then above burst.
func (d *debt) add(used, allowed, burst int64) bool {
	owed := max(0, int64(*d)+used-allowed)
	*d = debt(min(owed, burst))
	return owed > burst
}
