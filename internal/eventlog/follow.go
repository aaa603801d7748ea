package eventlog

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/millrace/millrace/internal/base/pack"
	"github.com/millrace/millrace/internal/base/retry"
)

// In a cluster every node has a Log, and one of them its sequencer. That one tells the others of each frame once it is
// durable. They read from the journal whatever they miss, so they need no consumer that would have to be failed over.

const (
	// broadcastWait is how long a frame may be on its way before it is fetched. If it has been purged, a busy node's
	// last hope is that it is still among the broadcasts to be handled, and it waits for lastBroadcastWait.
	broadcastWait     = 50 * time.Millisecond
	lastBroadcastWait = 5 * time.Second
)

// AppendBroadcast appends what [Log.Receive] takes, for a frame that a sequencer has written.
func (f *Frame) AppendBroadcast(dst []byte) []byte {
	dst = pack.AppendUint(dst, f.after)
	dst = pack.AppendUint(dst, f.seq)
	return append(dst, f.data...)
}

// Receive publishes a broadcast frame if it is the next one. After a gap, it has Follow read up to it from the journal.
func (l *Log) Receive(broadcast []byte) {
	r := pack.NewReader(broadcast)
	after := Position(r.Uint())
	seq := r.Uint()
	if after == l.Head() {
		if f, err := l.decode(Entry{Seq: seq, Data: r.Rest()}); err == nil {
			l.publish(f)
			return
		}
	}
	l.known.advance(endOf(seq))
}

// Reach returns once the head is at p, which must be durable. Follow must be running.
func (l *Log) Reach(ctx context.Context, p Position) error {
	if p > l.Head() {
		l.known.advance(p)
	}
	return l.head.wait(ctx, p)
}

// ReachEnd is Reach for all that the journal holds now.
func (l *Log) ReachEnd(ctx context.Context) error {
	last, err := l.journal.Last(ctx)
	if err != nil {
		return ignoreEnd(err)
	}
	return l.Reach(ctx, endOf(last.Seq))
}

// Follow fetches the frames that Receive has missed, until ctx ends. It fails only if they are gone or cannot be
// understood.
func (l *Log) Follow(ctx context.Context) error {
	var fetched Position
	for l.known.wait(ctx, l.Head()+1) == nil && ctx.Err() == nil {
		// Broadcasts may have moved the head a long way during that wait.
		head := l.Head()
		if head >= l.known.position() || head != fetched && l.awaitBroadcast(ctx, head+1, broadcastWait) {
			continue
		}
		switch f, err := l.load(ctx, head.seq()+1); {
		case err == nil:
			l.publish(f)
			fetched = f.End()
		case errors.Is(err, ErrPurged) && (l.awaitBroadcast(ctx, head+1, lastBroadcastWait) || ctx.Err() != nil):
		case errors.Is(err, ErrPurged), errors.Is(err, pack.ErrNewer), errors.Is(err, pack.ErrDamaged):
			return fmt.Errorf("following the log: %w", err)
		case retry.Pause(ctx, retryPause) == nil:
			l.journal.logger.Warn("cannot read; trying again", "error", err)
		}
	}
	return nil
}

// awaitBroadcast gives a frame that is on its way the time to come.
func (l *Log) awaitBroadcast(ctx context.Context, p Position, wait time.Duration) bool {
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	return l.head.wait(ctx, p) == nil
}

// RaiseFloor takes note of another node's purge.
func (l *Log) RaiseFloor(p Position) { l.floor.advance(p) }

// CheckFloor takes note of any purge that has been carried out.
func (l *Log) CheckFloor(ctx context.Context) error {
	purged, err := l.Purged(ctx)
	l.RaiseFloor(purged)
	return err
}

// Observe calls observe with every frame after a position, in order: those in the log now, and then each new one
// once it is durable and before it is acknowledged. It may not be called while frames can arrive.
func (l *Log) Observe(ctx context.Context, after Position, observe func(*Frame)) error {
	l.observers = append(l.observers, observe)
	for after = max(after, l.Floor()); after < l.Head(); {
		f, err := l.After(ctx, after)
		if err != nil {
			return err
		}
		observe(f)
		after = f.End()
	}
	return nil
}
