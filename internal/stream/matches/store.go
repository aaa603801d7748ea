package matches

import (
	"context"
	"fmt"
	"log/slog"
	"math"
	"sync/atomic"
	"time"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/stream"
	"github.com/millrace/millrace/internal/stream/catalog"
	"github.com/millrace/millrace/internal/stream/enrich"
)

// Config is what matching stands on.
type Config struct {
	NATS    eventlog.Broker
	Log     *eventlog.Log
	Catalog *catalog.Catalog
	// Stage is the one that applies the log to the catalog.
	Stage   catalog.Syncer
	Results *enrich.Results
	// The log is kept for Retention, and up to RetentionBytes together with its matches.
	Retention      time.Duration
	RetentionBytes uint64
	// StatePatience is the longest that a stream's state waits for numbers that are newer than the catalog's.
	StatePatience time.Duration
	Now           func() time.Time
	Logger        *slog.Logger
}

// Store is where readers find hits, whether the matcher is in this process or on another node.
type Store struct {
	// EnrichedFeedsUntil is the position after which no enriched stream has filled a feed.
	EnrichedFeedsUntil atomic.Uint64

	config Config
	// lanes are the plain one and the enriched one.
	lanes [2]*Lane
	// mirror is nil unless the matchers may be on other nodes.
	mirror *mirror
	upkeep upkeep
}

// Lane holds the hits of the plain streams, or of the enriched ones.
type Lane struct {
	// Matched and Saved are the progress of the slowest shard.
	Matched, Saved *eventlog.Stage

	name     string
	catalog  *catalog.Catalog
	journals [stream.Shards]*eventlog.Journal
	counted  bookmarks
	// sources may be read once serving is closed.
	sources [stream.Shards]Source
	serving chan struct{}
}

// Source is where a shard's recent hits are, and how far its readers can get.
type Source struct {
	Hub     *Hub
	Matched *eventlog.Stage
}

// OpenStore opens the saved hits. Readers wait until each lane has been given a hub, by ServeFrom or by Mirror.
func OpenStore(ctx context.Context, config Config) (*Store, error) {
	log := config.Log
	delay := config.Results.Delay()
	s := &Store{config: config}
	s.EnrichedFeedsUntil.Store(math.MaxUint64)
	s.lanes[0] = &Lane{name: "plain", Matched: log.NewStage("match", 0), Saved: log.NewStage("match_save", 0)}
	s.lanes[1] = &Lane{
		name:    "enriched",
		Matched: log.NewDelayedStage("match_enriched", 0, delay),
		Saved:   log.NewDelayedStage("match_enriched_save", 0, delay),
	}
	for _, l := range s.lanes {
		l.catalog = config.Catalog
		l.serving = make(chan struct{})
		err := stream.AllShards.Each(func(shard int) (err error) {
			l.journals[shard], err = s.openJournal(ctx, l.journalName(shard))
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (l *Lane) journalName(shard int) string { return fmt.Sprintf("%s.%02d", l.name, shard) }

// fullName has the epoch in it, which keeps the hits of a lost log from being taken for this one's.
func (s *Store) fullName(name string) string { return "matches." + s.config.Log.Epoch() + "." + name }

func (s *Store) openJournal(ctx context.Context, name string) (*eventlog.Journal, error) {
	return eventlog.OpenJournal(ctx, s.config.NATS, s.fullName(name), 0, s.config.Logger)
}

// Lane returns the enriched lane or the plain one.
func (s *Store) Lane(enriched bool) *Lane {
	if enriched {
		return s.lanes[1]
	}
	return s.lanes[0]
}

// NewLocalHub returns the hub for a matcher whose readers are in this process.
func NewLocalHub(at eventlog.Position) *Hub { return newHub(at, keptBytes) }

// ServeFrom has readers use the hub of a matcher in this process. It may be called once.
func (l *Lane) ServeFrom(h *Hub) {
	for shard := range l.sources {
		l.sources[shard] = Source{h, l.Matched}
	}
	close(l.serving)
}

// Cluster returns nil on a standalone server.
func (s *Store) Cluster() *Cluster {
	if s.mirror == nil {
		return nil
	}
	return &s.mirror.Cluster
}

// Subscribe returns where a stream's hits are found. The mailbox is nil if the stream has been deleted.
func (s *Store) Subscribe(ctx context.Context, of *stream.Stream) (Source, *Mailbox, error) {
	lane := s.Lane(of.Enriched())
	select {
	case <-lane.serving:
	case <-ctx.Done():
		return Source{}, nil, ctx.Err()
	}
	shard := stream.ShardOf(of.Name)
	source := lane.sources[shard]
	if s.mirror != nil {
		return source, s.mirror.mailbox(source.Hub, of.ID, shard), nil
	}
	err := source.Matched.Wait(ctx, of.ID)
	return source, source.Hub.find(of.ID), err
}

// WaitPlain returns once every event up to p has been matched for the streams that are neither enriched nor throttled.
func (s *Store) WaitPlain(ctx context.Context, p eventlog.Position) error {
	return s.Lane(false).Matched.Wait(ctx, p)
}

// Wait is WaitPlain, and also waits until the matches for feeds are in the log. That takes in enrichment only if an
// enriched stream fills one, and never waits for a throttled stream.
func (s *Store) Wait(ctx context.Context, p eventlog.Position) error {
	err := s.WaitPlain(ctx, p)
	if err == nil {
		err = s.Lane(true).Matched.Wait(ctx, min(p, eventlog.Position(s.EnrichedFeedsUntil.Load())))
	}
	if err == nil && s.mirror != nil {
		err = s.mirror.Barrier.Pass(ctx)
	}
	return err
}
