package eventlog

import (
	"context"
	"sort"
	"time"
)

// Stage records how far a consumer that must see every event has got.
type Stage struct {
	name     string
	log      *Log
	progress progress
	// delay is how long the stage holds events back by design.
	delay time.Duration
}

// NewStage registers a consumer that has handled everything up to at. Frames from before the log was opened count
// towards its lag only after [Log.CountBacklog].
func (l *Log) NewStage(name string, at Position) *Stage { return l.NewDelayedStage(name, at, 0) }

// NewDelayedStage is NewStage for a consumer that holds events back on purpose.
// Those younger than delay do not make intake wait, however many they are.
func (l *Log) NewDelayedStage(name string, at Position, delay time.Duration) *Stage {
	s := &Stage{name: name, log: l, delay: delay}
	s.progress.advance(max(at, l.Floor()))
	l.mu.Lock()
	defer l.mu.Unlock()
	l.stages = append(l.stages, s)
	return s
}

// NewUntrackedStage returns a stage that only its holder watches: it holds back neither intake nor retention.
func (l *Log) NewUntrackedStage(at Position) *Stage {
	s := &Stage{log: l}
	s.progress.advance(at)
	return s
}

// Position returns the position up to which everything has been handled.
func (s *Stage) Position() Position { return s.progress.position() }

// Advance records that everything up to p has been handled.
func (s *Stage) Advance(p Position) {
	s.progress.advance(p)
	s.log.capacity.Notify()
}

// Moved returns a channel that is closed when the stage next advances.
func (s *Stage) Moved() <-chan struct{} { return s.progress.moved.Next() }

// Wait returns once the stage has reached p.
func (s *Stage) Wait(ctx context.Context, p Position) error { return s.progress.wait(ctx, p) }

// Lag is what a stage has yet to handle.
type Lag struct {
	Stage         string
	Events, Bytes uint64
	// Age is how long the oldest of it has waited.
	Age time.Duration
}

// runningTotal counts the events and bytes up to the end of a frame.
type runningTotal struct {
	end           Position
	events, bytes uint64
	at            time.Time
}

// record adds a frame to the totals, which start at the last frame that every stage has finished.
func (l *Log) record(f *Frame) {
	last := l.totals[len(l.totals)-1]
	total := runningTotal{
		end:    f.End(),
		events: last.events + uint64(f.Len()),
		bytes:  last.bytes + uint64(f.Size()),
		at:     l.now(),
	}
	l.totals = append(l.totals[l.finished(l.slowest()):], total)
}

// finished returns the index in the totals of the last frame that ends at or before p.
func (l *Log) finished(p Position) int {
	return max(0, sort.Search(len(l.totals), func(i int) bool { return l.totals[i].end > p })-1)
}

func (l *Log) slowest() Position {
	p := l.Head()
	for _, s := range l.stages {
		p = min(p, s.Position())
	}
	return p
}

func (l *Log) lagAt(p Position) (lag Lag) {
	i := l.finished(p)
	done := l.totals[i]
	last := l.totals[len(l.totals)-1]
	lag.Events = last.events - done.events
	lag.Bytes = last.bytes - done.bytes
	if lag.Events > 0 {
		lag.Age = max(0, l.now().Sub(l.totals[i+1].at))
	}
	return lag
}

// Lags returns the lag of each stage.
func (l *Log) Lags() []Lag {
	l.mu.RLock()
	defer l.mu.RUnlock()
	lags := make([]Lag, len(l.stages))
	for i, s := range l.stages {
		lags[i] = l.lagAt(s.Position())
		lags[i].Stage = s.name
	}
	return lags
}

// worstLag returns the most events, and the most bytes, that any stage is overdue with.
func (l *Log) worstLag() (worst Lag) {
	l.mu.RLock()
	defer l.mu.RUnlock()
	now := l.now()
	for _, s := range l.stages {
		due := l.totals[l.finished(s.Position()):]
		if s.delay > 0 {
			due = due[:max(1, sort.Search(len(due), func(i int) bool { return now.Sub(due[i].at) < s.delay }))]
		}
		done, last := due[0], due[len(due)-1]
		worst.Events = max(worst.Events, last.events-done.events)
		worst.Bytes = max(worst.Bytes, last.bytes-done.bytes)
	}
	return worst
}
