package matcher

import (
	"context"
	"slices"

	"github.com/millrace/millrace/internal/eventlog"
)

// matchRun matches a run of posts, and returns the position of the last.
//
// One stream's regular expressions could take seconds on one long post, and a stream is throttled only after a run. So
// the lane first runs no more of them on a post than would overdraw the pool. If that leaves any out, it throttles
// whoever they belong to, and matches that post again in full.
func (l *lane) matchRun(ctx context.Context, frame *eventlog.Frame, first, end eventlog.Position) eventlog.Position {
	w := l.workers
	w.remembering = len(l.remembering) > 0
	w.limitRegexes(workBurst)
	last := w.match(frame, first, end, len(l.streams) == 0)
	i := slices.IndexFunc(w.results, func(r result) bool { return r.cutShort })
	if i < 0 {
		return last
	}
	if i > 0 {
		return l.keepFirst(frame, i)
	}
	l.throttleGreediest(ctx, l.audit(frame, w.results[:1]))
	for len(l.set.retired) > 0 {
		l.set.removeRetired(removalStep)
	}
	w.takeWork()
	w.limitRegexes(0)
	return w.match(frame, first, first, false)
}

// keepFirst ends the last run after so many posts, and returns the position of the last of them.
func (l *lane) keepFirst(frame *eventlog.Frame, count int) eventlog.Position {
	w := l.workers
	for _, r := range w.results[count:] {
		w.cost.Add(-r.cost)
		if frame.Kind(r.position) == eventlog.PostCreated {
			w.newPosts--
		}
	}
	w.results = w.results[:count]
	return w.results[count-1].position
}

func (w *workers) limitRegexes(cost int64) {
	for i := range w.all {
		w.all[i].rules.LimitRegexes(cost)
	}
}
