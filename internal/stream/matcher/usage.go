package matcher

import (
	"context"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/millrace/millrace/internal/base/retry"
	"github.com/millrace/millrace/internal/cluster"
	"github.com/millrace/millrace/internal/stream"
	"github.com/millrace/millrace/internal/stream/catalog"
)

const (
	// The ledger is written every flushEvery, and when someone asks for it but at most every leastFlushPause.
	flushEvery      = 5 * time.Second
	leastFlushPause = 50 * time.Millisecond
	// lastFlushTimeout bounds the write at a shutdown.
	lastFlushTimeout = 5 * time.Second
)

// ledger holds the deliveries and the work that this process has yet to add to the catalog.
type ledger struct {
	catalog *catalog.Catalog
	now     func() time.Time
	// flushing guards flushedAt.
	flushing  *semaphore.Weighted
	flushedAt time.Time

	mu    sync.Mutex
	spent map[catalog.StreamDay]catalog.Spent
}

func newLedger(to *catalog.Catalog, now func() time.Time) *ledger {
	return &ledger{catalog: to, now: now, flushing: semaphore.NewWeighted(1), spent: map[catalog.StreamDay]catalog.Spent{}}
}

func (l *ledger) today(id stream.ID) catalog.StreamDay {
	return catalog.StreamDay{Stream: id, Day: stream.DayOf(l.now().UnixMilli())}
}

func (l *ledger) addWork(id stream.ID, work int64) {
	if work > 0 {
		l.add(l.today(id), catalog.Spent{Work: work})
	}
}

func (l *ledger) add(key catalog.StreamDay, more catalog.Spent) {
	l.mu.Lock()
	defer l.mu.Unlock()
	spent := l.spent[key]
	spent.Deliveries += more.Deliveries
	spent.Work += more.Work
	l.spent[key] = spent
}

// mayHave reports whether some of today's usage of any of some streams may not be in the catalog.
func (l *ledger) mayHave(ids []stream.ID) bool {
	l.mu.Lock()
	has := slices.ContainsFunc(ids, func(id stream.ID) bool { return l.spent[l.today(id)] != catalog.Spent{} })
	l.mu.Unlock()
	if has || !l.flushing.TryAcquire(1) {
		return true
	}
	l.flushing.Release(1)
	return false
}

// flush writes the ledger. Once begun, the write does not end with ctx, which would leave open whether it was made.
func (l *ledger) flush(ctx context.Context) error {
	if err := l.flushing.Acquire(ctx, 1); err != nil {
		return err
	}
	done := make(chan error, 1)
	go func() {
		defer l.flushing.Release(1)
		done <- l.write(context.WithoutCancel(ctx))
	}()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (l *ledger) write(ctx context.Context) error {
	l.mu.Lock()
	empty := len(l.spent) == 0
	l.mu.Unlock()
	if empty {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	_ = retry.Pause(ctx, leastFlushPause-time.Since(l.flushedAt))
	l.mu.Lock()
	spent := l.spent
	l.spent = map[catalog.StreamDay]catalog.Spent{}
	l.mu.Unlock()
	began := time.Now()
	err := l.catalog.AddSpent(ctx, spent)
	// A large ledger is left alone for longer, so that asking for it cannot keep the database busy.
	l.flushedAt = time.Now().Add(4 * time.Since(began))
	if err != nil {
		for key, unwritten := range spent {
			l.add(key, unwritten)
		}
	}
	return err
}

// CountDeliveries adds to the events that a stream's readers have been sent.
func (s *Service) CountDeliveries(id stream.ID, events int64) {
	s.ledger.add(s.ledger.today(id), catalog.Spent{Deliveries: events})
}

// RecordUsage adds this process's deliveries and work to the catalog every few seconds, and once more when ctx ends.
func (s *Service) RecordUsage(ctx context.Context) {
	for retry.Pause(ctx, flushEvery) == nil {
		if err := s.ledger.flush(ctx); err != nil && ctx.Err() == nil {
			s.config.Logger.Warn("cannot record the usage of streams; trying again", "error", err)
		}
	}
	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastFlushTimeout)
	defer cancel()
	if err := s.ledger.flush(last); err != nil {
		s.config.Logger.Error("the last seconds of the usage of streams are not recorded", "error", err)
	}
}

// liveState is what only a stream's matcher knows.
type liveState struct {
	Stream stream.ID
	Counts []stream.DayCount
	stream.Progress
}

const liveMethod cluster.Method[[]stream.ID, []liveState] = "stream_state"

// liveHere writes this process's ledger, and returns the state of those of some streams that it matches. It gives up
// on whatever takes too long.
func (s *Service) liveHere(ctx context.Context, ids []stream.ID) (states []liveState, _ error) {
	ctx, cancel := context.WithTimeout(ctx, s.config.StatePatience)
	defer cancel()
	if m := s.matcher.Load(); m != nil {
		for _, l := range m.lanes() {
			states = append(states, l.statesOf(ctx, ids)...)
		}
	}
	if s.ledger.mayHave(ids) {
		_ = s.ledger.flush(ctx) // RecordUsage reports a failure that lasts
	}
	return states, nil
}

func (l *lane) statesOf(ctx context.Context, ids []stream.ID) (states []liveState) {
	now := l.service.config.Now().UnixMilli()
	l.mu.Lock()
	for _, id := range ids {
		if r := l.runners[id]; r != nil {
			status := r.status.Load()
			state := liveState{Stream: id, Counts: status.counts[:], Progress: status.Progress}
			if status.behind != 0 {
				state.LagMillis = max(0, now-status.behind.UnixMilli())
			}
			states = append(states, state)
		}
	}
	l.mu.Unlock()
	var shared []liveState
	err := l.do(ctx, func() {
		for _, id := range ids {
			if s := l.streams[id]; s != nil && s.rules != nil {
				shared = append(shared, liveState{Stream: id, Counts: []stream.DayCount{s.earlier, s.count}})
			}
		}
	})
	if err != nil {
		return states
	}
	return append(states, shared...)
}

// States returns the state of each of some streams. It takes in what has been acknowledged so far, unless a matcher or
// a node is too busy to say, in which case the usage may be some seconds old.
func (s *Service) States(ctx context.Context, streams []stream.Stream) ([]stream.State, error) {
	ids := make([]stream.ID, len(streams))
	for i := range streams {
		ids[i] = streams[i].ID
	}
	briefly, cancel := context.WithTimeout(ctx, s.config.StatePatience)
	defer cancel()
	_ = s.WaitPlain(briefly, s.config.Log.Head()) // an overloaded server must still answer
	live := s.liveStates(ctx, ids)
	today := stream.DayOf(s.config.Now().UnixMilli())
	states := make([]stream.State, len(ids))
	for i, id := range ids {
		state := &states[i]
		state.Progress = live[id].Progress
		var err error
		state.Backfill, state.Backfills, err = s.config.Catalog.BackfillsOf(ctx, id)
		if err != nil {
			return nil, err
		}
		if state.Size, err = s.config.Catalog.Size(ctx, id); err != nil {
			return nil, err
		}
		if state.Today, state.Total, err = s.config.Catalog.Usage(ctx, id, today, live[id].Counts); err != nil {
			return nil, err
		}
	}
	return states, nil
}

func (s *Service) liveStates(ctx context.Context, ids []stream.ID) map[stream.ID]liveState {
	ctx, cancel := context.WithTimeout(ctx, 2*s.config.StatePatience)
	defer cancel()
	var replies [][]liveState
	if peers := s.Cluster(); peers != nil {
		replies = liveMethod.CallAll(ctx, peers.Node, ids)
	} else {
		here, _ := s.liveHere(ctx, ids) // never fails
		replies = append(replies, here)
	}
	live := map[stream.ID]liveState{}
	for _, state := range slices.Concat(replies...) {
		live[state.Stream] = state
	}
	return live
}
