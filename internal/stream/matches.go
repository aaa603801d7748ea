package stream

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/stream/enrich"
)

// Matches is where readers find the hits that a [Matcher] makes, in this process or on any node.
type Matches struct {
	log             *eventlog.Log
	catalog         *Catalog
	results         *enrich.Results
	plain, enriched *side
	logger          *slog.Logger
	// enrichedFeedsUntil gives the position after which no enriched stream has filled a feed.
	enrichedFeedsUntil func() eventlog.Position
	// mirror is nil unless the matchers may be on other nodes.
	mirror *mirror
	purged eventlog.Position

	// What runs in this process, if anything.
	matcher    atomic.Pointer[Matcher]
	enrichment atomic.Pointer[enrich.Stage]
}

// side is one lane's hits.
type side struct {
	journals journals
	// matched and saved are those of the slowest shard.
	matched, saved *eventlog.Stage
	outlets        [shards]outlet
}

// outlet is where a shard's recent hits are, and how far its readers can get.
type outlet struct {
	hub     *hub
	matched *eventlog.Stage
}

// OpenMatches opens the saved hits. It must be followed by OpenMatcher, or by Mirror.
func OpenMatches(
	ctx context.Context,
	js eventlog.Streams,
	log *eventlog.Log,
	catalog *Catalog,
	results *enrich.Results,
	logger *slog.Logger,
) (m *Matches, err error) {
	delay := results.Delay()
	m = &Matches{
		log:     log,
		catalog: catalog,
		results: results,
		logger:  logger,
		plain:   &side{matched: log.NewStage("match", 0), saved: log.NewStage("match_save", 0)},
		enriched: &side{
			matched: log.NewDelayedStage("match_enriched", 0, delay),
			saved:   log.NewDelayedStage("match_enriched_save", 0, delay),
		},
	}
	if err := m.plain.journals.open(ctx, js, log, "plain", logger); err != nil {
		return nil, err
	}
	return m, m.enriched.journals.open(ctx, js, log, "enriched", logger)
}

func (m *Matches) side(enriched bool) *side {
	if enriched {
		return m.enriched
	}
	return m.plain
}

// stored returns a position up to which the catalog is complete, and which no journal was past at the call.
func (m *Matches) stored(ctx context.Context) (eventlog.Position, error) {
	if m.mirror == nil {
		return m.log.Head(), nil // nothing is written before the matcher has been opened
	}
	if err := m.log.ReachEnd(ctx); err != nil {
		return 0, err
	}
	head := m.log.Head()
	return head, m.mirror.Store.Sync(ctx, head)
}

// resume returns where a lane carries on with some shards.
func (m *Matches) resume(ctx context.Context, enriched bool, saver *saver) (eventlog.Position, error) {
	head, err := m.stored(ctx)
	if err != nil {
		return 0, err
	}
	least, most := saver.reach()
	if most > head {
		return 0, errors.New("the log ends before what has already been matched. Move the log away to carry on from the database alone")
	}
	if err := m.log.CheckFloor(ctx); err != nil || !enriched {
		return max(least, m.log.Floor()), err
	}
	// That lane saves nothing while there is no enriched stream, so it starts no earlier than the first.
	at := max(least, m.log.Floor())
	first, err := m.catalog.firstEnriched(ctx, at)
	return max(at, min(first-1, head)), err
}

// OpenEnrichment returns the loop of the enrichment stage, which fences any before it.
func (m *Matches) OpenEnrichment(ctx context.Context, fetchers enrich.Fetchers) (run func(context.Context) error, _ error) {
	saver, err := m.enriched.journals.openSaver(ctx, allShards)
	if err != nil {
		return nil, err
	}
	at, err := m.resume(ctx, true, saver)
	if err != nil {
		return nil, err
	}
	stage, err := m.results.OpenStage(ctx, at, fetchers)
	if err != nil {
		return nil, err
	}
	if head, err := m.stored(ctx); err != nil {
		return nil, err
	} else if stage.Start() > head {
		return nil, errors.New("the log ends before what has already been enriched. Move the log away to carry on from the database alone")
	}
	streams, err := m.catalog.streamsAt(ctx, stage.Start())
	return func(ctx context.Context) error {
		m.enrichment.Store(stage)
		defer m.enrichment.Store(nil)
		return stage.Run(ctx, newRoster(streams))
	}, err
}

// WaitPlain returns once every event up to p has been matched for the streams without enrichment.
func (m *Matches) WaitPlain(ctx context.Context, p eventlog.Position) error {
	return m.plain.matched.Wait(ctx, p)
}

// Wait is WaitPlain, and also waits until all matches for feeds are in the log. That takes in enrichment only if an
// enriched stream fills one.
func (m *Matches) Wait(ctx context.Context, p eventlog.Position) error {
	err := m.WaitPlain(ctx, p)
	if err == nil {
		err = m.enriched.matched.Wait(ctx, min(p, m.enrichedFeedsUntil()))
	}
	if err == nil && m.mirror != nil {
		err = m.mirror.Barrier.Pass(ctx)
	}
	return err
}

// Size returns the bytes that saved matches and enrichments take up.
func (m *Matches) Size(ctx context.Context) (uint64, error) {
	plain, plainErr := m.plain.journals.size(ctx)
	enriched, enrichedErr := m.enriched.journals.size(ctx)
	results, err := m.results.Size(ctx)
	return plain + enriched + results, errors.Join(plainErr, enrichedErr, err)
}

// Purge removes the saved matches and enrichments that point at purged posts. It is for one goroutine.
func (m *Matches) Purge(ctx context.Context) error {
	purged, err := m.log.Purged(ctx)
	if err != nil || purged == m.purged {
		return err
	}
	if err = errors.Join(m.plain.journals.purge(ctx, purged), m.enriched.journals.purge(ctx, purged),
		m.results.Purge(ctx, purged)); err == nil {
		m.purged = purged
	}
	return err
}

// Forget removes the old rules that no restart can need. The catalog must be complete up to stored.
func (m *Matches) Forget(ctx context.Context, stored eventlog.Position) error {
	return m.catalog.forget(ctx, min(stored, m.plain.saved.Position(), m.enriched.saved.Position()))
}
