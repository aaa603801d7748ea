package stream

import (
	"context"
	"log/slog"
	"runtime"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/internal/eventlog"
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

// Matcher is the stage that turns the log into hits.
type Matcher struct {
	log     *eventlog.Log
	catalog *Catalog
	book    *ruleBook
	hub     *hub
	saver   *saver
	crew    *crew
	filer   filer
	// matched is how far readers can get, and saved where a restart would carry on.
	matched, saved *eventlog.Stage

	// What the generation that is being filled covers.
	events, input int
	sealed        chan *generation
	hurry         chan struct{}
	purged        eventlog.Position

	mu   sync.Mutex
	work match.Work
	rate dailyRate
}

// OpenMatcher loads the rules as they stood where matches were last saved. The catalog must be at the log's head.
func OpenMatcher(ctx context.Context, js jetstream.JetStream, log *eventlog.Log, sequencer *eventlog.Sequencer, catalog *Catalog, now func() time.Time, logger *slog.Logger) (*Matcher, error) {
	saver, at, err := openSaver(ctx, js, log, logger)
	if err != nil {
		return nil, err
	}
	m := &Matcher{log: log, catalog: catalog, hub: newHub(at), saver: saver, sealed: make(chan *generation, 2), hurry: make(chan struct{}, 1),
		filer: filer{sequencer: sequencer}, rate: dailyRate{now: now, since: now()}}
	if m.book, err = loadRuleBook(ctx, catalog, at, m.hub, logger); err != nil {
		return nil, err
	}
	m.book.written.Tune()
	m.crew = newCrew(m.book, runtime.GOMAXPROCS(0))
	m.matched, m.saved = log.NewStage("match", at), log.NewStage("match_save", at)
	return m, nil
}

// Wait returns once every event up to p has been matched, and its matches for feeds are in the log.
func (m *Matcher) Wait(ctx context.Context, p eventlog.Position) error { return m.matched.Wait(ctx, p) }

// WaitSaved returns once the matches up to p have been saved.
func (m *Matcher) WaitSaved(ctx context.Context, p eventlog.Position) error {
	if err := m.matched.Wait(ctx, p); err != nil {
		return err
	}
	select {
	case m.hurry <- struct{}{}:
	default:
	}
	return m.saved.Wait(ctx, p)
}

// Run matches, saves and tunes until ctx ends.
func (m *Matcher) Run(ctx context.Context) error {
	group, inner := errgroup.WithContext(ctx)
	group.Go(func() error { return m.matchLoop(inner) })
	group.Go(func() error { return m.saveLoop(inner) })
	group.Go(func() error { return m.tuneLoop(inner) })
	if err := group.Wait(); ctx.Err() == nil {
		return err
	}
	return nil
}

func (m *Matcher) matchLoop(ctx context.Context) error {
	ticker := time.NewTicker(generationAge)
	defer ticker.Stop()
	for {
		grown := m.log.Grown()
		if at := m.matched.Position(); at < m.log.Head() {
			frame, err := m.log.After(ctx, at)
			if err == nil {
				err = m.matchFrame(ctx, frame, max(at+1, frame.First()))
			}
			if err != nil {
				return err
			}
			grown = alreadyClosed
		}
		select {
		case <-grown:
			continue
		case <-ticker.C:
		case <-m.hurry:
		case <-ctx.Done():
			return ctx.Err()
		}
		if err := m.seal(ctx); err != nil {
			return err
		}
	}
}

var alreadyClosed = func() chan struct{} {
	c := make(chan struct{})
	close(c)
	return c
}()

// matchFrame handles a frame's events from p on. Runs of posts are matched in
// parallel; any other event stands between two runs, so it applies to exactly the posts after it.
func (m *Matcher) matchFrame(ctx context.Context, frame *eventlog.Frame, p eventlog.Position) error {
	m.input += frame.Size()
	for p <= frame.End() {
		last, fill := p, func() {}
		var err error
		switch kind := frame.Kind(p); {
		case kind.IsLive():
			for last < frame.End() && frame.Kind(last+1).IsLive() && last-p < maxRun-1 {
				last++
			}
			if last, err = m.crew.match(frame, p, last); err == nil && len(m.book.feeds) > 0 {
				err = m.filer.add(ctx, frame, p, m.crew.results, m.book.feeds)
			}
			fill = func() { m.crew.deliver(m.hub) }
		case kind == eventlog.StreamChanged:
			err = m.applyChange(frame, p)
		case kind.IsNotice():
			fill = func() {
				for mailbox := range m.book.noticed {
					m.hub.add(mailbox, p, "")
				}
			}
		default:
			for last < frame.End() && frame.Kind(last+1) == kind {
				last++
			}
		}
		if err != nil {
			return err
		}
		size := m.hub.deliver(last, fill)
		m.count(m.crew.takeWork())
		m.events += int(last-p) + 1
		full := size >= generationBytes || m.events >= generationEvents || m.input >= generationInput
		if full || last == frame.End() || m.filer.idle() {
			if err := m.filer.flush(ctx); err != nil {
				return err
			}
			m.matched.Advance(last)
		}
		if full {
			if err := m.seal(ctx); err != nil {
				return err
			}
		}
		p = last + 1
	}
	return nil
}

func (m *Matcher) applyChange(frame *eventlog.Frame, p eventlog.Position) error {
	var e eventlog.Event
	frame.Read(p, &e)
	c, err := decodeChange(e.Body)
	if err == nil {
		m.book.apply(c, p)
	}
	return err
}

// seal hands the generation to the saver, and waits if that is behind.
func (m *Matcher) seal(ctx context.Context) error {
	if m.events == 0 {
		return nil
	}
	m.events, m.input = 0, 0
	select {
	case m.sealed <- m.hub.seal():
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (m *Matcher) saveLoop(ctx context.Context) error {
	for {
		select {
		case g := <-m.sealed:
			if err := m.saver.save(ctx, g); err != nil {
				return err
			}
			m.hub.saved(g)
			m.saved.Advance(g.through)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// tuneLoop tunes the index as posts teach it, soon at first and then rarely, and after many new rules.
func (m *Matcher) tuneLoop(ctx context.Context) error {
	const firstPosts, mostPosts = 5000, 1_000_000
	var tuned Stats
	for eventlog.Pause(ctx, time.Second) == nil {
		now := m.Stats()
		if now.Posts-tuned.Posts >= min(firstPosts+4*tuned.Posts, mostPosts) || now.Rules > 1000+2*tuned.Rules {
			m.book.written.Tune()
			m.book.implied.Tune()
			tuned = now
		}
	}
	return ctx.Err()
}

// Size returns the bytes that saved matches take up.
func (m *Matcher) Size(ctx context.Context) (uint64, error) { return m.saver.size(ctx) }

// Purge removes the saved matches that point at purged posts.
// It is for one goroutine.
func (m *Matcher) Purge(ctx context.Context) error {
	purged, err := m.log.Purged(ctx)
	if err != nil || purged == m.purged {
		return err
	}
	if err = m.saver.purge(ctx, purged); err == nil {
		m.purged = purged
	}
	return err
}

// Forget removes the old rules that no restart can need. The catalog must be complete up to stored.
func (m *Matcher) Forget(ctx context.Context, stored eventlog.Position) error {
	return m.catalog.forget(ctx, min(stored, m.saved.Position()))
}
