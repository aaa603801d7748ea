package matcher

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/millrace/millrace/internal/base/notify"
	"github.com/millrace/millrace/internal/base/prefetch"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/stream"
	"github.com/millrace/millrace/internal/stream/enrich"
	"github.com/millrace/millrace/internal/stream/matches"
	"github.com/millrace/millrace/match"
)

// A generation is sealed and saved once it reaches one of these, or matches.GenerationAge.
const (
	generationBytes  = 16 << 20
	generationEvents = 25_000
	// generationInput bounds the log that a generation covers, as intake waits for what is unsaved.
	generationInput = 12 << 20
)

// costPerRemoval of a run's work earns the removal of one retired rule, so that costly ones go quickly.
const costPerRemoval = 100

// lane is the stage that makes the hits of the plain streams, or of the enriched ones, in some shards. Its own
// goroutine owns its fields, unless they say otherwise.
type lane struct {
	service   *Service
	logger    *slog.Logger
	held      stream.ShardSet
	sequencer *eventlog.Sequencer
	// enrichment and results are nil on the plain lane.
	enrichment *enrich.Results
	results    *enrich.Follower
	hub        *matches.Hub
	saver      *matches.Saver
	// position is the last event that has been handled. matched follows it once filings are durable, and saved is where
	// a restart would carry on.
	position       eventlog.Position
	matched, saved *eventlog.Stage
	lastPost       eventlog.SortKey

	// directory has the streams of both lanes in all shards, and streams has those of this one.
	directory *stream.Directory
	streams   map[stream.ID]*liveStream
	// Of those that are not throttled, wantNotices has the ones that get any notices, and remembering those with memos.
	wantNotices, remembering map[*liveStream]bool
	recovered                recovered
	set                      *ruleSet
	workers                  *workers
	filer                    filer
	budget                   budget
	// enrichedFeedsUntil is the position after which no enriched stream has filled a feed. Any goroutine may read it.
	enrichedFeedsUntil *atomic.Uint64

	// filling is what the generation that is being filled covers.
	filling sealedGeneration
	sealed  chan sealedGeneration
	// requests are run by the lane's goroutine, between frames.
	requests      chan func()
	hurry, retune notify.Notifier
	running       sync.WaitGroup

	// mu guards these for other goroutines.
	mu      sync.Mutex
	runners map[stream.ID]*runner
	work    match.Work
	rate    dailyRate
}

type sealedGeneration struct {
	*matches.Generation
	// events and bytes are those of the log that it covers.
	events, bytes int
	// hadEnriched says whether there was any enriched stream, in any shard, at any time in it.
	hadEnriched bool
}

func (l *lane) enriched() bool { return l.enrichment != nil }

func (l *lane) waitSaved(ctx context.Context, p eventlog.Position) error {
	if err := l.matched.Wait(ctx, p); err != nil {
		return err
	}
	l.hurry.Notify()
	return l.saved.Wait(ctx, p)
}

// do has the lane's goroutine run a function for another, so that matching needs no locks. If ctx ends first, the
// function may still be running.
func (l *lane) do(ctx context.Context, request func()) error {
	done := make(chan struct{})
	run := func() {
		request()
		close(done)
	}
	select {
	case l.requests <- run:
	case <-ctx.Done():
		return ctx.Err()
	}
	select {
	case <-done:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (l *lane) matchLoop(ctx context.Context) error {
	ctx, stopRunners := context.WithCancel(ctx)
	defer l.running.Wait()
	defer stopRunners()
	for _, s := range l.streams {
		l.resumeThrottling(ctx, s)
	}
	ticker := time.NewTicker(matches.GenerationAge)
	defer ticker.Stop()
	for {
		more, err := l.step(ctx)
		if err != nil {
			return err
		}
		if len(l.set.retired) > 0 || l.set.untidy {
			l.set.removeRetired(removalStep)
			more = alreadyClosed
		}
		select {
		case <-more:
		case request := <-l.requests:
			request()
		case <-ticker.C:
			err = l.seal(ctx)
		case <-l.hurry:
			err = l.seal(ctx)
		case <-ctx.Done():
			err = ctx.Err()
		}
		if err != nil {
			return err
		}
	}
}

var alreadyClosed = func() chan struct{} {
	c := make(chan struct{})
	close(c)
	return c
}()

// step matches what it can of the next frame, and returns a channel that is closed when there may be more.
func (l *lane) step(ctx context.Context) (more <-chan struct{}, err error) {
	if err := l.loadLists(ctx); err != nil { // now, rather than when the next post is waiting
		return nil, err
	}
	log := l.service.config.Log
	var end eventlog.Position
	if l.enriched() {
		more = l.enrichment.Moved()
		end, l.workers.batch, err = l.results.After(ctx, l.position)
	} else {
		more = log.Grown()
		end = log.Head()
	}
	if l.position >= end || err != nil {
		return more, err
	}
	frame, err := log.After(ctx, l.position)
	if err != nil {
		return nil, err
	}
	return alreadyClosed, l.matchFrame(ctx, frame, min(end, frame.End()))
}

// matchFrame handles a frame's events up to end. Runs of posts are matched in parallel. Any other event stands between
// two runs, so it applies to exactly the posts after it.
func (l *lane) matchFrame(ctx context.Context, frame *eventlog.Frame, end eventlog.Position) error {
	if end == frame.End() {
		l.filling.bytes += frame.Size()
	}
	for l.position < end {
		if err := l.loadLists(ctx); err != nil {
			return err
		}
		first := max(l.position+1, frame.First())
		last, addHits, err := l.handle(ctx, frame, first, end)
		if err != nil {
			return err
		}
		size := l.hub.Deliver(last, func() {
			addHits()
			l.markThrottled(last)
		})
		l.position = last
		l.set.removeRetired(int(l.workers.cost.Swap(0) / costPerRemoval))
		l.filling.events += int(last-first) + 1
		if err := l.filer.add(ctx, frame); err != nil {
			return err
		}
		full := size >= generationBytes || l.filling.events >= generationEvents || l.filling.bytes >= generationInput
		if full || last == end || l.filer.idle() {
			if err := l.filer.flush(ctx); err != nil {
				return err
			}
			l.matched.Advance(last)
		}
		if full {
			if err := l.seal(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

// handle deals with the event at first, and with any after it that go with it. It returns the last one's position, and
// the function that adds their hits to the hub.
func (l *lane) handle(
	ctx context.Context, frame *eventlog.Frame, first, end eventlog.Position,
) (last eventlog.Position, addHits func(), err error) {
	switch kind := frame.Kind(first); {
	case isMatched(kind) && (!l.enriched() || len(l.streams) > 0): // the plain lane also counts the posts
		last = l.matchRun(ctx, frame, first, end)
		l.lastPost = frame.LastKey()
		l.count(l.workers.takeWork())
		l.checkWork(ctx, frame)
		l.checkBytes(ctx)
		return last, l.addMatches, nil
	case stream.IsChange(kind):
		var e eventlog.Event
		frame.Read(first, &e)
		return first, func() {}, l.apply(ctx, &e)
	case kind.IsNotice():
		return first, func() { l.addNotice(frame, first) }, nil
	}
	return endOfKind(frame, first, end), func() {}, nil
}

// endOfKind returns the last position, up to end, of the run of events that are of the same kind as the first.
func endOfKind(frame *eventlog.Frame, first, end eventlog.Position) eventlog.Position {
	last := first
	for last < end && frame.Kind(last+1) == frame.Kind(first) {
		last++
	}
	return last
}

func (l *lane) addMatches() {
	for i := range l.workers.results {
		post := &l.workers.results[i]
		if i+1 < len(l.workers.results) {
			for _, next := range l.workers.results[i+1].labels {
				prefetch.String(next.json)
			}
		}
		for _, matched := range post.labels {
			s := matched.owner.stream
			if !matched.owner.active || post.position <= s.savedThrough {
				continue
			}
			hit, rule, isFirst := s.hitFor(post, matched.json)
			l.hub.Add(s.mailbox, hit, rule)
			if isFirst {
				s.record(post, s.mailbox.Filling())
				l.filer.note(s)
			}
		}
		if post.isEdit {
			l.addUnmatchedEdit(post)
		}
	}
}

func (l *lane) addUnmatchedEdit(edit *result) {
	for s := range l.remembering {
		if edit.position > s.savedThrough && s.wantsUnmatched(edit) {
			l.hub.Add(s.mailbox, matches.Hit{Position: edit.position, Detail: edit.batch}, "")
		}
	}
}

func (l *lane) addNotice(frame *eventlog.Frame, p eventlog.Position) {
	if len(l.wantNotices) == 0 {
		return
	}
	n := noticeAt(frame, p)
	for s := range l.wantNotices {
		if p > s.savedThrough && s.wantsNotice(n) {
			l.hub.Add(s.mailbox, matches.Hit{Position: p}, "")
		}
	}
}
