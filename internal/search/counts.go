package search

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/poststore"
)

// MaxBuckets is the most that one count returns. They are the newest.
const MaxBuckets = 50_000

// Counts says how many public posts match a rule.
type Counts struct {
	Total int
	// Buckets are oldest first, and leave out those that are empty.
	Buckets []Bucket
	// CompleteSince is zero unless the count ended early. It is then exact from this time on, and has nothing earlier.
	CompleteSince time.Time
}

// Bucket is the count of one interval.
type Bucket struct {
	Start time.Time
	Count int
}

// ParseInterval returns the length of the interval with a name. The default is an hour.
func ParseInterval(name string) (time.Duration, error) {
	switch name {
	case "minute":
		return time.Minute, nil
	case "hour", "":
		return time.Hour, nil
	case "day":
		return 24 * time.Hour, nil
	}
	return 0, fault.New(fault.Invalid, "invalid_request", "Posts cannot be counted by %s. Use minute, hour or day.",
		input.Quote(name))
}

// Count counts the public results of a query, in intervals of UTC.
func (s *Service) Count(ctx context.Context, q Query, interval time.Duration) (Counts, error) {
	if err := s.posts.AwaitChanges(ctx); err != nil {
		return Counts{}, err
	}
	width := interval.Milliseconds()
	bucketOf := func(key eventlog.SortKey) int64 { return key.UnixMilli() / width }
	var found poststore.Counts
	err := s.run(ctx, q, func(search poststore.Search) (err error) {
		found, err = s.countWholeMilliseconds(ctx, search, bucketOf)
		return err
	})
	if err != nil {
		return Counts{}, err
	}
	s.counts.Add(1)

	counts := Counts{Buckets: make([]Bucket, 0, len(found.Buckets))}
	for bucket, count := range found.Buckets {
		counts.Buckets = append(counts.Buckets, Bucket{time.UnixMilli(bucket * width).UTC(), count})
	}
	slices.SortFunc(counts.Buckets, func(a, b Bucket) int { return cmp.Compare(a.Start.Unix(), b.Start.Unix()) })
	if found.Incomplete {
		counts.CompleteSince = (found.After + 1).Time()
	}
	if excess := len(counts.Buckets) - MaxBuckets; excess > 0 {
		counts.Buckets = counts.Buckets[excess:]
		counts.CompleteSince = counts.Buckets[0].Start
	}
	for _, bucket := range counts.Buckets {
		counts.Total += bucket.Count
	}
	return counts, nil
}

// countWholeMilliseconds finishes the millisecond in which the time ran out, so that a time can say where to carry on.
func (s *Service) countWholeMilliseconds(
	ctx context.Context, search poststore.Search, bucketOf func(eventlog.SortKey) int64,
) (poststore.Counts, error) {
	counts, err := s.posts.Count(ctx, search, bucketOf)
	if err != nil || !counts.Incomplete {
		return counts, err
	}
	whole := search.Span
	search.Span.Before = counts.After + 1
	search.Span.After = max(whole.After, eventlog.KeyAt(time.UnixMilli(counts.After.UnixMilli()))-1)
	search.OutOfTime = nil
	rest, err := s.posts.Count(ctx, search, bucketOf)
	for bucket, count := range rest.Buckets {
		counts.Buckets[bucket] += count
	}
	counts.After = search.Span.After
	counts.Incomplete = counts.After > whole.After
	return counts, err
}
