package stream

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/internal/eventlog"
)

// Matcher turns the log into hits for some shards of streams, on two lanes. The plain one follows
// the log itself. The enriched one follows the enrichment stage, and so may be seconds behind.
type Matcher struct {
	matches         *Matches
	plain, enriched *lane
}

// OpenMatcher returns the matcher of all streams, whose readers are in this process. The catalog must be at the log's
// head.
func (m *Matches) OpenMatcher(ctx context.Context, sequencer *eventlog.Sequencer, now func() time.Time) (*Matcher, error) {
	matcher, err := m.openMatcher(ctx, allShards, sequencer, now)
	if err != nil {
		return nil, err
	}
	for _, l := range matcher.lanes() {
		for shard := range shards {
			m.side(l.enriched()).outlets[shard] = outlet{l.hub, l.matched}
		}
	}
	m.enrichedFeedsUntil = matcher.enrichedFeedsUntil
	return matcher, nil
}

// openMatcher loads the rules as they stood where matches were last saved.
func (m *Matches) openMatcher(
	ctx context.Context, held shardSet, sequencer *eventlog.Sequencer, now func() time.Time,
) (*Matcher, error) {
	matcher := &Matcher{m, newLane(m.log, held, sequencer, now), newLane(m.log, held, sequencer, now)}
	matcher.enriched.enrichment = m.results
	for _, l := range matcher.lanes() {
		if err := m.openLane(ctx, l); err != nil {
			return nil, err
		}
	}
	return matcher, nil
}

func (m *Matches) openLane(ctx context.Context, l *lane) (err error) {
	side := m.side(l.enriched())
	if l.saver, err = side.journals.openSaver(ctx, l.held); err != nil {
		return err
	}
	at, err := m.resume(ctx, l.enriched(), l.saver)
	if err == nil && l.enriched() {
		l.results, err = m.results.Follow(ctx, at)
	}
	if err != nil {
		return err
	}
	l.hub = newHub(at, keptBytes)
	if m.mirror == nil {
		l.matched, l.saved = side.matched, side.saved
		l.matched.Advance(at)
		l.saved.Advance(at)
	} else {
		// Readers are served by the mirror, even on this node.
		l.matched, l.saved, l.hub.keptBytes, l.hub.unsent = m.log.NewUntrackedStage(at), m.log.NewUntrackedStage(at), 0, &unsent{after: at}
	}
	return l.load(ctx, m.catalog, m.logger)
}

func (m *Matcher) lanes() []*lane { return []*lane{m.plain, m.enriched} }

func (m *Matcher) enrichedFeedsUntil() eventlog.Position {
	return eventlog.Position(m.plain.book.enrichedFeedsUntil.Load())
}

// WaitSaved returns once the plain matches up to p have been saved, and the enriched ones that have been made so far.
// Posts that still wait for enrichment are no reason to hold up a start or a shutdown.
func (m *Matcher) WaitSaved(ctx context.Context, p eventlog.Position) error {
	if err := m.plain.waitSaved(ctx, p); err != nil {
		return err
	}
	return m.enriched.waitSaved(ctx, min(p, m.enriched.matched.Position()))
}

// Run matches, saves and tunes until ctx ends.
func (m *Matcher) Run(ctx context.Context) error {
	m.matches.matcher.Store(m)
	defer m.matches.matcher.Store(nil)
	group, inner := errgroup.WithContext(ctx)
	for _, l := range m.lanes() {
		group.Go(func() error { return l.matchLoop(inner) })
		group.Go(func() error { return l.saveLoop(inner) })
		group.Go(func() error { return l.tuneLoop(inner) })
	}
	err := group.Wait()
	if ctx.Err() == nil {
		return err
	}
	return nil
}
