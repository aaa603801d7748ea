package enrich

import (
	"sync"
	"time"

	"github.com/millrace/millrace/internal/base/notify"
	"github.com/millrace/millrace/internal/eventlog"
)

// waiter is a post whose lookups are under way. The post itself stays in the log.
type waiter struct {
	// before is the position of the event before the post.
	before, position eventlog.Position
	deadline         time.Time
	tasks            []*task
	size             int
}

// pending returns the signal of a task that is not done, or nil if all are.
func (w *waiter) pending() <-chan struct{} {
	for _, t := range w.tasks {
		select {
		case <-t.done:
		default:
			return t.done
		}
	}
	return nil
}

// window holds the waiting posts in order. One goroutine adds to it, and another takes from it.
type window struct {
	// Past limit bytes, the oldest posts go on before their deadline.
	limit int
	// grown and shrunk tell each of the two what the other did.
	grown, shrunk notify.Notifier

	mu      sync.Mutex
	waiters []*waiter
	size    int
	// scanned is the position up to which every post with lookups has been added.
	scanned eventlog.Position
}

func newWindow(at eventlog.Position, limit int) *window {
	return &window{limit: limit, scanned: at, grown: notify.NewNotifier(), shrunk: notify.NewNotifier()}
}

// add moves the window's end to scanned. w may be nil.
func (win *window) add(scanned eventlog.Position, w *waiter) {
	win.mu.Lock()
	defer win.mu.Unlock()
	win.scanned = scanned
	if w != nil {
		win.waiters = append(win.waiters, w)
		win.size = win.size + w.size
	}
	win.grown.Notify()
}

// crammed reports whether adding should wait for posts to be let go. The margin lets many go at once.
func (win *window) crammed() bool {
	win.mu.Lock()
	defer win.mu.Unlock()
	return win.size > win.limit+win.limit/4
}

// take removes the posts that may go on now, and returns the position before next, the first that still waits.
func (win *window) take(now time.Time) (ready []*waiter, through eventlog.Position, next *waiter) {
	win.mu.Lock()
	defer win.mu.Unlock()
	for len(win.waiters) > 0 {
		w := win.waiters[0]
		if win.size <= win.limit && now.Before(w.deadline) && w.pending() != nil {
			return ready, w.before, w
		}
		ready = append(ready, w)
		win.size = win.size - w.size
		win.waiters[0], win.waiters = nil, win.waiters[1:]
		win.shrunk.Notify()
	}
	return ready, win.scanned, nil
}

func (win *window) count() int {
	win.mu.Lock()
	defer win.mu.Unlock()
	return len(win.waiters)
}
