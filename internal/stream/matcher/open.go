package matcher

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"github.com/millrace/millrace/internal/base/notify"
	"github.com/millrace/millrace/internal/codec/rulefile"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/stream"
	"github.com/millrace/millrace/internal/stream/matches"
)

// recovered is what the journals say of each stream, as of where its shard was last saved.
type recovered struct {
	counts map[stream.ID]stream.DayCount
	// throttled gives the position since which a stream has been throttled.
	throttled map[stream.ID]eventlog.Position
	// remembering has the streams with memos in the catalog, in order.
	remembering []stream.ID
}

// openLane loads a lane as it stood where its matches were last saved.
func (s *Service) openLane(
	ctx context.Context, enriched bool, held stream.ShardSet, sequencer *eventlog.Sequencer,
) (*lane, error) {
	c := &s.config
	l := &lane{
		service:            s,
		logger:             c.Logger,
		held:               held,
		sequencer:          sequencer,
		streams:            map[stream.ID]*liveStream{},
		wantNotices:        map[*liveStream]bool{},
		remembering:        map[*liveStream]bool{},
		set:                newRuleSet(c.Logger),
		filer:              newFiler(sequencer),
		enrichedFeedsUntil: new(atomic.Uint64),
		sealed:             make(chan sealedGeneration, 2),
		requests:           make(chan func()),
		hurry:              notify.NewNotifier(),
		retune:             notify.NewNotifier(),
		runners:            map[stream.ID]*runner{},
		rate:               dailyRate{now: c.Now, since: c.Now()},
	}
	if err := l.recover(ctx, enriched); err != nil {
		return nil, err
	}
	if s.Cluster() == nil {
		l.hub = matches.NewLocalHub(l.position)
		l.matched = s.Lane(enriched).Matched
		l.saved = s.Lane(enriched).Saved
		if !enriched {
			l.enrichedFeedsUntil = &s.EnrichedFeedsUntil
		}
	} else {
		// Readers are served by the mirror, even on this node.
		l.hub = matches.NewBroadcastHub(l.position)
		l.matched = c.Log.NewUntrackedStage(l.position)
		l.saved = c.Log.NewUntrackedStage(l.position)
	}
	if err := l.load(ctx); err != nil {
		return nil, err
	}
	l.workers = newWorkers(l.set, l.enrichment, runtime.GOMAXPROCS(0))
	l.budget.auditor = newWorker(l.set)
	l.budget.auditor.rules.LimitRegexes(workBurst)
	l.budget.checkedAt = time.Now()
	l.matched.Advance(l.position)
	l.saved.Advance(l.position)
	return l, nil
}

// recover reads from the journals where the lane carries on, and in what state.
func (l *lane) recover(ctx context.Context, enriched bool) (err error) {
	c := &l.service.config
	saved := l.service.Lane(enriched)
	if l.saver, err = saved.OpenSaver(ctx, l.held); err != nil {
		return err
	}
	if l.position, err = l.service.resume(ctx, enriched, l.saver); err != nil {
		return err
	}
	if enriched {
		l.enrichment = c.Results
		if l.results, err = c.Results.Follow(ctx, l.position); err != nil {
			return err
		}
	}
	if l.recovered.throttled, err = l.saver.Throttled(); err != nil {
		return err
	}
	if err := saved.CopyCounts(ctx, l.held); err != nil {
		return err
	}
	if err := l.service.CopyThrottledCounts(ctx); err != nil {
		return err
	}
	if l.recovered.remembering, err = c.Catalog.Remembering(ctx); err != nil {
		return err
	}
	// Counts from before the next event's day are of no more use.
	next := c.Now().UnixMilli()
	if l.position < c.Log.Head() {
		frame, err := c.Log.After(ctx, l.position)
		if err != nil {
			return err
		}
		next = frame.LastKey().UnixMilli()
	}
	l.recovered.counts, err = c.Catalog.LatestCounts(ctx, stream.DayOf(next)-1)
	return err
}

// load reads the lane's streams and rules as they stood at its position.
func (l *lane) load(ctx context.Context) error {
	catalog := l.service.config.Catalog
	streams, err := catalog.StreamsAt(ctx, l.position)
	if err != nil {
		return err
	}
	l.directory = stream.NewDirectory(streams)
	l.filling.hadEnriched = l.directory.Enriched > 0
	l.noteEnrichedFeeds(l.position)
	var shared []*liveStream
	for _, s := range streams {
		if !l.holds(&s) {
			continue
		}
		opened, err := l.open(ctx, s.ID, s.Name, s.Settings)
		if err != nil {
			return err
		}
		shared = append(shared, opened)
	}
	shared = slices.DeleteFunc(shared, func(s *liveStream) bool { return s.rules == nil })

	// One core reads and parses while another indexes.
	type ownedRule struct {
		owner *streamRules
		parsedRule
	}
	batches := make(chan []ownedRule, 4)
	go func() {
		defer close(batches)
		var batch []ownedRule
		for i := 0; i < len(shared) && err == nil; i++ {
			s := shared[i]
			err = catalog.RulesAt(ctx, s.id, l.position, func(r rulefile.Rule) {
				batch = append(batch, ownedRule{s.rules, l.set.parse(s.name, r)})
				if len(batch) == 512 {
					batches <- batch
					batch = make([]ownedRule, 0, len(batch))
				}
			})
		}
		batches <- batch
	}()
	for batch := range batches {
		for _, r := range batch {
			l.set.add(r.owner, r.parsedRule)
		}
	}
	if err != nil {
		return err
	}
	l.set.rules.Tune()
	return l.loadOwnLists(ctx)
}

// syncCatalog returns a position up to which the catalog is complete, and which no journal was past at the call. On a
// standalone server that is where the log was opened, so that new writes cannot hide a log that ends too early.
func (s *Service) syncCatalog(ctx context.Context) (eventlog.Position, error) {
	head := s.config.Log.OpenedAt()
	if s.Cluster() != nil {
		if err := s.config.Log.ReachEnd(ctx); err != nil {
			return 0, err
		}
		head = s.config.Log.Head()
	}
	return head, s.awaitCatalog(ctx, head)
}

// awaitCatalog waits for the catalog to have every change up to a position, however long its backlog.
func (s *Service) awaitCatalog(ctx context.Context, p eventlog.Position) error {
	if s.unchangedAfter != nil && p <= s.config.Log.OpenedAt() {
		p = min(p, *s.unchangedAfter)
	}
	for s.config.Stage.Sync(ctx, p) != nil && ctx.Err() == nil {
		s.config.Logger.Warn("matching is waiting for the database to catch up")
	}
	return ctx.Err()
}

// resume returns where a lane carries on with some shards.
func (s *Service) resume(ctx context.Context, enriched bool, saver *matches.Saver) (eventlog.Position, error) {
	log := s.config.Log
	head, err := s.syncCatalog(ctx)
	if err != nil {
		return 0, err
	}
	least, most := saver.Reach()
	if most > head {
		return 0, errors.New("the log ends before what has already been matched. " + moveLogAway)
	}
	if err := log.CheckFloor(ctx); err != nil {
		return 0, err
	}
	at := max(least, log.Floor())
	if !enriched {
		return at, nil
	}
	// That lane saves nothing while there is no enriched stream, so it starts no earlier than the first.
	first, err := s.config.Catalog.FirstEnriched(ctx, at)
	return max(at, min(first-1, head)), err
}

const moveLogAway = "Move the log away to carry on from the database alone"
