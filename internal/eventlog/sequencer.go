package eventlog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/base/notify"
)

const (
	frameBytes = 900 << 10 // one NATS message, as a rule
	queueBytes = 16 << 20
	// maxLagBytes keeps what stages have yet to read among the log's recent frames.
	maxLagBytes = recentBytes * 3 / 4

	// Removals pass writes that are waiting for room, but take memory too until they are stored. Those in bulk may
	// double the limits on lag. Batches of up to smallBatch events then have room for smallRemovals more, so that a
	// flood of deletes never holds up a moderator.
	smallBatch    = 256
	smallRemovals = 1_000_000
)

// SequencerConfig sets up a sequencer.
type SequencerConfig struct {
	// WindowSize is that of the dedup window. Zero means DedupWindowSize.
	WindowSize int
	// Claim is needed if any other process has written since the log was opened.
	Claim Claim
	// Written, if set, sees each frame once it is durable.
	Written func(*Frame)
	// Backpressure: a write waits while a stage is more than MaxLag events behind, and is refused after Patience.
	MaxLag   uint64
	Patience time.Duration
}

// Sequencer is the log's one writer.
type Sequencer struct {
	log    *Log
	config SequencerConfig
	dedup  dedupWindow
	space  atomic.Int32 // a DiskSpace
	// ruleChanges is for the goroutine that writes.
	ruleChanges ruleChanges
	// Writes that need room wait in line, and only the one that holds firstInLine watches the stages. Thousands that
	// woke at each step of a stage would take the CPU from it.
	firstInLine chan struct{}

	mu      sync.Mutex
	queue   []*Batch
	queued  int
	stopped bool
	arrived notify.Notifier
}

// NewSequencer returns the writer for a log. Nothing is written until Run.
func NewSequencer(log *Log, config SequencerConfig) *Sequencer {
	s := &Sequencer{log: log, config: config, arrived: notify.NewNotifier(), firstInLine: make(chan struct{}, 1)}
	s.dedup = newDedupWindow(cmp.Or(config.WindowSize, DedupWindowSize))
	s.config.Claim.journal = cmp.Or(config.Claim.journal, log.journal)
	return s
}

// Write submits one event and waits until it is durable.
func (s *Sequencer) Write(ctx context.Context, e *Event) (Position, Outcome, error) {
	var b Batch
	b.Add(e)
	if err := s.WriteBatch(ctx, &b); err != nil {
		return 0, 0, err
	}
	return b.Position(), b.Outcome(0), nil
}

// WriteBatch submits a batch and waits until it is durable.
func (s *Sequencer) WriteBatch(ctx context.Context, b *Batch) error {
	if err := s.Submit(ctx, b); err != nil {
		return err
	}
	return b.Wait(ctx)
}

// Submit queues a batch behind all those submitted before. After an error, nothing of it will be written.
func (s *Sequencer) Submit(ctx context.Context, b *Batch) error {
	if queued, err := s.enqueue(b); queued || err != nil {
		return err
	}
	timeout := time.NewTimer(s.config.Patience)
	defer timeout.Stop()
	if s.needsRoom(b) {
		select {
		case s.firstInLine <- struct{}{}:
			defer func() { <-s.firstInLine }()
		case <-timeout.C:
			return overloadRefusal()
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	for {
		freed := s.log.capacity.Next()
		if queued, err := s.enqueue(b); queued || err != nil {
			return err
		}
		select {
		case <-freed:
		case <-timeout.C:
			return overloadRefusal()
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (s *Sequencer) needsRoom(b *Batch) bool { return !b.kinds.within(&s.log.kinds.neverWait) }

func (s *Sequencer) enqueue(b *Batch) (bool, error) {
	kinds := &s.log.kinds
	if !b.kinds.within(&kinds.known) {
		return false, errors.New("no feature declares the kind of an event that was to be written")
	}
	needsRoom := s.needsRoom(b)
	if space := s.DiskSpace(); space == DiskFull && !b.kinds.within(&kinds.derived) || space == DiskLow && needsRoom {
		return false, NoSpace()
	}
	lag := s.log.worstLag()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopped {
		return false, Stopping()
	}
	overloaded := func(times int) bool {
		return s.queued > times*queueBytes || lag.Events > uint64(times)*s.config.MaxLag ||
			lag.Bytes > uint64(times)*maxLagBytes
	}
	switch {
	case b.kinds.within(&kinds.derived):
	case needsRoom && overloaded(1),
		b.Len() > smallBatch && overloaded(2),
		lag.Events > 2*s.config.MaxLag+smallRemovals:
		return false, nil
	}
	b.done = make(chan struct{})
	s.add(b)
	return true, nil
}

func (s *Sequencer) add(b *Batch) {
	s.queue = append(s.queue, b)
	s.queued += b.Size()
	s.arrived.Notify()
}

func overloadRefusal() error {
	return fault.New(fault.Busy, "overloaded", "More is coming in than can be stored. Send this again shortly.")
}

// Stopping is the refusal of a server that is shutting down.
func Stopping() error {
	return fault.New(fault.Unavailable, "shutting_down", "The server is shutting down. Send this again once it is back.")
}

// Run writes frames until ctx ends, or until another writer has taken the log.
func (s *Sequencer) Run(ctx context.Context) error {
	defer s.stop()
	s.ruleChanges.assumeAt(s.log.Head())
	for batches := s.next(ctx); batches != nil; batches = s.next(ctx) {
		err := s.write(ctx, batches)
		for _, b := range batches {
			if err != nil {
				b.err = Stopping()
			}
			close(b.done)
		}
		if ctx.Err() != nil {
			return nil // the write was cut short on purpose
		}
		if err != nil {
			return fmt.Errorf("writing the log: %w", err)
		}
	}
	return nil
}

// next waits for a frame's worth of batches. It returns nil once ctx has ended.
func (s *Sequencer) next(ctx context.Context) []*Batch {
	for ctx.Err() == nil {
		if batches := s.take(); len(batches) > 0 {
			return batches
		}
		select {
		case <-s.arrived:
		case <-ctx.Done():
		}
	}
	return nil
}

func (s *Sequencer) stop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, b := range s.queue {
		b.err = Stopping()
		close(b.done)
	}
	s.queue = nil
	s.stopped = true
	s.log.capacity.Notify()
}

// take removes a frame's worth of batches from the queue.
func (s *Sequencer) take() []*Batch {
	s.mu.Lock()
	defer s.mu.Unlock()
	n := 0
	size := 0
	events := 0
	for ; n < len(s.queue); n++ {
		b := s.queue[n]
		if n > 0 && (size+b.Size() > frameBytes || events+b.Len() > maxFrameEvents) {
			break
		}
		size += b.Size()
		events += b.Len()
	}
	taken := s.queue[:n:n]
	s.queue = append([]*Batch(nil), s.queue[n:]...)
	s.queued -= size
	s.log.capacity.Notify()
	return taken
}

func (s *Sequencer) write(ctx context.Context, batches []*Batch) (err error) {
	f := s.assemble(batches)
	if f.Len() > 0 {
		f.after = s.log.Head()
		f.firstKey = s.log.lastKey().next(s.log.now().UnixMilli(), f.Len())
		putFrameHeader(f.data, f.firstKey)
		if f.seq, err = s.config.Claim.journal.Append(ctx, f.data); err != nil {
			return err
		}
		s.log.publish(f)
		if s.config.Written != nil {
			s.config.Written(f)
		}
	}
	for _, b := range batches {
		b.position = s.log.Head()
		if b.last > 0 {
			b.position = f.First() + Position(b.last-1)
		}
	}
	return nil
}

// assemble joins batches into a frame, leaving out the posts that are in the dedup window.
func (s *Sequencer) assemble(batches []*Batch) *Frame {
	size, events := frameHeaderBytes, 0
	for _, b := range batches {
		size += b.Size()
		events += b.Len()
	}
	f := &Frame{data: make([]byte, frameHeaderBytes, size), offsets: make([]uint32, 0, events)}
	for _, b := range batches {
		start := 0
		for i := range b.items {
			if i+lookAhead < len(b.items) {
				s.dedup.prefetch(&b.items[i+lookAhead].fingerprint)
			}
			item := &b.items[i]
			event := b.data[start:item.end]
			start = item.end
			item.outcome = s.deduplicate(event, &item.fingerprint)
			if item.outcome != Appended {
				if Kind(event[0]) == BackfillAdvanced {
					break // this step has been taken before or is out of date, so the rest of its batch is left out too
				}
				continue
			}
			f.offsets = append(f.offsets, uint32(len(f.data)))
			f.data = append(f.data, event...)
			b.last = f.Len()
		}
	}
	return f
}

// deduplicate notes an encoded event in the dedup window, and decides whether it is appended.
//
// Intake may not know that a post's id is taken, as the earlier version may not be stored yet. So a PostCreated that is
// a later version of a post in the window is turned into a PostEdited here, in place.
func (s *Sequencer) deduplicate(event []byte, fingerprint *Fingerprint) Outcome {
	kind, flags := Kind(event[0]), event[1]
	switch {
	case flags&missingFlag != 0:
		s.dedup.add(fingerprint)
	case !kind.HasPost() && s.overtaken(event):
		return Repeat
	case kind.HasPost(), kind == BackfillAdvanced:
		outcome, known := s.dedup.admit(fingerprint)
		if outcome == Appended && known && kind == PostCreated {
			event[0] = byte(PostEdited)
		}
		return outcome
	case kind == PostBackfilled && s.dedup.hasLater(fingerprint):
		return Repeat
	}
	return Appended
}
