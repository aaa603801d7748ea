package network

import (
	"strings"
	"time"
)

// revisionMicros returns the Unix microsecond in a repository's revision, or zero if it is not a TID: 13 digits of
// base 32, whose last two name the clock.
func revisionMicros(rev string) int64 {
	const digits = "234567abcdefghijklmnopqrstuvwxyz"
	if len(rev) != 13 {
		return 0
	}
	var micros int64
	for i := range 11 {
		digit := strings.IndexByte(digits, rev[i])
		if digit < 0 {
			return 0
		}
		micros = micros<<5 | int64(digit)
	}
	return micros
}

// resyncs remembers the latest #sync of each account, after which Jetstream v2 sends all the account's records again.
// They look like new ones, but for having the revision and the time of the #sync.
type resyncs map[string]resync

type resync struct {
	rev string
	at  time.Time
}

// maxResyncs bounds the memory. The records follow their #sync directly, so few are needed.
const maxResyncs = 10_000

func (r *resyncs) begin(did, rev string, at time.Time) {
	if *r == nil || len(*r) >= maxResyncs {
		*r = resyncs{}
	}
	(*r)[did] = resync{rev: rev, at: at}
}

// resyncGrace is how recent a resent post must be to count as new. The commit that sets off a resync arrives only so.
const resyncGrace = 10 * time.Minute

// isOld reports whether a record is one that a resync sends again, and was written well before.
func (r resyncs) isOld(did, rev string, at, createdAt time.Time) bool {
	last, found := r[did]
	if !found || rev != last.rev && !at.Equal(last.at) {
		return false
	}
	return at.Sub(createdAt).Abs() > resyncGrace
}
