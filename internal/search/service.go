package search

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/stream/catalog"
	"github.com/millrace/millrace/internal/timeline"
	"github.com/millrace/millrace/rule"
)

// Service runs searches. Its methods may be called from any goroutine.
type Service struct {
	posts     *poststore.Store
	timelines *timeline.Service
	streams   *catalog.Manager
	timeLimit time.Duration
	admission *admission

	pages, counts, endedEarly, refused atomic.Uint64
}

// New returns a service whose searches end early once they have taken timeLimit.
func New(posts *poststore.Store, timelines *timeline.Service, streams *catalog.Manager, timeLimit time.Duration) *Service {
	return &Service{posts: posts, timelines: timelines, streams: streams, timeLimit: timeLimit, admission: newAdmission()}
}

// Query is what a search looks for. If its rule is not valid, the search fails with a [*rule.Error].
type Query struct {
	Caller Caller
	Rule   string
	Span   eventlog.Span
	// WithPrivate also finds the followers-only posts that the viewer of a page may see.
	WithPrivate bool
	// Highlight adds to each item of a page where the rule matched.
	Highlight bool
	// ToRank says that the items will only be scored, so they get no highlights or profiles.
	ToRank bool
}

// Stats counts work from the start of the process.
type Stats struct {
	Pages, Counts uint64
	// EndedEarly are the pages and counts that ran out of time. Refused never got a turn.
	EndedEarly, Refused uint64
	// Slow are open now.
	Slow int
}

// Stats returns the counts so far.
func (s *Service) Stats() Stats {
	return Stats{
		Pages:      s.pages.Load(),
		Counts:     s.counts.Load(),
		EndedEarly: s.endedEarly.Load(),
		Refused:    s.refused.Load(),
		Slow:       s.admission.slowSearches(),
	}
}

// Newest returns the key up to which every post has been stored, so that a poll from it misses nothing.
func (s *Service) Newest(ctx context.Context) (eventlog.SortKey, error) {
	return s.timelines.Newest(ctx)
}

// Parse returns a query's rule, with its lists and DIDs.
func (s *Service) Parse(ctx context.Context, q Query) (*rule.Rule, error) {
	parsed, err := rule.Parse(q.Rule)
	if err != nil {
		return nil, err
	}
	return s.streams.Bind(ctx, parsed, q.Rule, q.Caller.Key)
}

// itemBytes of a rule are about as wide as one item of a list.
const itemBytes = 8

// run calls work once the query has been admitted. A long rule is parsed only then, so that a waiting search holds little
// more memory than its request. The caller must have waited for the store, as no turn should be spent on that.
func (s *Service) run(ctx context.Context, q Query, work func(poststore.Search) error) (err error) {
	var parsed *rule.Rule
	width := len(q.Rule)
	if width <= wideRule {
		if parsed, err = s.Parse(ctx, q); err != nil {
			return err
		}
		width += itemBytes * parsed.ListSize()
	}
	t, err := s.admission.enter(ctx, q.Caller, width, s.timeLimit)
	if err != nil {
		s.refused.Add(1)
		return err
	}
	defer t.leave()
	if parsed == nil {
		if parsed, err = s.Parse(ctx, q); err != nil {
			return err
		}
	}
	err = work(poststore.Search{Rule: parsed, Span: q.Span, CaughtUp: true, OutOfTime: t.outOfTime, Yield: t.yield})
	if t.timedOut {
		s.endedEarly.Add(1)
	}
	return err
}

// Within narrows a span to the keys from since and before until. A zero time sets no bound.
func Within(span eventlog.Span, since, until time.Time) eventlog.Span {
	if !since.IsZero() {
		span.After = max(span.After, keyAt(since)-1)
	}
	if !until.IsZero() {
		span.Before = min(span.Before, keyAt(until))
	}
	return span
}

// keyAt is eventlog.KeyAt for a time that may be later than any key's.
func keyAt(t time.Time) eventlog.SortKey {
	if t.UnixMilli() >= eventlog.MaxKey.UnixMilli() {
		return eventlog.MaxKey
	}
	return eventlog.KeyAt(t)
}
