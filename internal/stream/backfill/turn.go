package backfill

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/millrace/millrace/internal/auth"
	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/stream"
	"github.com/millrace/millrace/match"
	"github.com/millrace/millrace/post"
	"github.com/millrace/millrace/rule"
)

const (
	// A turn lasts for turnTime, or for turnPerLoad times as long as loading its rules took.
	turnTime    = 100 * time.Millisecond
	turnPerLoad = 4
	// One that is held up by a slow post lets others in after longestTurn, and keeps its memory meanwhile.
	longestTurn = 2 * turnTime
	// A batch ends at batchPosts or batchBytes, so live posts never wait long behind one.
	batchPosts = 500
	batchBytes = 256 << 10
)

// errOvertaken ends a turn whose backfill has changed in the log since the turn began.
var errOvertaken = errors.New("the backfill has changed")

// turn is a spell of work on one backfill. Nothing is kept between turns, so a backfill takes memory only in its own.
type turn struct {
	*Worker
	// backfill has the progress that is in the log.
	backfill  stream.Backfill
	recipient stream.Recipient
	rules     ruleSet
	// found are the events of the next batch, which take bytes. Their rules were still the backfill's at checked.
	found   []eventlog.Event
	bytes   int
	checked eventlog.Position
}

// run calls yield within a post that is slow to match.
func (t *turn) run(ctx context.Context, yield func() bool) error {
	// The catalog is in the first partition, which may have the backfill while another still lacks posts from before it.
	if err := t.Stage.Sync(ctx, t.backfill.ID); err != nil {
		return err
	}
	began := time.Now()
	if err := t.load(ctx); err != nil || t.rules.count == 0 {
		return err
	}
	t.rules.matcher.Pace(yield)
	ends := time.Now().Add(max(turnTime, turnPerLoad*time.Since(began)))
	outOfTime := func() bool { return time.Until(ends) <= 0 }
	for {
		err := t.step(ctx, outOfTime)
		if errors.Is(err, errOvertaken) {
			return nil
		}
		if err != nil || t.backfill.Done() || outOfTime() {
			return err
		}
	}
}

func (t *turn) load(ctx context.Context) error {
	s, err := t.Catalog.StreamAt(ctx, t.backfill.Stream, t.Stage.Position())
	if err != nil || s == nil {
		return err
	}
	t.recipient = stream.Recipient{Stream: s.ID, FeedFloor: t.Feeds.Get(s.Feed).Floor}
	stored, err := t.Catalog.BackfillRules(ctx, t.backfill.ID)
	if err != nil {
		return err
	}
	index := match.New()
	t.rules = ruleSet{count: len(stored)}
	for _, r := range stored {
		parsed, err := t.Catalog.LoadRule(ctx, s.ID, r)
		if err != nil {
			return err
		}
		if parsed == nil {
			continue // an earlier release took it, and the matcher says that it now matches nothing
		}
		index.Add(match.ID(len(t.rules.ids)), parsed)
		t.rules.ids = append(t.rules.ids, r.ID)
		t.rules.parsed = append(t.rules.parsed, parsed)
		t.rules.bytes += len(r.Value) + parsed.ListSize()
	}
	t.rules.matcher = index.NewMatcher()
	return nil
}

// step finds a batch and writes it.
func (t *turn) step(ctx context.Context, outOfTime func() bool) error {
	b := &t.backfill
	defer func() {
		t.found = nil
		t.bytes = 0
		t.checked = 0
	}()
	search := poststore.Search{
		AnyOf:     &t.rules,
		Span:      eventlog.Span{After: b.Through, Before: b.Until, Forward: true},
		Expected:  batchPosts,
		OutOfTime: outOfTime,
	}
	rest, unfinished, err := t.Posts.Search(ctx, search, t.add)
	if err != nil {
		return err
	}
	through := b.Until - 1
	if unfinished {
		through = rest.After
	}
	if len(t.found) == 0 {
		return t.write(ctx, through, "")
	}
	if err := t.checkCurrent(ctx); err != nil {
		return err
	}
	refund, err := t.charge(ctx)
	if err != nil {
		return err
	}
	err = t.write(ctx, through, "")
	if err != nil {
		refund()
	}
	return err
}

func (t *turn) add(r *poststore.Result) error {
	t.recipient.Rules = t.recipient.Rules[:0]
	for _, id := range t.rules.matched {
		t.recipient.Rules = append(t.recipient.Rules, t.rules.ids[id])
	}
	e := eventlog.Event{
		Kind:    eventlog.PostBackfilled,
		ID:      []byte(r.ID),
		Version: uint32(r.Version),
		Carries: poststore.MayCarry(r.Body),
		Header:  r.Append(nil),
		Body:    slices.Clone(r.Body),
		Meta:    t.recipient.Append(nil),
	}
	t.found = append(t.found, e)
	t.bytes += len(e.ID) + len(e.Header) + len(e.Body) + len(e.Meta)
	if len(t.found) == batchPosts || t.bytes >= batchBytes {
		return poststore.ErrEnough
	}
	return nil
}

// checkCurrent ends the turn if the log has a step that it does not know of, or if a rule has left the backfill. The
// matcher would pass over a rule that is gone, but not a new one with the same id, which may have a backfill of its own.
// The sequencer guards the time from here to the write.
func (t *turn) checkCurrent(ctx context.Context) error {
	if err := t.Stage.SyncAll(ctx); err != nil {
		return err
	}
	t.checked = t.Stage.Position()
	step, rules, err := t.Catalog.BackfillState(ctx, t.backfill.ID)
	if err == nil && (step != t.backfill.Step || rules != t.rules.count) {
		return errOvertaken
	}
	return err
}

// charge counts the batch against the daily budget of the tied key that asked for it.
func (t *turn) charge(ctx context.Context) (refund func(), err error) {
	if t.backfill.Payer == "" {
		return func() {}, nil
	}
	key, err := t.Keys.Get(t.backfill.Payer)
	if err != nil {
		key = &auth.Key{ID: t.backfill.Payer} // it has been revoked, and has the default budget
	}
	quota, refund, err := t.Keys.SpendBytes(ctx, key, int64(t.bytes))
	if err == nil && quota.Refused {
		err = fault.New(fault.Busy, "budget_exceeded", "The key that asked for the backfill has used its budget for the day.")
	}
	return refund, err
}

// write logs what has been found together with the progress that it makes.
func (t *turn) write(ctx context.Context, through eventlog.SortKey, paused string) error {
	next := t.backfill
	next.Step++
	next.Through = through
	next.Posts += int64(len(t.found))
	next.Paused = paused
	var batch eventlog.Batch
	batch.Add(next.ProgressEvent(t.checked))
	for i := range t.found {
		batch.Add(&t.found[i])
	}
	if err := t.Sequencer.WriteBatch(ctx, &batch); err != nil {
		return err
	}
	if batch.Outcome(0) != eventlog.Appended {
		return errOvertaken
	}
	t.backfill = next
	return nil
}

// Up to narrowingBytes of rules, with one for each item of their lists, are looked up in the store's index. More are quicker to try on every post.
const narrowingBytes = 16 << 10

// ruleSet is a backfill's rules, as a [poststore.RuleSet].
type ruleSet struct {
	// count includes those that are not valid.
	count, bytes int
	ids          []string
	parsed       []*rule.Rule
	matcher      *match.Matcher
	// matched indexes the rules that the last post matched.
	matched []match.ID
}

func (s *ruleSet) Narrowing() ([]*rule.Rule, bool) { return s.parsed, s.bytes <= narrowingBytes }

func (s *ruleSet) Matches(p *post.Post) bool {
	s.matched = s.matcher.Match(s.matched[:0], p)
	return len(s.matched) > 0
}
