package matcher

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/millrace/millrace/internal/base/retry"
	"github.com/millrace/millrace/internal/codec/rulefile"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/stream"
	"github.com/millrace/millrace/internal/stream/enrich"
	"github.com/millrace/millrace/internal/stream/matches"
)

const (
	// A runner saves a segment once it has this many bytes of hits, or has had any progress unsaved for this long.
	runnerSegmentBytes = 512 << 10
	runnerSegmentAge   = 250 * time.Millisecond
	// runnerWriteRate, in bytes a second, keeps a runner's writes from delaying the log's.
	runnerWriteRate = 8 << 20
	// rulePage rules are read from the catalog at a time, and up to ruleStepBytes of them are indexed in one turn.
	rulePage, ruleStepBytes = 1000, 32 << 10
	// A runner tunes its index after this many posts, and then after four times as many each time.
	firstTune = 500
	// After longestTurn a runner lets others in, even within one post.
	longestTurn = 25 * time.Millisecond
)

var runnerBackoff = retry.Backoff{First: 100 * time.Millisecond, Longest: 30 * time.Second}

// runner matches one throttled stream by itself, with an index and a position of its own. It follows its lane, and holds
// back nothing: if the log is purged past it, it goes on from what is left.
type runner struct {
	lane *lane
	// shared is the stream as the lane has it. Only the lane's goroutine uses what can change of it.
	shared *liveStream
	// since is where the stream was throttled, and countThen its count there.
	since     eventlog.Position
	countThen stream.DayCount
	stop      context.CancelFunc
	status    atomic.Pointer[runnerStatus]

	// The rest is the runner's own. It may rejoin from stayUntil on, if it owes nothing.
	why         reason
	stayUntil   time.Time
	failedTries int
	work, bytes debt
	// proceed is asked within a post that is slow to match. It belongs to the current turn.
	proceed func() bool

	stream   *liveStream
	set      *ruleSet
	workers  *workers
	filer    filer
	results  *enrich.Follower
	position eventlog.Position
	// deleted is set at the stream's deletion. posts counts those matched, and nextTune is the count to tune at.
	deleted         bool
	posts, nextTune int

	// hits are those after saved, over the stretch unsaved, which began at savedAt.
	journal *matches.StreamJournal
	hits    *matches.Hits
	saved   eventlog.Position
	unsaved stretch
	savedAt time.Time
}

// runnerStatus is what other goroutines see of a runner.
type runnerStatus struct {
	stream.Progress
	rules  int
	counts [2]stream.DayCount
	// behind is the key of an event that the runner has yet to finish, or zero if it has caught up.
	behind eventlog.SortKey
}

func newRunner(l *lane, s *liveStream, since eventlog.Position, why reason, stay time.Duration, rules int) *runner {
	r := &runner{lane: l, shared: s, since: since, countThen: s.count, why: why, stayUntil: time.Now().Add(stay)}
	if why != indexing {
		r.work = workBurst
	}
	r.status.Store(&runnerStatus{Progress: r.progress(), rules: rules, counts: [...]stream.DayCount{s.earlier, s.count}})
	return r
}

func (r *runner) progress() stream.Progress {
	return stream.Progress{Throttled: r.why != indexing, Indexing: r.why == indexing}
}

// overdrawn throttles a stream that was apart only to take in a change.
func (r *runner) overdrawn(why reason) {
	if r.why == indexing {
		r.why = why
		r.lane.warnThrottled(r.stream, why)
	}
}

func (r *runner) publish(behind eventlog.SortKey) {
	rules := int(r.set.activeRules.Load())
	counts := [...]stream.DayCount{r.stream.earlier, r.stream.count}
	r.status.Store(&runnerStatus{Progress: r.progress(), rules: rules, counts: counts, behind: behind})
}

// run matches until the stream rejoins its lane, or ctx ends. After any failure it starts again from its journal.
func (r *runner) run(ctx context.Context) {
	// Nothing is written until the lane's journal says that the stream is throttled. Otherwise a crash could have it
	// throttled again from an earlier position, which its own journal would then be past.
	if r.lane.saved.Wait(ctx, r.since+1) != nil {
		return
	}
	for failures := 1; ; failures++ {
		err := r.load(ctx)
		if err == nil {
			failures = 1
			err = r.follow(ctx)
		}
		if err == nil || ctx.Err() != nil {
			return
		}
		switch {
		case errors.Is(err, eventlog.ErrPurged):
			r.lane.logger.Warn("a throttled stream has fallen out of retention, and has lost matches", "stream", r.shared.name)
		case errors.Is(err, errSlowHandOver):
			r.lane.logger.Info("a stream could not return to the shared index in time; trying again", "stream", r.shared.name)
		default:
			r.lane.logger.Error("cannot match a throttled stream; trying again", "stream", r.shared.name, "error", err)
		}
		if retry.Pause(ctx, runnerBackoff.After(failures)) != nil {
			return
		}
	}
}

// inTurn does some work in one of the turns that all runners share.
func (r *runner) inTurn(ctx context.Context, work func()) error {
	return r.lane.service.runnerTurns.Take(ctx, func(yield func() bool) {
		r.proceed = yield
		work()
	})
}

// outOfTurn is inTurn for work that the lane waits for. It does not pause, but gives up when ctx ends.
func (r *runner) outOfTurn(ctx context.Context, work func()) error {
	r.proceed = func() bool { return ctx.Err() == nil }
	work()
	return ctx.Err()
}

// follow matches up to the lane's position, again and again. It returns nil once the stream has rejoined or is deleted.
func (r *runner) follow(ctx context.Context) error {
	ticker := time.NewTicker(runnerSegmentAge)
	defer ticker.Stop()
	for {
		moved := r.lane.matched.Moved()
		if err := r.catchUp(ctx); err != nil || r.deleted {
			return err
		}
		if r.mayRejoin() {
			if rejoined, err := r.rejoin(ctx); rejoined || err != nil {
				return err
			}
		}
		select {
		case <-moved:
		case <-ticker.C:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// catchUp matches and saves, at the pace that runners are allowed, until the runner is level with its lane.
func (r *runner) catchUp(ctx context.Context) error {
	for !r.deleted {
		if r.hits.Size() >= runnerSegmentBytes || time.Since(r.savedAt) >= runnerSegmentAge {
			size, err := r.save(ctx)
			if err != nil {
				return err
			}
			if err := retry.Pause(ctx, time.Duration(size)*time.Second/runnerWriteRate); err != nil {
				return err
			}
		}
		end := r.lane.matched.Position()
		if r.position >= end {
			break
		}
		if err := r.step(ctx, end, r.inTurn); err != nil {
			return err
		}
	}
	r.publish(0)
	return nil
}

// step handles the next run of events, at most to end. It does its work through turn.
func (r *runner) step(ctx context.Context, end eventlog.Position, turn func(context.Context, func()) error) error {
	if err := r.loadLists(ctx, func(work func()) error { return turn(ctx, work) }); err != nil {
		return err
	}
	frame, err := r.lane.service.config.Log.After(ctx, r.position)
	if err != nil {
		return err
	}
	end = min(end, frame.End())
	if r.results != nil {
		var known eventlog.Position
		if known, r.workers.batch, err = r.results.After(ctx, r.position); err != nil {
			return err
		}
		end = min(end, known)
	}
	first := max(r.position+1, frame.First())
	if end < first {
		r.position = max(r.position, end)
		return nil
	}
	r.publish(frame.LastKey())
	last := first
	switch kind := frame.Kind(first); {
	case isMatched(kind):
		err = turn(ctx, func() { last = r.match(frame, first, end) })
	case stream.IsChange(kind):
		err = r.apply(ctx, frame, first, turn)
	case kind.IsNotice():
		if r.stream.wantsNotice(noticeAt(frame, first)) {
			r.hits.Add(matches.Hit{Position: first}, "")
		}
	default:
		last = endOfKind(frame, first, end)
	}
	if err != nil {
		return err
	}
	r.position = last
	r.unsaved.events += int(last-first) + 1
	if last == frame.End() {
		r.unsaved.bytes += frame.Size()
	}
	return r.filer.add(ctx, frame)
}

func (r *runner) match(frame *eventlog.Frame, first, end eventlog.Position) eventlog.Position {
	s := r.stream
	r.workers.remembering = s.remembers
	last := r.workers.match(frame, first, end, len(s.rules.ids) == 0)
	for i := range r.workers.results {
		post := &r.workers.results[i]
		// A stream rejoins only with room to spare, so it is held to half of the pool.
		if r.work.add(post.cost, post.weight*(workAllowed(len(s.rules.ids))+workPool/2), workBurst) {
			r.overdrawn(tooMuchWork)
		}
		for _, matched := range post.labels {
			if !matched.owner.active {
				continue
			}
			hit, rule, isFirst := s.hitFor(post, matched.json)
			r.hits.Add(hit, rule)
			if isFirst {
				s.record(post, r.hits)
				r.filer.note(s)
			}
		}
		if post.isEdit && s.wantsUnmatched(post) {
			r.hits.Add(matches.Hit{Position: post.position, Detail: post.batch}, "")
		}
	}
	work := r.workers.takeWork()
	work.Posts = 0 // the lane has counted them
	r.lane.count(work)
	r.lane.service.ledger.addWork(s.id, r.workers.cost.Load())
	r.set.removeRetired(removalStep * len(r.workers.results))
	r.posts += len(r.workers.results)
	if r.posts >= r.nextTune {
		r.set.tune(func() {})
		r.nextTune = 4 * r.posts
	}
	return last
}

// apply takes a change to any stream or list.
func (r *runner) apply(
	ctx context.Context, frame *eventlog.Frame, p eventlog.Position, turn func(context.Context, func()) error,
) error {
	var e eventlog.Event
	frame.Read(p, &e)
	c, err := stream.DecodeChangeHead(e.Body)
	s := r.stream
	inTurn := func(work func()) error { return turn(ctx, work) }
	switch {
	case err != nil:
		return err
	case c.Action == stream.ChangeList && c.ID == stream.Shared:
		return r.set.applyShared(c, p, inTurn)
	case c.Action == stream.Put && c.Name == s.name && s.settings.CheckFixed(&c.Settings) == nil:
		return turn(ctx, func() { r.set.put(s, c.Settings) })
	case c.Action == stream.Put || c.ID != s.id:
		return nil
	case c.Action == stream.Delete:
		r.deleted = true
		return nil
	}
	if err := c.DecodeRules(); err != nil {
		return err
	}
	if c.Action == stream.ChangeList {
		return r.set.changeList(s.rules, c, p, inTurn)
	}
	expected := len(s.rules.ids) + len(c.Add)
	for ids := range slices.Chunk(c.Delete, rulePage) {
		if err := turn(ctx, func() { r.set.change(s.rules, &rulefile.RuleChange{Delete: ids}) }); err != nil {
			return err
		}
	}
	for rules := c.Add; len(rules) > 0 && err == nil; {
		err = turn(ctx, func() {
			for _, parsed := range r.parseStep(rules) {
				r.set.add(s.rules, parsed)
				rules = rules[1:]
			}
		})
	}
	if len(s.rules.ids) < expected {
		// Rules have gone, so what the stream owes says nothing about what it costs now.
		r.work = 0
		r.bytes = 0
		r.nextTune = min(r.nextTune, r.posts+firstTune)
	}
	return err
}

// save writes the hits so far, if the runner has moved, and returns their size.
func (r *runner) save(ctx context.Context) (size int, err error) {
	if r.position > r.saved {
		if err := r.filer.flush(ctx); err != nil {
			return 0, err
		}
		// The last segment is all that a restart reads, so each has the count.
		r.hits.SetCount(r.stream.count)
		span := matches.Span{After: r.saved, Through: r.position, Debt: uint64(r.work)}
		if size, err = r.journal.Append(ctx, span, r.hits); err != nil {
			return 0, err
		}
	}
	config := &r.lane.service.config
	r.unsaved.elapsed = time.Since(r.savedAt)
	allowed := r.unsaved.bytesAllowed(len(r.stream.rules.ids)) + r.unsaved.bytePool(config)/2
	if r.bytes.add(int64(size-emptySegmentBytes), allowed, leastByteBurst) {
		r.overdrawn(tooManyBytes)
	}
	r.startSegment()
	return size, nil
}

// emptySegmentBytes is at most what a segment takes beside its hits.
const emptySegmentBytes = 80

func (r *runner) startSegment() {
	r.hits = &matches.Hits{ByReference: true}
	r.saved = r.position
	r.unsaved = stretch{}
	r.savedAt = time.Now()
}
