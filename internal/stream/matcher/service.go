package matcher

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/internal/cluster"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/stream"
	"github.com/millrace/millrace/internal/stream/catalog"
	"github.com/millrace/millrace/internal/stream/enrich"
	"github.com/millrace/millrace/internal/stream/matches"
)

// Service runs the matcher and the enrichment stage in this process, and reports on them.
type Service struct {
	*matches.Store
	events  *eventlog.Log
	streams *catalog.Catalog
	found   *enrich.Results
	slogger *slog.Logger

	// What runs in this process, if anything.
	matcher    atomic.Pointer[Matcher]
	enrichment atomic.Pointer[enrich.Stage]
}

// Open opens the saved matches. It must be followed by OpenMatcher on a lone server, or by Mirror in a cluster.
func Open(
	ctx context.Context,
	js eventlog.Streams,
	log *eventlog.Log,
	streams *catalog.Catalog,
	results *enrich.Results,
	logger *slog.Logger,
) (*Service, error) {
	store, err := matches.OpenStore(ctx, js, log, streams, results, logger)
	if err != nil {
		return nil, err
	}
	return &Service{Store: store, events: log, streams: streams, found: results, slogger: logger}, nil
}

// OpenMatcher returns the matcher of all streams, whose readers are in this process. The catalog must be at the log's
// head.
func (m *Service) OpenMatcher(ctx context.Context, sequencer *eventlog.Sequencer, now func() time.Time) (*Matcher, error) {
	running, err := m.openMatcher(ctx, stream.AllShards, sequencer, now)
	if err != nil {
		return nil, err
	}
	for _, l := range running.lanes() {
		m.Lane(l.enriched()).ServeFrom(l.hub)
	}
	m.EnrichedFeedsUntil = running.enrichedFeedsUntil
	return running, nil
}

// openMatcher loads the rules as they stood where matches were last saved.
func (m *Service) openMatcher(
	ctx context.Context, held stream.ShardSet, sequencer *eventlog.Sequencer, now func() time.Time,
) (*Matcher, error) {
	running := &Matcher{m, newLane(m.events, held, sequencer, now), newLane(m.events, held, sequencer, now)}
	running.enriched.enrichment = m.found
	for _, l := range running.lanes() {
		if err := m.openLane(ctx, l); err != nil {
			return nil, err
		}
	}
	return running, nil
}

func (m *Service) openLane(ctx context.Context, l *lane) (err error) {
	side := m.Lane(l.enriched())
	if l.saver, err = side.Journals.OpenSaver(ctx, l.held); err != nil {
		return err
	}
	at, err := m.resume(ctx, l.enriched(), l.saver)
	if err == nil && l.enriched() {
		l.results, err = m.found.Follow(ctx, at)
	}
	if err != nil {
		return err
	}
	if m.Cluster() == nil {
		l.hub = matches.NewHub(at, matches.KeptBytes)
		l.matched, l.saved = side.Matched, side.Saved
		l.matched.Advance(at)
		l.saved.Advance(at)
	} else {
		// Readers are served by the mirror, even on this node.
		l.hub = matches.NewBroadcastHub(at)
		l.matched, l.saved = m.events.NewUntrackedStage(at), m.events.NewUntrackedStage(at)
	}
	return l.load(ctx, m.streams, m.slogger)
}

// RunShards is the work of Duty. One index serves all the shards, so it is loaded anew when they change.
func (m *Service) RunShards(ctx context.Context, held []int, sequencer *eventlog.Sequencer, now func() time.Time) error {
	var set stream.ShardSet
	for _, shard := range held {
		set |= 1 << shard
	}
	running, err := m.openMatcher(ctx, set, sequencer, now)
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return running.Run(ctx) })
	for _, l := range running.lanes() {
		group.Go(func() error {
			running.broadcast(ctx, l)
			return nil
		})
	}
	return group.Wait()
}

// stored returns a position up to which the catalog is complete, and which no journal was past at the call.
func (m *Service) stored(ctx context.Context) (eventlog.Position, error) {
	if m.Cluster() == nil {
		return m.events.Head(), nil // nothing is written before the matcher has been opened
	}
	if err := m.events.ReachEnd(ctx); err != nil {
		return 0, err
	}
	head := m.events.Head()
	return head, m.Cluster().Store.Sync(ctx, head)
}

// resume returns where a lane carries on with some shards.
func (m *Service) resume(ctx context.Context, enriched bool, saver *matches.Saver) (eventlog.Position, error) {
	head, err := m.stored(ctx)
	if err != nil {
		return 0, err
	}
	least, most := saver.Reach()
	if most > head {
		return 0, errors.New("the log ends before what has already been matched. Move the log away to carry on from the database alone")
	}
	if err := m.events.CheckFloor(ctx); err != nil || !enriched {
		return max(least, m.events.Floor()), err
	}
	// That lane saves nothing while there is no enriched stream, so it starts no earlier than the first.
	at := max(least, m.events.Floor())
	first, err := m.streams.FirstEnriched(ctx, at)
	return max(at, min(first-1, head)), err
}

// OpenEnrichment returns the loop of the enrichment stage, which fences any before it.
func (m *Service) OpenEnrichment(ctx context.Context, fetchers enrich.Fetchers) (run func(context.Context) error, _ error) {
	saver, err := m.Lane(true).Journals.OpenSaver(ctx, stream.AllShards)
	if err != nil {
		return nil, err
	}
	at, err := m.resume(ctx, true, saver)
	if err != nil {
		return nil, err
	}
	stage, err := m.found.OpenStage(ctx, at, fetchers)
	if err != nil {
		return nil, err
	}
	if head, err := m.stored(ctx); err != nil {
		return nil, err
	} else if stage.Start() > head {
		return nil, errors.New("the log ends before what has already been enriched. Move the log away to carry on from the database alone")
	}
	streams, err := m.streams.StreamsAt(ctx, stage.Start())
	return func(ctx context.Context) error {
		m.enrichment.Store(stage)
		defer m.enrichment.Store(nil)
		return stage.Run(ctx, stream.NewDirectory(streams))
	}, err
}

// ShardGroup is matching, in shards of streams.
var ShardGroup = cluster.ShardGroup{Name: "streams", Role: cluster.Matcher, Shards: stream.Shards}
