package eventlog

import (
	"math"
	"time"
)

// SortKey orders events by time: Unix milliseconds, a bit that marks imported
// history, and a counter. The sequencer's keys rise even if the clock falls.
type SortKey int64

const (
	counterBits = 19
	timeShift   = counterBits + 1
)

// MaxKey is after every key, as zero is before them.
const MaxKey SortKey = math.MaxInt64

// KeyAt returns the lowest key that could be given at t.
func KeyAt(t time.Time) SortKey { return SortKey(max(0, t.UnixMilli()) << timeShift) }

// ImportKeys returns the range of keys that is kept for history from one millisecond.
func ImportKeys(unixMilli int64) (first, last SortKey) {
	first = SortKey(unixMilli<<timeShift | 1<<counterBits)
	return first, first + 1<<counterBits - 1
}

// IsImported reports whether the key is in one of the ranges of ImportKeys.
func (k SortKey) IsImported() bool { return k&(1<<counterBits) != 0 }

// UnixMilli returns the time at which the key was given.
func (k SortKey) UnixMilli() int64 { return int64(k >> timeShift) }

// Time returns the key's millisecond, in UTC.
func (k SortKey) Time() time.Time { return time.UnixMilli(k.UnixMilli()).UTC() }

// next returns the first of count consecutive keys after k.
func (k SortKey) next(unixMilli int64, count int) SortKey {
	if int(k&(1<<counterBits-1))+count >= 1<<counterBits {
		unixMilli = max(unixMilli, k.UnixMilli()+1)
	}
	return max(k+1, SortKey(unixMilli<<timeShift))
}

// Span is the keys between two, neither included. It is read newest first, unless it is Forward.
type Span struct {
	After, Before SortKey
	Forward       bool
}

// Past returns what is left of the span once k has been read.
func (s Span) Past(k SortKey) Span {
	if s.Forward {
		s.After = k
	} else {
		s.Before = k
	}
	return s
}
