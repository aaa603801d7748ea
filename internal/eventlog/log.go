package eventlog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/maypok86/otter/v2"

	"github.com/millrace/millrace/internal/base/caching"
	"github.com/millrace/millrace/internal/base/notify"
)

const (
	// The newest frames stay in memory for stages and live readers; replays share a cache of older ones.
	recentBytes = 64 << 20
	replayBytes = 32 << 20
	// frameOverhead is roughly what a frame costs in memory beside its bytes.
	frameOverhead = 256

	logName = "log"
)

// ErrOlderThanLog refuses a checkpoint whose next events have been purged.
var ErrOlderThanLog = errors.New("older than the start of the log")

// Log reads the log. Its methods may be called from any goroutine.
type Log struct {
	journal *Journal
	lineage Lineage
	kinds   kindTable
	now     func() time.Time
	head    progress
	floor   progress
	// openedAt is where the head was when the log was opened.
	openedAt Position
	// known is how far other nodes have said that the log goes. It may be ahead of head.
	known  progress
	replay caching.Cache[uint64, *Frame]
	// capacity is signalled whenever a writer that had to wait might now go on.
	capacity notify.Signal

	// publishing keeps frames in order on their way to the observers.
	publishing sync.Mutex
	observers  []func(*Frame)

	mu         sync.RWMutex
	end        Checkpoint // of the newest durable frame
	recent     []*Frame
	recentSize int
	stages     []*Stage
	// retained are the positions after which frames must be kept, beside those of the stages.
	retained []func() Position
	totals   []runningTotal
}

// Checkpoint says how far into which log the database has got.
type Checkpoint struct {
	Epoch    string
	Position Position
	Key      SortKey
}

// Open opens the log that a database has followed up to stored. If the log is
// gone it starts another, with a new epoch, whose positions and keys carry on from there.
// kinds are those that features declare.
func Open(
	ctx context.Context, js Broker, stored Checkpoint, now func() time.Time, logger *slog.Logger, kinds ...KindSpec,
) (*Log, error) {
	table, err := newKindTable(kinds)
	if err != nil {
		return nil, err
	}
	journal, err := OpenJournal(ctx, js, logName, stored.Position.seq(), logger)
	if err != nil {
		return nil, err
	}
	l := &Log{
		journal: journal,
		kinds:   table,
		now:     now,
		end:     Checkpoint{Epoch: journal.Epoch, Key: stored.Key},
		totals:  []runningTotal{{}},
	}
	if err := l.lineage.UnmarshalText([]byte(journal.stream.CachedInfo().Config.Metadata[lineageKey])); err != nil {
		return nil, err
	}
	floor, err := l.Purged(ctx)
	if err != nil {
		return nil, err
	}
	l.floor.advance(floor)
	l.head.advance(floor)
	if entry, err := journal.Last(ctx); err == nil {
		last, err := l.decode(entry)
		if err != nil {
			return nil, err
		}
		l.head.advance(last.End())
		l.end.Key = max(l.end.Key, last.LastKey())
	} else if !errors.Is(err, ErrEnd) {
		return nil, err
	}

	const cure = "Restore both from one backup, or move the log away to carry on from the database alone"
	switch reached := max(stored.Position, endOf(0)); {
	case stored.Epoch != "" && stored.Epoch != l.Epoch() && reached != l.Floor():
		return nil, errors.New("the database belongs to another log. " + cure)
	case reached > l.Head():
		return nil, errors.New("the log ends before what the database has already stored. " + cure)
	case reached < l.Floor():
		return nil, fmt.Errorf("the database is missing, or %w. "+cure, ErrOlderThanLog)
	}
	l.end.Position = l.Head()
	l.openedAt = l.Head()
	l.replay = caching.New(&otter.Options[uint64, *Frame]{
		MaximumWeight: replayBytes,
		Weigher:       func(_ uint64, f *Frame) uint32 { return uint32(f.Size() + frameOverhead) },
	})
	return l, nil
}

// Epoch tells this log from any other.
func (l *Log) Epoch() string { return l.journal.Epoch }

// Head returns the position of the newest durable event.
func (l *Log) Head() Position { return l.head.position() }

// OpenedAt returns where the head was when the log was opened.
func (l *Log) OpenedAt() Position { return l.openedAt }

// Floor returns the position after which every event is still held.
func (l *Log) Floor() Position { return l.floor.position() }

func (l *Log) lastKey() SortKey {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return l.end.Key
}

// Grown returns a channel that is closed when the head next moves.
func (l *Log) Grown() <-chan struct{} { return l.head.moved.Next() }

// After returns the frame that holds the first event after p, which must be before the head.
func (l *Log) After(ctx context.Context, p Position) (*Frame, error) {
	if p < l.Floor() {
		return nil, ErrPurged
	}
	seq := (p + 1).seq()
	if f := l.recentFrame(seq); f != nil {
		return f, nil
	}
	// Others may be waiting for this load, so one reader's leaving must not end it.
	f, err := l.replay.Get(context.WithoutCancel(ctx), seq, otter.LoaderFunc[uint64, *Frame](l.load))
	if err != nil {
		return nil, fmt.Errorf("reading the log: %w", err)
	}
	return f, nil
}

func (l *Log) load(ctx context.Context, seq uint64) (*Frame, error) {
	entry, err := l.journal.From(ctx, seq)
	if err != nil {
		return nil, err
	}
	return l.decode(entry)
}

func (l *Log) recentFrame(seq uint64) *Frame {
	l.mu.RLock()
	defer l.mu.RUnlock()
	i, exact := slices.BinarySearchFunc(l.recent, seq, func(f *Frame, seq uint64) int { return cmp.Compare(f.seq, seq) })
	if !exact && (i == 0 || i == len(l.recent)) {
		return nil
	}
	return l.recent[i]
}

// publish makes a durable frame visible. It is the next one, unless it has been published already.
func (l *Log) publish(f *Frame) {
	l.publishing.Lock()
	defer l.publishing.Unlock()
	if f.End() <= l.Head() {
		return
	}
	for _, observe := range l.observers {
		observe(f)
	}
	l.mu.Lock()
	l.recent = append(l.recent, f)
	l.recentSize += cap(f.data) + frameOverhead
	for l.recentSize > recentBytes && len(l.recent) > 1 {
		l.recentSize -= cap(l.recent[0].data) + frameOverhead
		l.recent[0] = nil
		l.recent = l.recent[1:]
	}
	l.record(f)
	l.end.Position = f.End()
	l.end.Key = f.LastKey()
	l.mu.Unlock()
	l.head.advance(f.End())
}
