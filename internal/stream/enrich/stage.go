package enrich

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/stream"
	"github.com/millrace/millrace/post"
)

// The defaults of a Config.
const (
	DefaultDeadline   = 5 * time.Second
	DefaultFetchers   = 2048
	DefaultGroupLimit = 512
	defaultWindow     = 32 << 20
)

// saveEvery keeps the stage's fsyncs from crowding out the log's.
const saveEvery = 20 * time.Millisecond

// Config sets up a stage. A zero number takes its default.
type Config struct {
	Enrichers []Enricher
	// Deadline is the longest that a post waits. A fetch may take twice as long, for the sake of later posts.
	Deadline time.Duration
	// Fetchers is how many lookups run at once, and GroupLimit how many of them may wait for one group's answer.
	Fetchers, GroupLimit int
	// WindowBytes bounds what is held for waiting posts.
	WindowBytes int
	// Now is the clock of the cache.
	Now func() time.Time
}

// Demand follows the log to say which enrichments any stream wants.
type Demand interface {
	// Apply takes an event that changes a stream.
	Apply(e *eventlog.Event) error
	Wants(enricher string) bool
}

// Stage turns the log into results.
type Stage struct {
	*Results
	writer *eventlog.Journal
	// start is where the stage carries on.
	start   eventlog.Position
	queue   *queue
	waiting *waitQueue

	inTime, late atomic.Uint64
}

// OpenStage returns a stage that carries on after from, or after the last result if that is later. It fences any
// before it.
func (r *Results) OpenStage(ctx context.Context, from eventlog.Position, fetchers Fetchers) (*Stage, error) {
	writer, err := r.entries.Reopened(ctx)
	if err == nil {
		err = r.catchUp(ctx)
	}
	if err != nil {
		return nil, err
	}
	r.advance(from, 0)
	s := &Stage{Results: r, writer: writer, start: max(r.Position(), r.log.Floor()), queue: newQueue(&r.config, fetchers)}
	s.waiting = newWaitQueue(s.start, r.config.WindowBytes)
	return s, nil
}

// Start returns the position after which the stage carries on.
func (s *Stage) Start() eventlog.Position { return s.start }

// Run follows the log until ctx ends. demand must stand at Start.
func (s *Stage) Run(ctx context.Context, demand Demand) error {
	group, inner := errgroup.WithContext(ctx)
	group.Go(func() error { return s.scanLoop(inner, &scanner{demand: demand}) })
	group.Go(func() error { return s.releaseLoop(inner) })
	group.Go(func() error {
		s.queue.run(inner)
		return nil
	})
	err := group.Wait()
	if ctx.Err() == nil {
		return fmt.Errorf("enriching: %w", err)
	}
	return nil
}

// scanner is the scan's scratch space.
type scanner struct {
	demand Demand
	// wanted are the enrichers that some stream asks for.
	wanted  []Enricher
	decoder native.Decoder
}

func (sc *scanner) choose(all []Enricher) {
	sc.wanted = sc.wanted[:0]
	for _, e := range all {
		if sc.demand.Wants(e.Name()) {
			sc.wanted = append(sc.wanted, e)
		}
	}
}

// scanLoop starts the lookups of each post as soon as it is in the log.
func (s *Stage) scanLoop(ctx context.Context, sc *scanner) error {
	sc.choose(s.config.Enrichers)
	for at := s.start; ctx.Err() == nil; {
		grown := s.log.Grown()
		if at >= s.log.Head() {
			select {
			case <-grown:
			case <-ctx.Done():
			}
			continue
		}
		frame, err := s.log.After(ctx, at)
		if err == nil {
			err = s.scanFrame(ctx, sc, frame, at)
		}
		if err != nil {
			return err
		}
		at = frame.End()
		s.waiting.add(at, nil)
	}
	return ctx.Err()
}

func (s *Stage) scanFrame(ctx context.Context, sc *scanner, frame *eventlog.Frame, before eventlog.Position) error {
	var e eventlog.Event
	deadline := time.Now().Add(s.config.Deadline)
	for p := max(before+1, frame.First()); p <= frame.End(); before, p = p, p+1 {
		switch kind := frame.Kind(p); {
		case stream.IsChange(kind):
			frame.Read(p, &e)
			if err := sc.demand.Apply(&e); err != nil {
				return err
			}
			sc.choose(s.config.Enrichers)
		case len(sc.wanted) > 0 && kind.IsLive():
			frame.Read(p, &e)
			w := s.startLookups(sc, &e)
			if w == nil {
				continue
			}
			w.before = before
			w.position = p
			w.deadline = deadline
			s.waiting.add(p, w)
			for s.waiting.overfull() {
				select {
				case <-s.waiting.shrunk:
				case <-ctx.Done():
					return ctx.Err()
				}
			}
		}
	}
	return nil
}

// startLookups subscribes to the tasks of a post. It returns nil if there are none.
func (s *Stage) startLookups(sc *scanner, e *eventlog.Event) (w *waitingPost) {
	var p *post.Post
	for _, enricher := range sc.wanted {
		// No stream shows a followers-only post, so nothing of it may leave the machine.
		if e.IsForFollowers() || !enricher.MayNeed(e.Body) {
			continue
		}
		if p == nil {
			p = new(post.Post)
			if sc.decoder.DecodeStored(e.Body, p) != nil {
				return nil // the matcher skips such a post too, and logs it
			}
		}
		for _, lookup := range enricher.Lookups(p) {
			if w == nil {
				w = new(waitingPost)
			}
			// A post's strings share its whole text, which must not be held.
			t := s.queue.subscribe(enricher, Lookup{strings.Clone(lookup.Key), strings.Clone(lookup.Group)})
			w.tasks = append(w.tasks, t)
			w.size += len(lookup.Key) + entryOverhead
		}
	}
	return w
}

// releaseLoop releases posts in order, once their results are durable.
func (s *Stage) releaseLoop(ctx context.Context) error {
	timer := time.NewTimer(0)
	defer timer.Stop()
	for ctx.Err() == nil {
		ready, through, next := s.waiting.take(time.Now())
		if len(ready) > 0 {
			timer.Reset(saveEvery)
			if err := s.release(ctx, ready, through); err != nil {
				return err
			}
			<-timer.C
			continue
		}
		s.stage.Advance(through)
		var done <-chan struct{}
		timer.Stop()
		if next != nil {
			done = cmp.Or[<-chan struct{}](next.pending(), closedChannel)
			timer.Reset(time.Until(next.deadline))
		}
		select {
		case <-s.waiting.grown:
		case <-done:
		case <-timer.C:
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

// release saves a batch even if it has no result: the fact that a post was released without one must survive a crash too.
func (s *Stage) release(ctx context.Context, ready []*waitingPost, through eventlog.Position) error {
	data := startBatch(through)
	var results []Result
	for _, w := range ready {
		if w.pending() == nil {
			s.inTime.Add(1)
		} else {
			s.late.Add(1)
		}
		results = results[:0]
		for _, t := range w.tasks {
			if result := s.queue.unsubscribe(t); result != nil {
				results = append(results, Result{t.enricher, t.key, result})
			}
		}
		data = appendResults(data, w.position, results)
	}
	seq, err := s.writer.Append(ctx, data)
	if err != nil {
		return fmt.Errorf("saving results: %w", err)
	}
	b, err := decodeBatch(eventlog.Entry{Seq: seq, Data: data})
	if err == nil {
		s.cache.Set(seq, b)
		s.advance(through, seq)
	}
	return err
}
