package matcher

import (
	"context"
	"log/slog"
	"runtime"
	"sync"
	"time"

	"github.com/millrace/millrace/internal/base/notify"
	"github.com/millrace/millrace/internal/base/retry"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/stream"
	"github.com/millrace/millrace/internal/stream/catalog"
	"github.com/millrace/millrace/internal/stream/enrich"
	"github.com/millrace/millrace/internal/stream/matches"
	"github.com/millrace/millrace/match"
)

// A generation is sealed and saved once it reaches one of these.
const (
	generationBytes  = 16 << 20
	generationEvents = 25_000
	// generationInput bounds the log that a generation covers, as intake waits for what is unsaved.
	generationInput = 12 << 20
)

// lane is the stage that makes the hits of the plain streams, or of the enriched ones.
type lane struct {
	log     *eventlog.Log
	held    stream.ShardSet
	set     *ruleSet
	hub     *matches.Hub
	saver   *matches.Saver
	workers *workers
	filer   filer
	// enrichment and results are nil on the plain lane.
	enrichment *enrich.Results
	results    *enrich.Follower
	// matched is how far readers can get, and saved where a restart would carry on.
	matched, saved *eventlog.Stage

	// What the generation that is being filled covers.
	events, input int
	sealed        chan *matches.Generation
	hurry         notify.Notifier
	// requests are what others need read from the book.
	requests chan func()

	mu   sync.Mutex
	work match.Work
	rate dailyRate
}

func newLane(log *eventlog.Log, held stream.ShardSet, sequencer *eventlog.Sequencer, now func() time.Time) *lane {
	return &lane{
		log:      log,
		held:     held,
		sealed:   make(chan *matches.Generation, 2),
		hurry:    notify.NewNotifier(),
		requests: make(chan func(), 1),
		filer:    filer{sequencer: sequencer},
		rate:     dailyRate{now: now, since: now()},
	}
}

func (l *lane) enriched() bool { return l.enrichment != nil }

// load reads the lane's streams and rules as they stood at its position.
func (l *lane) load(ctx context.Context, streams *catalog.Catalog, logger *slog.Logger) (err error) {
	at := l.matched.Position()
	if l.set, err = loadRuleSet(ctx, streams, at, l.enriched(), l.held, l.hub, logger); err != nil {
		return err
	}
	l.set.rules.Tune()
	l.workers = newWorkers(l.set, l.enrichment, runtime.GOMAXPROCS(0))
	return nil
}

func (l *lane) waitSaved(ctx context.Context, p eventlog.Position) error {
	if err := l.matched.Wait(ctx, p); err != nil {
		return err
	}
	l.hurry.Notify()
	return l.saved.Wait(ctx, p)
}

func (l *lane) matchLoop(ctx context.Context) error {
	ticker := time.NewTicker(matches.GenerationAge)
	defer ticker.Stop()
	for {
		grown, err := l.step(ctx)
		if err != nil {
			return err
		}
		select {
		case <-grown:
			continue
		case <-ticker.C:
		case <-l.hurry:
		case <-ctx.Done():
			return ctx.Err()
		}
		if len(l.requests) > 0 {
			(<-l.requests)()
		}
		if err := l.seal(ctx); err != nil {
			return err
		}
	}
}

// step matches what it can of the next frame, and returns a channel that is closed when there may be more.
func (l *lane) step(ctx context.Context) (grown <-chan struct{}, err error) {
	at := l.matched.Position()
	var end eventlog.Position
	if l.enriched() {
		grown = l.enrichment.Moved()
		end, l.workers.batch, err = l.results.After(ctx, at)
	} else {
		grown = l.log.Grown()
		end = l.log.Head()
	}
	if at >= end || err != nil {
		return grown, err
	}
	frame, err := l.log.After(ctx, at)
	if err != nil {
		return nil, err
	}
	return alreadyClosed, l.matchFrame(ctx, frame, max(at+1, frame.First()), min(end, frame.End()))
}

var alreadyClosed = func() chan struct{} {
	c := make(chan struct{})
	close(c)
	return c
}()

// matchFrame handles a frame's events from p to end. Runs of posts are matched in
// parallel; any other event stands between two runs, so it applies to exactly the posts after it.
func (l *lane) matchFrame(ctx context.Context, frame *eventlog.Frame, p, end eventlog.Position) error {
	if end == frame.End() {
		l.input += frame.Size()
	}
	for p <= end {
		last, fill := p, func() {}
		var err error
		switch kind := frame.Kind(p); {
		case kind.IsLive() && (!l.enriched() || len(l.set.live) > 0): // the plain lane also counts the posts
			for last < end && frame.Kind(last+1).IsLive() && last-p < maxRun-1 {
				last++
			}
			if last, err = l.workers.match(frame, p, last); err == nil && len(l.set.feeds) > 0 {
				err = l.filer.add(ctx, frame, p, l.workers.results, l.set.feeds)
			}
			fill = func() { l.workers.deliver(l.hub) }
		case kind == eventlog.StreamChanged:
			err = l.applyChange(frame, p)
		case kind.IsNotice():
			fill = func() {
				for mailbox := range l.set.wantNotices {
					l.hub.Add(mailbox, p, "", 0)
				}
			}
		default:
			for last < end && frame.Kind(last+1) == kind {
				last++
			}
		}
		if err != nil {
			return err
		}
		size := l.hub.Deliver(last, fill)
		l.count(l.workers.takeWork())
		l.events += int(last-p) + 1
		full := size >= generationBytes || l.events >= generationEvents || l.input >= generationInput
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
		p = last + 1
	}
	return nil
}

func (l *lane) applyChange(frame *eventlog.Frame, p eventlog.Position) error {
	var e eventlog.Event
	frame.Read(p, &e)
	return l.set.apply(&e)
}

// seal hands the generation to the saver, and waits if that is behind.
func (l *lane) seal(ctx context.Context) error {
	if l.events == 0 {
		return nil
	}
	l.events, l.input = 0, 0
	g := l.hub.Seal()
	g.HadEnriched, l.set.hadEnriched = l.set.hadEnriched, l.set.directory.Enriched > 0
	select {
	case l.sealed <- g:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (l *lane) saveLoop(ctx context.Context) error {
	for {
		select {
		case g := <-l.sealed:
			// A server without enriched streams writes nothing for them.
			if g.HadEnriched || !l.enriched() {
				if err := l.saver.Save(ctx, g); err != nil {
					return err
				}
			}
			l.hub.Saved(g)
			l.saved.Advance(g.Through)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// tuneLoop tunes the index as posts teach it, soon at first and then rarely, and after many new rules.
func (l *lane) tuneLoop(ctx context.Context) error {
	const firstPosts, mostPosts = 5000, 1_000_000
	var tuned Stats
	for retry.Pause(ctx, time.Second) == nil {
		now := l.stats()
		if now.Posts-tuned.Posts >= min(firstPosts+4*tuned.Posts, mostPosts) || now.Rules > 1000+2*tuned.Rules {
			l.set.rules.Tune()
			l.set.implied.Tune()
			tuned = now
		}
	}
	return ctx.Err()
}

// do has the lane's goroutine read the rule book for another, between two generations, so that matching needs no
// lock for it.
func (l *lane) do(ctx context.Context, read func(*ruleSet)) error {
	done := make(chan struct{})
	select {
	case l.requests <- func() {
		read(l.set)
		close(done)
	}:
		l.hurry.Notify()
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
