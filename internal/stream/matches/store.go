package matches

import (
	"context"
	"errors"
	"log/slog"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/stream"
	"github.com/millrace/millrace/internal/stream/catalog"
	"github.com/millrace/millrace/internal/stream/enrich"
)

// Store is where readers find the hits that a [Matcher] makes, in this process or on any node.
type Store struct {
	log             *eventlog.Log
	catalog         *catalog.Catalog
	results         *enrich.Results
	plain, enriched *Lane
	logger          *slog.Logger
	// EnrichedFeedsUntil gives the position after which no enriched stream has filled a feed.
	EnrichedFeedsUntil func() eventlog.Position
	// mirror is nil unless the matchers may be on other nodes.
	mirror *mirror
	purged eventlog.Position
}

// Lane is one lane's hits.
type Lane struct {
	Journals Journals
	// Matched and saved are those of the slowest shard.
	Matched, Saved *eventlog.Stage
	sources        [stream.Shards]Source
}

// Source is where a shard's recent hits are, and how far its readers can get.
type Source struct {
	Hub     *Hub
	Matched *eventlog.Stage
}

// OpenStore opens the saved hits. It must be followed by OpenMatcher, or by Mirror.
func OpenStore(
	ctx context.Context,
	js eventlog.Streams,
	log *eventlog.Log,
	streams *catalog.Catalog,
	results *enrich.Results,
	logger *slog.Logger,
) (m *Store, err error) {
	delay := results.Delay()
	m = &Store{
		log:     log,
		catalog: streams,
		results: results,
		logger:  logger,
		plain:   &Lane{Matched: log.NewStage("match", 0), Saved: log.NewStage("match_save", 0)},
		enriched: &Lane{
			Matched: log.NewDelayedStage("match_enriched", 0, delay),
			Saved:   log.NewDelayedStage("match_enriched_save", 0, delay),
		},
	}
	if err := m.plain.Journals.open(ctx, js, log, "plain", logger); err != nil {
		return nil, err
	}
	return m, m.enriched.Journals.open(ctx, js, log, "enriched", logger)
}

func (m *Store) Lane(enriched bool) *Lane {
	if enriched {
		return m.enriched
	}
	return m.plain
}

// WaitPlain returns once every event up to p has been matched for the streams without enrichment.
func (m *Store) WaitPlain(ctx context.Context, p eventlog.Position) error {
	return m.plain.Matched.Wait(ctx, p)
}

// Wait is WaitPlain, and also waits until all matches for feeds are in the log. That takes in enrichment only if an
// enriched stream fills one.
func (m *Store) Wait(ctx context.Context, p eventlog.Position) error {
	err := m.WaitPlain(ctx, p)
	if err == nil {
		err = m.enriched.Matched.Wait(ctx, min(p, m.EnrichedFeedsUntil()))
	}
	if err == nil && m.mirror != nil {
		err = m.mirror.Barrier.Pass(ctx)
	}
	return err
}

// Size returns the bytes that saved matches and enrichments take up.
func (m *Store) Size(ctx context.Context) (uint64, error) {
	plain, plainErr := m.plain.Journals.size(ctx)
	enriched, enrichedErr := m.enriched.Journals.size(ctx)
	results, err := m.results.Size(ctx)
	return plain + enriched + results, errors.Join(plainErr, enrichedErr, err)
}

// Purge removes the saved matches and enrichments that point at purged posts. It is for one goroutine.
func (m *Store) Purge(ctx context.Context) error {
	purged, err := m.log.Purged(ctx)
	if err != nil || purged == m.purged {
		return err
	}
	if err = errors.Join(m.plain.Journals.purge(ctx, purged), m.enriched.Journals.purge(ctx, purged),
		m.results.Purge(ctx, purged)); err == nil {
		m.purged = purged
	}
	return err
}

// Forget removes the old rules that no restart can need. The catalog must be complete up to stored.
func (m *Store) Forget(ctx context.Context, stored eventlog.Position) error {
	return m.catalog.Forget(ctx, min(stored, m.plain.Saved.Position(), m.enriched.Saved.Position()))
}

// ServeFrom has readers use the hub of a matcher in this process.
func (s *Lane) ServeFrom(h *Hub) {
	for shard := range s.sources {
		s.sources[shard] = Source{h, s.Matched}
	}
}

// Cluster returns nil on a lone server.
func (m *Store) Cluster() *Cluster {
	if m.mirror == nil {
		return nil
	}
	return &m.mirror.Cluster
}

// Subscribe returns where a stream's hits are found. The mailbox is nil if the stream has been deleted.
func (m *Store) Subscribe(ctx context.Context, s *stream.Stream) (Source, *Mailbox, error) {
	shard := stream.ShardOf(s.Name)
	o := m.Lane(s.Enriched()).sources[shard]
	if m.mirror != nil {
		return o, m.mirror.mailbox(o.Hub, s.ID, shard), nil
	}
	err := o.Matched.Wait(ctx, s.ID)
	return o, o.Hub.find(s.ID), err
}
