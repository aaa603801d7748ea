package eventlog

import (
	"context"
	"errors"
	"time"
)

// Expire erases the frames that are older than age. done is false if a stage still needs some of them.
func (s *Sequencer) Expire(ctx context.Context, age time.Duration) (done bool, err error) {
	l := s.log
	cutoff := s.log.now().Add(-age).UnixMilli()
	var lastOld *Frame
	young, err := l.journal.Search(ctx, func(entry Entry) (bool, error) {
		f, err := decodeFrame(entry)
		if err == nil && f.LastKey().UnixMilli() < cutoff {
			lastOld = f // the search moves only rightwards past old frames
			return false, nil
		}
		return true, err
	})
	err = ignoreEnd(err)
	if err != nil {
		return false, err
	}
	if lastOld == nil {
		err := l.journal.trim(ctx) // a crash may have cut the last erasure short
		return err == nil, err
	}
	// The newest frame always stays, as it records the head. If it is old too, a Tick takes its place.
	idle := young.Seq == 0 && lastOld.Len() == 1 && lastOld.Kind(lastOld.End()) == Tick
	if young.Seq == 0 && !idle {
		if _, _, err := s.Write(ctx, &Event{Kind: Tick}); err != nil {
			return false, err
		}
	}
	seq, err := l.raiseFloor(ctx, lastOld.seq)
	if err != nil {
		return false, err
	}
	return idle || seq >= lastOld.seq, l.journal.Erase(ctx, seq)
}

// Size returns the bytes that the log holds.
func (l *Log) Size(ctx context.Context) (uint64, error) {
	extent, err := l.journal.Extent(ctx)
	return extent.Bytes, err
}

// Purged returns the position up to which frames are really gone. Floor runs ahead of it, and a restart brings Floor
// back to it.
func (l *Log) Purged(ctx context.Context) (Position, error) {
	extent, err := l.journal.Extent(ctx)
	if err != nil {
		return 0, err
	}
	return endOf(extent.First - 1), nil
}

// Shrink purges the oldest frames until at most size bytes remain, but none that a stage still needs.
func (l *Log) Shrink(ctx context.Context, size uint64) error {
	for {
		extent, err := l.journal.Extent(ctx)
		if err != nil || extent.Bytes <= size {
			return err
		}
		// Frames vary in size, so go half of the way that their average suggests, and look again.
		fraction := float64(extent.Bytes-size) / float64(extent.Bytes) / 2
		first, err := l.journal.From(ctx, extent.First+uint64(fraction*float64(extent.Last-extent.First)))
		if err != nil {
			return ignoreEnd(err)
		}
		seq, err := l.raiseFloor(ctx, first.Seq)
		if seq < extent.First || err != nil {
			return err
		}
		if err := l.journal.Purge(ctx, seq); err != nil {
			return err
		}
	}
}

// Retain keeps the frames after a position, which may only rise, from being purged. Unlike a [Stage] that is behind,
// it does not hold back intake.
func (l *Log) Retain(position func() Position) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.retained = append(l.retained, position)
}

// raiseFloor stops the frames up to seq being read, short of the newest and of
// any that a stage needs. It returns the sequence up to which they may be removed.
func (l *Log) raiseFloor(ctx context.Context, seq uint64) (uint64, error) {
	l.mu.RLock()
	needed := min(l.slowest()+1, l.Head())
	for _, position := range l.retained {
		needed = min(needed, position()+1)
	}
	l.mu.RUnlock()
	if needed > l.Floor() {
		kept, err := l.journal.From(ctx, min(seq+1, needed.seq()))
		if err != nil {
			return 0, ignoreEnd(err)
		}
		// Pieces that a crash left before the kept frame stay too, so that the floor is the end of a real frame.
		for seq = kept.First - 1; seq > l.Floor().seq(); seq-- {
			if p, err := l.journal.piece(ctx, seq); err != nil {
				return 0, err
			} else if p.toFollow == 0 {
				break
			}
		}
		l.floor.advance(endOf(seq))
	}
	return l.Floor().seq(), nil
}

func ignoreEnd(err error) error {
	if errors.Is(err, ErrEnd) {
		return nil
	}
	return err
}
