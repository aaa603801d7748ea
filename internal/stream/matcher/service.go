package matcher

import (
	"context"
	"errors"
	"runtime"
	"sync/atomic"

	"github.com/millrace/millrace/internal/base/pace"
	"github.com/millrace/millrace/internal/cluster"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/stream"
	"github.com/millrace/millrace/internal/stream/enrich"
	"github.com/millrace/millrace/internal/stream/matches"
)

// ShardGroup is matching, as a cluster divides it among its nodes.
var ShardGroup = cluster.ShardGroup{Name: "streams", Role: cluster.Matcher, Shards: stream.Shards}

// Config is what matching stands on.
type Config = matches.Config

// Service runs the matcher and the enrichment stage in this process, and reports on them.
type Service struct {
	*matches.Store
	config Config
	ledger *ledger
	// runnerTurns are those that throttled streams take, on one of every two cores.
	runnerTurns *pace.Turns

	// unchangedAfter is nil unless [Service.NoChangesAfter] has been called.
	unchangedAfter *eventlog.Position

	// What runs in this process, if anything.
	matcher    atomic.Pointer[Matcher]
	enrichment atomic.Pointer[enrich.Stage]
}

// Open opens the saved matches. It must be followed by OpenMatcher on a standalone server, or by Join in a cluster. Until
// then, readers and waits block.
func Open(ctx context.Context, config Config) (*Service, error) {
	store, err := matches.OpenStore(ctx, config)
	if err != nil {
		return nil, err
	}
	return &Service{
		Store:       store,
		config:      config,
		ledger:      newLedger(config.Catalog, config.Now),
		runnerTurns: pace.NewTurns(max(1, runtime.GOMAXPROCS(0)/2), longestTurn),
	}, nil
}

// Config returns what the service was opened with.
func (s *Service) Config() *Config { return &s.config }

// Join makes the service one of a cluster's. readers says whether this node serves any.
func (s *Service) Join(ctx context.Context, peers matches.Cluster, readers bool) error {
	liveMethod.Handle(peers.Node, s.liveHere)
	return s.Mirror(ctx, peers, readers)
}

// NoChangesAfter says that the log had no change to streams, rules or lists after p when it was opened. Rules can then
// be loaded while the store applies the rest. It must come before OpenMatcher.
func (s *Service) NoChangesAfter(p eventlog.Position) { s.unchangedAfter = &p }

// OpenMatcher loads the matcher of all streams, whose readers are in this process. Posts may be written meanwhile. It
// waits for the catalog to have every change from before the log was opened.
func (s *Service) OpenMatcher(ctx context.Context, sequencer *eventlog.Sequencer) (*Matcher, error) {
	m, err := s.openMatcher(ctx, stream.AllShards, sequencer)
	if err != nil {
		return nil, err
	}
	for _, l := range m.lanes() {
		s.Lane(l.enriched()).ServeFrom(l.hub)
	}
	return m, nil
}

// RunShards matches a node's shards of [ShardGroup]. One index serves them all, so it is loaded anew when they change.
func (s *Service) RunShards(ctx context.Context, shards []int, sequencer *eventlog.Sequencer) error {
	var held stream.ShardSet
	for _, shard := range shards {
		held |= 1 << shard
	}
	m, err := s.openMatcher(ctx, held, sequencer)
	if err != nil {
		return err
	}
	return m.Run(ctx)
}

func (s *Service) openMatcher(ctx context.Context, held stream.ShardSet, sequencer *eventlog.Sequencer) (*Matcher, error) {
	plain, err := s.openLane(ctx, false, held, sequencer)
	if err != nil {
		return nil, err
	}
	enriched, err := s.openLane(ctx, true, held, sequencer)
	if err != nil {
		return nil, err
	}
	m := &Matcher{service: s, plain: plain, enriched: enriched}
	s.matcher.Store(m)
	return m, nil
}

// OpenEnrichment returns the loop of the enrichment stage, which fences any before it.
func (s *Service) OpenEnrichment(ctx context.Context, fetchers enrich.Fetchers) (func(context.Context) error, error) {
	saver, err := s.Lane(true).OpenSaver(ctx, stream.AllShards)
	if err != nil {
		return nil, err
	}
	at, err := s.resume(ctx, true, saver)
	if err != nil {
		return nil, err
	}
	stage, err := s.config.Results.OpenStage(ctx, at, fetchers)
	if err != nil {
		return nil, err
	}
	head, err := s.syncCatalog(ctx)
	if err != nil {
		return nil, err
	}
	if stage.Start() > head {
		return nil, errors.New("the log ends before what has already been enriched. " + moveLogAway)
	}
	streams, err := s.config.Catalog.StreamsAt(ctx, stage.Start())
	return func(ctx context.Context) error {
		s.enrichment.Store(stage)
		defer s.enrichment.Store(nil)
		return stage.Run(ctx, stream.NewDirectory(streams))
	}, err
}
