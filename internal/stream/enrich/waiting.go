package enrich

import (
	"sync"
	"time"

	"github.com/millrace/millrace/internal/base/notify"
	"github.com/millrace/millrace/internal/eventlog"
)

// waitingPost is a post whose lookups are under way. The post itself stays in the log.
type waitingPost struct {
	// before is the position of the event before the post.
	before, position eventlog.Position
	deadline         time.Time
	tasks            []*task
	size             int
}

// pending returns the signal of a task that is not done, or nil if all are.
func (w *waitingPost) pending() <-chan struct{} {
	for _, t := range w.tasks {
		select {
		case <-t.done:
		default:
			return t.done
		}
	}
	return nil
}

// waitQueue holds the waiting posts in order. One goroutine adds to it, and another takes from it.
type waitQueue struct {
	// Past limit bytes, the oldest posts are released before their deadline.
	limit int
	// grown wakes the goroutine that takes, and shrunk the one that adds.
	grown, shrunk notify.Notifier

	mu    sync.Mutex
	posts []*waitingPost
	size  int
	// scanned is the position up to which every post with lookups has been added.
	scanned eventlog.Position
}

func newWaitQueue(at eventlog.Position, limit int) *waitQueue {
	return &waitQueue{limit: limit, scanned: at, grown: notify.NewNotifier(), shrunk: notify.NewNotifier()}
}

// add records that the log has been scanned up to a position, and queues w unless it is nil.
func (q *waitQueue) add(scanned eventlog.Position, w *waitingPost) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.scanned = scanned
	if w != nil {
		q.posts = append(q.posts, w)
		q.size += w.size
	}
	q.grown.Notify()
}

// overfull reports whether adding should wait for posts to be released. The margin lets many go in one batch.
func (q *waitQueue) overfull() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.size > q.limit+q.limit/4
}

// take removes the posts that may be released now, and returns the position before next, the first that still waits.
func (q *waitQueue) take(now time.Time) (ready []*waitingPost, through eventlog.Position, next *waitingPost) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.posts) > 0 {
		w := q.posts[0]
		if q.size <= q.limit && now.Before(w.deadline) && w.pending() != nil {
			return ready, w.before, w
		}
		ready = append(ready, w)
		q.size -= w.size
		q.posts[0] = nil
		q.posts = q.posts[1:]
		q.shrunk.Notify()
	}
	return ready, q.scanned, nil
}

func (q *waitQueue) count() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.posts)
}
