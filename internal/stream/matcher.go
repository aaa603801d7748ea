package stream

import (
	"context"
	"errors"
	"log/slog"

	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/internal/enrich"
	"github.com/millrace/millrace/internal/eventlog"
)

// Matcher turns the log into hits, on two lanes. The plain one follows the log
// itself. The enriched one follows the enrichment stage, and so may be seconds behind.
type Matcher struct {
	log             *eventlog.Log
	catalog         *Catalog
	plain, enriched *lane
	enrichment      *enrich.Stage
	// demand stands where the enrichment stage starts.
	demand *roster
	purged eventlog.Position
}

// OpenMatcher loads the rules as they stood where matches were last saved. The catalog must be at the log's head.
func OpenMatcher(ctx context.Context, js eventlog.Streams, log *eventlog.Log, sequencer *eventlog.Sequencer, catalog *Catalog, enrichment enrich.Config, logger *slog.Logger) (*Matcher, error) {
	m := &Matcher{log: log, catalog: catalog, plain: newLane(log, sequencer, enrichment.Now), enriched: newLane(log, sequencer, enrichment.Now)}
	var at eventlog.Position
	var err error
	if m.plain.saver, at, err = openSaver(ctx, js, log, "plain", logger); err != nil {
		return nil, err
	}
	m.plain.matched, m.plain.saved = log.NewStage("match", at), log.NewStage("match_save", at)
	if err := m.plain.load(ctx, catalog, logger); err != nil {
		return nil, err
	}
	if err := m.openEnriched(ctx, js, enrichment, logger); err != nil {
		return nil, err
	}
	return m, nil
}

func (m *Matcher) openEnriched(ctx context.Context, js eventlog.Streams, config enrich.Config, logger *slog.Logger) (err error) {
	l := m.enriched
	var at eventlog.Position
	if l.saver, at, err = openSaver(ctx, js, m.log, "enriched", logger); err != nil {
		return err
	}
	// The lane saves nothing while it has no stream, so it starts no earlier than its first.
	first, err := m.catalog.firstEnriched(ctx, at)
	if err != nil {
		return err
	}
	at = max(at, min(first-1, m.log.Head()))
	if m.enrichment, err = enrich.Open(ctx, js, m.log, at, config, logger); err != nil {
		return err
	}
	streams, err := m.catalog.streamsAt(ctx, m.enrichment.Position())
	if err != nil {
		return err
	}
	m.demand, l.enrichment = newRoster(streams), m.enrichment
	if l.results, err = m.enrichment.Follow(ctx, at); err != nil {
		return err
	}
	delay := m.enrichment.Delay()
	l.matched, l.saved = m.log.NewDelayedStage("match_enriched", at, delay), m.log.NewDelayedStage("match_enriched_save", at, delay)
	return l.load(ctx, m.catalog, logger)
}

func (m *Matcher) laneOf(s *Stream) *lane {
	if s.enriched() {
		return m.enriched
	}
	return m.plain
}

// Enrichments returns the names that a stream may ask for.
func (m *Matcher) Enrichments() []string { return m.enrichment.Names() }

// WaitPlain returns once every event up to p has been matched for the streams without enrichment.
func (m *Matcher) WaitPlain(ctx context.Context, p eventlog.Position) error {
	return m.plain.matched.Wait(ctx, p)
}

// Wait is WaitPlain, and also waits until all matches for feeds are in the log. That takes in enrichment only if an enriched stream fills one.
func (m *Matcher) Wait(ctx context.Context, p eventlog.Position) error {
	if err := m.WaitPlain(ctx, p); err != nil {
		return err
	}
	return m.enriched.matched.Wait(ctx, min(p, eventlog.Position(m.plain.book.enrichedFeedsUntil.Load())))
}

// WaitSaved returns once the plain matches up to p have been saved, and the enriched ones that have been made so far.
// Posts that still wait for enrichment are no reason to hold up a start or a shutdown.
func (m *Matcher) WaitSaved(ctx context.Context, p eventlog.Position) error {
	if err := m.plain.waitSaved(ctx, p); err != nil {
		return err
	}
	return m.enriched.waitSaved(ctx, min(p, m.enriched.matched.Position()))
}

// Run enriches, matches, saves and tunes until ctx ends.
func (m *Matcher) Run(ctx context.Context) error {
	group, inner := errgroup.WithContext(ctx)
	group.Go(func() error { return m.enrichment.Run(inner, m.demand) })
	for _, l := range []*lane{m.plain, m.enriched} {
		group.Go(func() error { return l.matchLoop(inner) })
		group.Go(func() error { return l.saveLoop(inner) })
		group.Go(func() error { return l.tuneLoop(inner) })
	}
	if err := group.Wait(); ctx.Err() == nil {
		return err
	}
	return nil
}

// Size returns the bytes that saved matches and enrichments take up.
func (m *Matcher) Size(ctx context.Context) (uint64, error) {
	plain, plainErr := m.plain.saver.size(ctx)
	enriched, enrichedErr := m.enriched.saver.size(ctx)
	results, err := m.enrichment.Size(ctx)
	return plain + enriched + results, errors.Join(plainErr, enrichedErr, err)
}

// Purge removes the saved matches and enrichments that point at purged posts.
// It is for one goroutine.
func (m *Matcher) Purge(ctx context.Context) error {
	purged, err := m.log.Purged(ctx)
	if err != nil || purged == m.purged {
		return err
	}
	if err = errors.Join(m.plain.saver.purge(ctx, purged), m.enriched.saver.purge(ctx, purged), m.enrichment.Purge(ctx, purged)); err == nil {
		m.purged = purged
	}
	return err
}

// Forget removes the old rules that no restart can need. The catalog must be complete up to stored.
func (m *Matcher) Forget(ctx context.Context, stored eventlog.Position) error {
	return m.catalog.forget(ctx, min(stored, m.plain.saved.Position(), m.enriched.saved.Position()))
}
