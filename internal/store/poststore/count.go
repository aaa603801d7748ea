package poststore

import (
	"context"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/fulltext"
	"github.com/millrace/millrace/internal/store/segment"
)

// countStep documents of each segment are counted between two looks at the time.
const countStep = 2 << 20

// Counts says how many public posts match a rule.
type Counts struct {
	// Buckets leaves out those that are empty.
	Buckets map[int64]int
	// Incomplete is set if the time ran out. The counts are then exact for the keys after After, and have no others.
	Incomplete bool
	After      eventlog.SortKey
}

// Count counts the results of a search, newest first. bucketOf names the bucket of a key, and must not fall as keys
// rise. Posts that postings alone decide are not read.
func (s *Store) Count(ctx context.Context, search Search, bucketOf func(eventlog.SortKey) int64) (Counts, error) {
	if !search.CaughtUp {
		if err := s.AwaitChanges(ctx); err != nil {
			return Counts{}, err
		}
	}
	search.Reader = nil
	plan := fulltext.NewPlan(search.Rule, withID)
	c := counter{
		store:    s,
		search:   search,
		certain:  segment.And(plan.Certain, searchable(false)),
		unsure:   segment.And(plan.Unsure, searchable(false)),
		bucketOf: bucketOf,
	}
	c.search.Span.Forward = false
	c.search.Expected = readStep
	counts := Counts{Buckets: map[int64]int{}}
	for rest := &c.search.Span; ; {
		var part Counts
		err := s.index.Read(ctx, func(snapshot *segment.Snapshot) (err error) {
			part, err = c.countNewest(ctx, snapshot)
			return err
		})
		if err != nil {
			return Counts{}, err
		}
		for bucket, count := range part.Buckets {
			counts.Buckets[bucket] += count
		}
		counts.After = part.After
		if part.After <= rest.After {
			return counts, nil
		}
		rest.Before = part.After + 1
		if part.Incomplete || search.OutOfTime != nil && search.OutOfTime() {
			counts.Incomplete = true
			return counts, nil
		}
	}
}

// AwaitChanges is AwaitEdits for deletes and hidings too. Postings know nothing of those until they are stored.
func (s *Store) AwaitChanges(ctx context.Context) error {
	return s.stage.Sync(ctx, eventlog.Position(max(s.lastEdit.Load(), s.lastWithheld.Load())))
}

type counter struct {
	store           *Store
	search          Search
	certain, unsure segment.Query
	bucketOf        func(eventlog.SortKey) int64
}

// countNewest counts the newest part of the span. Both halves use one snapshot, so that no post is in both.
func (c *counter) countNewest(ctx context.Context, snapshot *segment.Snapshot) (Counts, error) {
	search := c.search
	search.Span = snapshot.NewestPart(search.Span, c.certain.StepLimit(countStep))
	part := search.Span
	counts := Counts{Buckets: map[int64]int{}}
	run := c.store.newSearchRun(search, c.unsure, func(r *Result) error {
		counts.Buckets[c.bucketOf(r.Key)]++
		return nil
	})
	if err := run.scanSnapshot(ctx, snapshot); err != nil {
		return Counts{}, err
	}
	if run.unfinished {
		part.After = run.Span.Before - 1
		counts.Incomplete = true
	}
	counts.After = part.After
	return counts, snapshot.Count(ctx, c.certain, part, c.bucketOf, counts.Buckets)
}
