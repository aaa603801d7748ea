package fanout

import (
	"maps"
	"sync"

	"github.com/millrace/millrace/internal/base/notify"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/timeline/queue"
)

// Listener wakes one live reader when its queues may have something new.
type Listener struct {
	among  *listeners
	wake   notify.Notifier
	queues []queue.ID
}

// Listen returns a listener that watches nothing yet. It must be closed.
func (f *Front) Listen() *Listener { return &Listener{among: &f.listeners, wake: notify.NewNotifier()} }

// Watch replaces the queues that the listener waits on.
func (l *Listener) Watch(queues []string) { l.among.watch(l, queues) }

// Woken has a value once something may have come.
func (l *Listener) Woken() <-chan struct{} { return l.wake }

// Close removes the listener.
func (l *Listener) Close() { l.among.watch(l, nil) }

// listeners wakes only the live readers whose homes a transaction touched. They
// are marked during the fan-out, and woken once what it delivered can be read.
type listeners struct {
	mu      sync.Mutex
	all     map[*Listener]bool
	byQueue map[queue.ID]map[*Listener]bool
	marked  map[*Listener]bool
	// pending are marked ones whose deliveries may lie beyond what can be read, up to the position given.
	pending map[*Listener]eventlog.Position
}

// watch replaces the queues that a listener waits on. With none, it is removed.
func (ls *listeners) watch(l *Listener, names []string) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	if ls.all == nil {
		ls.all = map[*Listener]bool{}
		ls.byQueue = map[queue.ID]map[*Listener]bool{}
		ls.marked = map[*Listener]bool{}
		ls.pending = map[*Listener]eventlog.Position{}
	}
	for _, id := range l.queues {
		delete(ls.byQueue[id], l)
		if len(ls.byQueue[id]) == 0 {
			delete(ls.byQueue, id)
		}
	}
	l.queues = nil
	if len(names) == 0 {
		delete(ls.all, l)
		delete(ls.marked, l)
		delete(ls.pending, l)
		return
	}
	for _, name := range names {
		id := queue.IDOf(name)
		l.queues = append(l.queues, id)
		if ls.byQueue[id] == nil {
			ls.byQueue[id] = map[*Listener]bool{}
		}
		ls.byQueue[id][l] = true
	}
	// A fan-out that is under way may have passed these queues already.
	ls.all[l] = true
	ls.marked[l] = true
}

func (ls *listeners) count() int {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	return len(ls.all)
}

func (ls *listeners) markDeliveries(batch []queue.Delivery) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	for i := 0; i < len(batch) && len(ls.marked) < len(ls.all); i++ {
		if i == 0 || batch[i].Queue != batch[i-1].Queue {
			ls.markOne(batch[i].Queue)
		}
	}
}

func (ls *listeners) markQueues(ids []queue.ID) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	for _, id := range ids {
		ls.markOne(id)
	}
}

func (ls *listeners) markWhere(touched func(queue.ID) bool) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	for id, waiting := range ls.byQueue {
		if touched(id) {
			maps.Copy(ls.marked, waiting)
		}
	}
}

func (ls *listeners) markOne(id queue.ID) {
	if waiting := ls.byQueue[id]; waiting != nil {
		maps.Copy(ls.marked, waiting)
	}
}

func (ls *listeners) markAll() {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	maps.Copy(ls.marked, ls.all)
}

// wakeMarked follows each new state. One partition may have delivered further than pages can be read, so a listener is
// woken at every state until they can.
func (ls *listeners) wakeMarked(readable, furthest eventlog.Position) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	for l := range ls.marked {
		ls.pending[l] = furthest
	}
	clear(ls.marked)
	for l, until := range ls.pending {
		l.wake.Notify()
		if until <= readable {
			delete(ls.pending, l)
		}
	}
}
