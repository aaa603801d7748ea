package stream

import (
	"context"
	"log/slog"
	"runtime"
	"sync"
	"time"

	"github.com/millrace/millrace/internal/base/notify"
	"github.com/millrace/millrace/internal/base/retry"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/stream/enrich"
	"github.com/millrace/millrace/match"
)

// A generation is sealed and saved once it reaches one of these.
const (
	generationAge    = time.Second
	generationBytes  = 16 << 20
	generationEvents = 25_000
	// generationInput bounds the log that a generation covers, as intake waits for what is unsaved.
	generationInput = 12 << 20
)

// lane is the stage that makes the hits of the plain streams, or of the enriched ones.
type lane struct {
	log   *eventlog.Log
	held  shardSet
	book  *ruleBook
	hub   *hub
	saver *saver
	crew  *crew
	filer filer
	// enrichment and results are nil on the plain lane.
	enrichment *enrich.Results
	results    *enrich.Follower
	// matched is how far readers can get, and saved where a restart would carry on.
	matched, saved *eventlog.Stage

	// What the generation that is being filled covers.
	events, input int
	sealed        chan *generation
	hurry         notify.Notifier
	// errands are what others need read from the book.
	errands chan func()

	mu   sync.Mutex
	work match.Work
	rate dailyRate
}

func newLane(log *eventlog.Log, held shardSet, sequencer *eventlog.Sequencer, now func() time.Time) *lane {
	return &lane{
		log:     log,
		held:    held,
		sealed:  make(chan *generation, 2),
		hurry:   notify.NewNotifier(),
		errands: make(chan func(), 1),
		filer:   filer{sequencer: sequencer},
		rate:    dailyRate{now: now, since: now()},
	}
}

func (l *lane) enriched() bool { return l.enrichment != nil }

// load reads the lane's streams and rules as they stood at its position.
func (l *lane) load(ctx context.Context, catalog *Catalog, logger *slog.Logger) (err error) {
	at := l.matched.Position()
	if l.book, err = loadRuleBook(ctx, catalog, at, l.enriched(), l.held, l.hub, logger); err != nil {
		return err
	}
	l.book.written.Tune()
	l.crew = newCrew(l.book, l.enrichment, runtime.GOMAXPROCS(0))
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
	ticker := time.NewTicker(generationAge)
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
		if len(l.errands) > 0 {
			(<-l.errands)()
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
		end, l.crew.batch, err = l.results.After(ctx, at)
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
		case kind.IsLive() && (!l.enriched() || len(l.book.live) > 0): // the plain lane also counts the posts
			for last < end && frame.Kind(last+1).IsLive() && last-p < maxRun-1 {
				last++
			}
			if last, err = l.crew.match(frame, p, last); err == nil && len(l.book.feeds) > 0 {
				err = l.filer.add(ctx, frame, p, l.crew.results, l.book.feeds)
			}
			fill = func() { l.crew.deliver(l.hub) }
		case kind == eventlog.StreamChanged:
			err = l.applyChange(frame, p)
		case kind.IsNotice():
			fill = func() {
				for mailbox := range l.book.noticed {
					l.hub.add(mailbox, p, "", 0)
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
		size := l.hub.deliver(last, fill)
		l.count(l.crew.takeWork())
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
	return l.book.apply(&e)
}

// seal hands the generation to the saver, and waits if that is behind.
func (l *lane) seal(ctx context.Context) error {
	if l.events == 0 {
		return nil
	}
	l.events, l.input = 0, 0
	g := l.hub.seal()
	g.inhabited, l.book.inhabited = l.book.inhabited, l.book.roster.enriched > 0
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
			if g.inhabited || !l.enriched() {
				if err := l.saver.save(ctx, g); err != nil {
					return err
				}
			}
			l.hub.saved(g)
			l.saved.Advance(g.through)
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
			l.book.written.Tune()
			l.book.implied.Tune()
			tuned = now
		}
	}
	return ctx.Err()
}
