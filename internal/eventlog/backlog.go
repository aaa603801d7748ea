package eventlog

import (
	"context"
	"time"
)

// CountBacklog makes the frames that were in the log when it was opened count towards the lag of the stages that have
// yet to handle them. It reads those frames, so call it once each stage knows where it resumes.
func (l *Log) CountBacklog(ctx context.Context) error {
	l.mu.RLock()
	from := l.slowest()
	l.mu.RUnlock()

	backlog := []runningTotal{{end: from}}
	for last := backlog[0]; last.end < l.openedAt; last = backlog[len(backlog)-1] {
		f, err := l.After(ctx, last.end)
		if err != nil {
			if last.end < l.Floor() {
				return nil // every stage has got past it meanwhile
			}
			return err
		}
		backlog = append(backlog, runningTotal{
			end:    f.End(),
			events: last.events + uint64(f.Len()),
			bytes:  last.bytes + uint64(f.Size()),
			at:     time.UnixMilli(f.LastKey().UnixMilli()),
		})
	}

	l.mu.Lock()
	defer l.mu.Unlock()
	// The totals start with an empty one for as long as some stage has not finished a frame of this run.
	if len(backlog) == 1 || l.totals[0].end != 0 {
		return nil
	}
	all := backlog[len(backlog)-1]
	for _, total := range l.totals[1:] {
		total.events += all.events
		total.bytes += all.bytes
		backlog = append(backlog, total)
	}
	l.totals = backlog
	return nil
}
