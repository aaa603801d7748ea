package eventlog

import (
	"context"
	"errors"
	"time"
)

// Since returns the position to read after for the frames from a time on, as far back as the log reaches.
func (l *Log) Since(ctx context.Context, t time.Time) (Position, error) {
	head := l.Head()
	var first Position
	_, err := l.journal.Search(ctx, func(entry Entry) (bool, error) {
		f, err := decodeFrame(entry)
		if err != nil || f.LastKey().UnixMilli() < t.UnixMilli() {
			return false, err
		}
		first = f.First() // the search moves only leftwards past young frames
		return true, nil
	})
	if errors.Is(err, ErrEnd) {
		return head, nil
	} else if err != nil {
		return 0, err
	}
	return max(min(first-1, head), l.Floor()), nil
}
