package eventlog

import (
	"context"
	"errors"
	"iter"
)

// Backward yields the frames from the head to the floor. It ends after an error.
func (l *Log) Backward(ctx context.Context) iter.Seq2[*Frame, error] {
	return func(yield func(*Frame, error) bool) {
		for seq := l.Head().seq(); seq > l.Floor().seq(); seq-- {
			f, err := l.After(ctx, endOf(seq-1))
			switch {
			case errors.Is(err, ErrPurged):
				return
			case err != nil || ctx.Err() != nil:
				yield(nil, errors.Join(err, ctx.Err()))
				return
			case f.seq == seq && !yield(f, nil): // a frame that spans several messages has the sequence of its last
				return
			}
		}
	}
}
