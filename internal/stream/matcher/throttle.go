package matcher

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/millrace/millrace/internal/base/retry"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/stream"
	"github.com/millrace/millrace/internal/stream/matches"
	"github.com/millrace/millrace/match"
	"github.com/millrace/millrace/rule"
)

const (
	// The work on one post is divided among the streams this often, for their usage.
	sampleEvery = 100 * time.Millisecond
	// suspectPosts of a run, the costliest, are looked at to find who has overdrawn the pool.
	suspectPosts = 3

	// A change of more than largeChange bytes would hold up the lane for tens of milliseconds. So while posts are coming
	// for other streams, a runner takes it in, unless the stream has so many rules that moving them would be worse.
	largeChange    = 256 << 10
	mostRulesMoved = 100_000
	// Regular expressions of largeRegexSize may take as long to compile.
	largeRegexSize = 50_000
	// A stream that has not been throttled for forgiveAfter starts again at the shortest stay.
	forgiveAfter = time.Hour
)

// leastStay is how long a stream stays throttled at least, so that one near the limit does not flap.
var leastStay = retry.Backoff{First: 2 * time.Second, Longest: 10 * time.Minute}

// reason says why a stream is matched apart.
type reason string

const (
	tooMuchWork  reason = "its rules take more than its share of matching time"
	tooManyBytes reason = "its matches take more than their share of the retention"
	asBefore     reason = "it was throttled before the matcher started"
	indexing     reason = "it is taking in a large change to its rules"
)

// throttling is what a lane knows of a stream that is matched apart, or has been.
type throttling struct {
	// episodes counts the times that it has been throttled lately, the last of which ended at rejoined.
	episodes int
	rejoined time.Time
	// incoming are its rules while they are being put back into the shared index. Until they are all in, changes to them
	// wait in deferred.
	incoming *streamRules
	loading  bool
	deferred []*stream.Change
}

// budget is a lane's account of what its streams use.
type budget struct {
	work, bytes debt
	// withinAllowances is the part of a post's work that the streams' own allowances covered when last looked at.
	withinAllowances int64
	// unsampled is the work since sampledAt, which has yet to be divided among the streams.
	unsampled int64
	sampledAt time.Time
	// owing is the stretch, up to checkedAt, since the streams last owed no bytes. savers are those that saved any in it.
	owing     stretch
	checkedAt time.Time
	savers    []*streamRules
	// auditor matches posts again to see where their work goes.
	auditor worker
}

// checkWork throttles streams if the last run of posts overdrew the pool. It comes before the run is delivered, so that
// such a stream's matches never reach the hub.
func (l *lane) checkWork(ctx context.Context, frame *eventlog.Frame) {
	b := &l.budget
	results := l.workers.results
	overdrawn := false
	for i := range results {
		r := &results[i]
		overdrawn = b.work.add(r.cost, r.weight*(workPool+b.withinAllowances), workBurst) || overdrawn
	}
	b.unsampled += l.workers.cost.Load()
	if overdrawn {
		b.work = 0
		suspects := slices.SortedFunc(slices.Values(results), func(a, b result) int { return cmp.Compare(b.cost, a.cost) })
		count := min(len(suspects), suspectPosts)
		if suspects[0].cost > workBurst {
			count = 1
		}
		l.throttleGreediest(ctx, l.audit(frame, suspects[:count]))
		return
	}
	if b.unsampled > 0 && time.Since(b.sampledAt) >= sampleEvery {
		i := rand.N(len(results))
		l.audit(frame, results[i:i+1])
	}
}

// audit is how the work on some posts divides among the streams.
type audit struct {
	costs map[*streamRules]float64
	// weight is that of the posts. unowned is set if most of their work went on rules that have been deleted.
	weight  int64
	unowned bool
}

// audit matches some posts of the last run again, and takes them as a sample for the streams' usage.
func (l *lane) audit(frame *eventlog.Frame, posts []result) audit {
	b := &l.budget
	own := &b.auditor
	a := audit{costs: map[*streamRules]float64{}}
	var total, owned float64
	chargeOwner := func(owner *streamRules, cost float64) {
		if owner != nil && owner.stream != nil {
			a.costs[owner] += cost
			owned += cost
		}
	}
	charge := func(id match.ID, cost float64) { chargeOwner(l.set.labels.at(id).owner, cost) }
	for i := range posts {
		a.weight += posts[i].weight
		total += float64(posts[i].cost)
		frame.Read(posts[i].position, &own.event)
		if posts[i].cost == 0 || !l.workers.decode(own) {
			continue
		}
		own.ids = own.rules.Attribute(own.ids[:0], &own.post, charge)
		own.rules.AttributeLists(func(list *rule.List, cost float64) { chargeOwner(l.set.listOwners[list], cost) })
		own.ids = own.implied.Attribute(own.ids, &own.post, charge)
		for _, id := range own.ids {
			charge(id, labelByteCost*float64(len(l.set.labels.at(id).json)))
		}
	}
	a.unowned = owned < total/2
	if owned == 0 {
		return a
	}
	b.withinAllowances = 0
	for owner, cost := range a.costs {
		b.withinAllowances += min(int64(cost)/a.weight, workAllowed(len(owner.ids)))
		l.service.ledger.addWork(owner.stream.id, int64(float64(b.unsampled)*cost/max(total, owned)))
	}
	b.unsampled = 0
	b.sampledAt = time.Now()
	return a
}

// throttleGreediest throttles the stream that is furthest above its allowance, and any other that overdraws the pool
// with one post. If the rest are still too much together, they will soon overdraw it again.
func (l *lane) throttleGreediest(ctx context.Context, a audit) {
	if a.unowned {
		l.retune.Notify() // tuning sweeps what deleted rules leave in the index
	}
	excess := func(owner *streamRules) int64 { return int64(a.costs[owner]) - a.weight*workAllowed(len(owner.ids)) }
	var greediest *streamRules
	var throttled []*streamRules
	var sum int64
	for owner := range a.costs {
		sum += max(0, excess(owner))
		if greediest == nil || excess(owner) > excess(greediest) {
			greediest = owner
		}
		if excess(owner) > workBurst {
			throttled = append(throttled, owner)
		}
	}
	if len(throttled) == 0 && sum > a.weight*workPool {
		throttled = append(throttled, greediest)
	}
	for _, owner := range throttled {
		if owner.active {
			l.throttle(ctx, owner.stream, l.position, tooMuchWork)
		} else {
			l.dropIncoming(owner.stream)
		}
	}
}

// checkBytes throttles the stream that saves most, if the last run of posts overdrew the pool. Its hits then go to a
// journal of its own, where they shorten nobody else's retention.
func (l *lane) checkBytes(ctx context.Context) {
	b := &l.budget
	config := &l.service.config
	run := stretch{events: len(l.workers.results), elapsed: time.Since(b.checkedAt)}
	b.checkedAt = b.checkedAt.Add(run.elapsed)
	saved := 0
	for i := range l.workers.results {
		run.bytes += l.workers.results[i].size
		saved += l.workers.results[i].saved
	}
	burst := byteBurst(config)
	overdrawn := b.bytes.add(int64(saved), run.bytePool(config), burst)
	if b.bytes == 0 {
		b.forgetBytes()
		return
	}
	b.noteBytes(run, l.workers.results)
	if !overdrawn {
		return
	}
	var greediest *streamRules
	var most, sum int64
	for _, owner := range b.savers {
		excess := owner.savedBytes - b.owing.bytesAllowed(len(owner.ids))
		if !owner.active || excess <= 0 {
			continue
		}
		sum += excess
		if excess > most {
			greediest = owner
			most = excess
		}
	}
	if sum > b.owing.bytePool(config)+burst/2 {
		l.throttle(ctx, greediest.stream, l.position, tooManyBytes)
		return // the debt stays, for any other stream that has a part in it
	}
	b.forgetBytes()
}

func (b *budget) noteBytes(run stretch, results []result) {
	b.owing.events += run.events
	b.owing.bytes += run.bytes
	b.owing.elapsed += run.elapsed
	for i := range results {
		for _, matched := range results[i].labels {
			if matched.owner.savedBytes == 0 {
				b.savers = append(b.savers, matched.owner)
			}
			matched.owner.savedBytes += int64(matched.saved)
		}
	}
}

func (b *budget) forgetBytes() {
	for _, owner := range b.savers {
		owner.savedBytes = 0
	}
	b.savers = nil
	b.owing = stretch{}
	b.bytes = 0
}

func isLarge(c *stream.Change) bool { return c.Size > largeChange || c.RegexSize > largeRegexSize }

// holdsUpOthers reports whether applying a change to a stream in the lane would keep other streams' posts waiting. One
// that fills a feed is not moved for rules, since wait=true could no longer cover the feed. Compiling many regular
// expressions, or reading a list whose draft the lane has missed, may take seconds. So those count whatever the feed,
// and also for the post that has yet to come.
func (l *lane) holdsUpOthers(s *liveStream, c *stream.Change, at eventlog.SortKey) bool {
	switch {
	case len(l.streams) == 1:
		return false
	case c.Action == stream.ChangeList:
		return c.List.Action == stream.PublishDraft && !l.set.hasDraft(s.rules.lists[c.Name], &c.List)
	}
	postsAreComing := at.UnixMilli()-l.lastPost.UnixMilli() < time.Second.Milliseconds()
	hasNoFeed := s.settings.Feed == "" && c.Settings.Feed == ""
	return len(s.rules.ids) <= mostRulesMoved && (c.RegexSize > largeRegexSize || isLarge(c) && postsAreComing && hasNoFeed)
}

// throttle takes a stream out of the shared index, and starts a runner that matches what follows a position.
func (l *lane) throttle(ctx context.Context, s *liveStream, since eventlog.Position, why reason) {
	rules := 0
	if s.rules != nil {
		since = max(since, s.savedThrough)
		rules = len(s.rules.ids)
		l.set.retire(s.rules)
	}
	l.forgetSettings(s)
	s.memory = stream.Memory{}
	var stay time.Duration
	if why != indexing {
		if time.Since(s.throttling.rejoined) > forgiveAfter {
			s.throttling.episodes = 0
		}
		s.throttling.episodes++
		stay = leastStay.After(s.throttling.episodes)
		l.warnThrottled(s, why)
	}
	r := newRunner(l, s, since, why, stay, rules)
	ctx, r.stop = context.WithCancel(ctx)
	l.mu.Lock()
	l.runners[s.id] = r
	l.mu.Unlock()
	l.running.Go(func() {
		defer r.stop()
		r.run(ctx)
	})
	l.hurry.Notify() // the runner starts once this is on record
}

func (l *lane) warnThrottled(s *liveStream, why reason) {
	l.logger.Warn("a stream is throttled: it is matched apart from the others, and may lag",
		"stream", s.name, "why", string(why))
}

// markThrottled sends the readers of throttled streams to those streams' own journals, up to a position.
func (l *lane) markThrottled(through eventlog.Position) {
	for _, r := range l.runners {
		if through > max(r.since, r.shared.savedThrough) {
			l.hub.Add(r.shared.mailbox, matches.Hit{Position: through, Kind: matches.Throttled, Detail: uint64(r.since)}, "")
		}
	}
}

// endRunner forgets a stream's runner, and with it any backlog.
func (l *lane) endRunner(s *liveStream) {
	l.dropIncoming(s)
	l.runners[s.id].stop()
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.runners, s.id)
}

// dropIncoming gives up putting a stream back into the shared index. Its runner will try again.
func (l *lane) dropIncoming(s *liveStream) {
	t := &s.throttling
	if t.incoming != nil {
		l.set.retire(t.incoming)
	}
	t.incoming = nil
	t.deferred = nil
}

// changeThrottled is what the lane does with a change to a throttled stream. Its runner applies the change by itself.
func (l *lane) changeThrottled(s *liveStream, c *stream.Change) error {
	t := &s.throttling
	if c.Action == stream.Put {
		s.setSettings(c.Settings)
	}
	switch {
	case t.incoming == nil, c.Action == stream.Put && !t.incoming.implied:
	case c.Action == stream.Put, isLarge(c), c.List.Action == stream.PublishDraft:
		l.dropIncoming(s)
	case c.List.IsOfDraft():
	default:
		if err := c.DecodeRules(); err != nil {
			return err
		}
		if t.loading {
			t.deferred = append(t.deferred, c)
		} else {
			l.set.apply(t.incoming, c, 0)
		}
	}
	return nil
}
