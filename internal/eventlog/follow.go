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

// AppendBroadcast appends what Hear takes, for a frame that a sequencer has written.
func (f *Frame) AppendBroadcast(dst []byte) []byte {
	return append(pack.AppendUint(pack.AppendUint(dst, f.after), f.seq), f.data...)
}

// Receive takes a frame that is next, and otherwise has Follow fetch up to it.
func (l *Log) Receive(news []byte) {
	r := pack.NewReader(news)
	after := Position(r.Uint())
	seq := r.Uint()
	if head := l.Head(); after == head {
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

// Follow fetches the frames that Hear has missed, until ctx ends. It fails only if they are gone or cannot be understood.
func (l *Log) Follow(ctx context.Context) error {
	var fetched Position
	for head := l.Head(); l.known.wait(ctx, head+1) == nil; head = l.Head() {
		if head != fetched && l.arrives(ctx, head+1) {
			continue
		}
		switch f, err := l.load(ctx, head.seq()+1); {
		case err == nil:
			l.publish(f)
			fetched = f.End()
		case errors.Is(err, ErrPurged), errors.Is(err, pack.ErrNewer), errors.Is(err, pack.ErrDamaged):
			return fmt.Errorf("following the log: %w", err)
		case retry.Pause(ctx, retryPause) == nil:
			l.journal.logger.Warn("cannot read; trying again", "error", err)
		}
	}
	return nil
}

// arrives gives a frame that is on its way the time to come.
func (l *Log) arrives(ctx context.Context, p Position) bool {
	ctx, cancel := context.WithTimeout(ctx, 50*time.Millisecond)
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

// Observe has see called with every frame after a position, in order. It sees each later one once that
// is durable, before anyone is told so. It may not be called while frames can arrive.
func (l *Log) Observe(ctx context.Context, after Position, see func(*Frame)) error {
	l.observers = append(l.observers, see)
	for after = max(after, l.Floor()); after < l.Head(); {
		f, err := l.After(ctx, after)
		if err != nil {
			return err
		}
		see(f)
		after = f.End()
	}
	return nil
}
