package stream

import "time"

// Day counts days in UTC since 1970.
type Day int64

// DayOf returns the day of a time in Unix milliseconds.
func DayOf(unixMilli int64) Day { return Day(unixMilli / (24 * time.Hour).Milliseconds()) }

// DayCount is how many posts and edits a stream has matched so far in one day of the log's time. It follows from the
// log alone and only rises, so two counts of the same day are merged by taking the larger.
type DayCount struct {
	Day Day `json:"day"`
	// Matches were given to the stream, and LeftOut were past its daily limit.
	Matches int64 `json:"matches"`
	LeftOut int64 `json:"left_out"`
	// Duplicates were left out as copies.
	Duplicates int64 `json:"duplicates,omitzero"`
}

// Total returns the matches of every kind.
func (c DayCount) Total() int64 { return c.Matches + c.LeftOut + c.Duplicates }

// Usage is what a stream has used over some time.
type Usage struct {
	Matches, LeftOut, Duplicates int64
	// Deliveries counts the events sent to readers and webhooks, with replays and without checkpoints.
	Deliveries int64
	// MatchingShare estimates the stream's part, from 0 to 1, of the work of matching for all streams.
	MatchingShare float64
}

// State is what a stream holds, what it has used, and how it is being matched.
type State struct {
	Size
	Today, Total Usage
	Progress
	// Backfill is the oldest of its unfinished Backfills, or nil.
	Backfill  *Backfill
	Backfills int
}

// Progress says whether a stream is matched apart from the others, and how far behind it then is.
type Progress struct {
	// Throttled means that its rules cost too much, and Indexing that it is taking in a large change to them.
	Throttled, Indexing bool
	// LagMillis is the age of the oldest event that it has yet to match.
	LagMillis int64
}
