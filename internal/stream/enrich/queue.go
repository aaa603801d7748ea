package enrich

import (
	"container/list"
	"context"
	"sync"
	"time"

	"github.com/maypok86/otter/v2"

	"github.com/millrace/millrace/internal/base/caching"
	"github.com/millrace/millrace/internal/base/notify"
)

const (
	cacheBytes = 32 << 20
	// entryOverhead is roughly what a task or a cached result costs in memory beside its bytes.
	entryOverhead = 320
)

type taskID struct{ enricher, key string }

// task is one lookup, shared by all posts that wait for it.
type task struct {
	taskID
	fetcher Enricher
	// done is closed once result is final.
	done chan struct{}

	// The queue's lock guards the rest.
	result  []byte
	waiters int
	since   time.Time
	// group is nil once the task no longer counts against it, and element once a fetcher has taken it.
	group   *group
	element *list.Element
}

// group holds the tasks for one host. A task counts as active from when it is taken until its first report.
type group struct {
	name      string
	tasks     list.List
	active    int
	scheduled bool
}

type cached struct {
	result []byte
	until  time.Time
}

// queue hands tasks to fetchers. It holds only those that a post is waiting for, so the wait queue bounds it.
type queue struct {
	config   *Config
	fetchers Fetchers
	cache    caching.Cache[taskID, cached]
	// scheduled is signalled when a group becomes ready.
	scheduled notify.Notifier

	mu     sync.Mutex
	tasks  map[taskID]*task
	groups map[string]*group
	// ready lists the groups that may have a task to take.
	ready []*group
	stats LookupStats
}

func newQueue(config *Config, fetchers Fetchers) *queue {
	return &queue{
		config:    config,
		fetchers:  fetchers,
		scheduled: notify.NewNotifier(),
		tasks:     map[taskID]*task{},
		groups:    map[string]*group{},
		cache: caching.New(&otter.Options[taskID, cached]{
			MaximumWeight: cacheBytes,
			Weigher:       func(id taskID, c cached) uint32 { return uint32(len(id.key) + cap(c.result) + entryOverhead) },
		}),
	}
}

var closedChannel = func() chan struct{} {
	c := make(chan struct{})
	close(c)
	return c
}()

// subscribe returns the task for a lookup, which may be done already. The caller must unsubscribe.
func (q *queue) subscribe(enricher Enricher, lookup Lookup) *task {
	id := taskID{enricher.Name(), lookup.Key}
	q.mu.Lock()
	defer q.mu.Unlock()
	if t := q.tasks[id]; t != nil {
		t.waiters++
		q.stats.Reused++
		return t
	}
	if c, ok := q.cache.GetIfPresent(id); ok && q.config.Now().Before(c.until) {
		q.stats.Reused++
		return &task{taskID: id, done: closedChannel, result: c.result}
	}
	g := q.groups[lookup.Group]
	if g == nil {
		g = &group{name: lookup.Group}
		q.groups[g.name] = g
	}
	t := &task{taskID: id, fetcher: enricher, done: make(chan struct{}), waiters: 1, since: time.Now(), group: g}
	q.tasks[id] = t
	t.element = g.tasks.PushBack(t)
	q.stats.Queued++
	q.schedule(g)
	return t
}

// unsubscribe returns what a task has found so far. One that has not begun is dropped with its last waiter;
// one that has goes on, for the posts that come later.
func (q *queue) unsubscribe(t *task) []byte {
	q.mu.Lock()
	defer q.mu.Unlock()
	t.waiters--
	if t.waiters == 0 && t.element != nil {
		t.group.tasks.Remove(t.element)
		delete(q.tasks, t.taskID)
		q.stats.Queued--
		q.schedule(t.group)
	}
	return t.result
}

// schedule marks a group as ready if it can start a task, and forgets one that is idle.
func (q *queue) schedule(g *group) {
	switch {
	case g.scheduled:
	case g.tasks.Len() > 0 && g.active < q.config.GroupLimit:
		g.scheduled = true
		q.ready = append(q.ready, g)
		q.scheduled.Notify()
	case g.tasks.Len() == 0 && g.active == 0:
		delete(q.groups, g.name)
	}
}

// take returns nil if no task may begin.
func (q *queue) take() (t *task) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for t == nil && len(q.ready) > 0 {
		g := q.ready[0]
		g.scheduled = false
		q.ready = q.ready[1:]
		if g.tasks.Len() > 0 {
			// Under overload the oldest tasks would each begin just too late, and none would be of use.
			t = g.tasks.Front().Value.(*task)
			if time.Since(t.since) > q.config.Deadline/2 {
				t = g.tasks.Back().Value.(*task)
			}
			g.tasks.Remove(t.element)
			t.element = nil
			g.active++
			q.stats.Queued--
			q.stats.Fetching++
		}
		q.schedule(g)
	}
	return t
}

// run pulls tasks for as many fetchers as have room, until ctx ends.
func (q *queue) run(ctx context.Context) {
	var fetchers sync.WaitGroup
	defer fetchers.Wait()
	for ctx.Err() == nil {
		if !q.mayHaveTask() {
			select {
			case <-q.scheduled:
			case <-ctx.Done():
			}
			continue
		}
		fetch, release := q.fetchers.reserve(ctx)
		if fetch == nil {
			return
		}
		t := q.take()
		if t == nil {
			release()
			continue
		}
		fetchers.Go(func() {
			q.fetch(ctx, t, fetch)
			release()
		})
	}
}

func (q *queue) mayHaveTask() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.ready) > 0
}

func (q *queue) fetch(ctx context.Context, t *task, fetch fetch) {
	timed, cancel := context.WithTimeout(ctx, 2*q.config.Deadline)
	defer cancel()
	outcome := fetch(timed, t.fetcher, t.key, func(result []byte) {
		q.mu.Lock()
		defer q.mu.Unlock()
		t.result = result
		q.leaveGroup(t)
	})
	if ctx.Err() != nil {
		return // a fetch that a shutdown cut short is made again after the restart
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if outcome.Keep > 0 {
		q.cache.Set(t.taskID, cached{t.result, q.config.Now().Add(outcome.Keep)})
	}
	if outcome.Failed {
		q.stats.Failed++
	}
	q.stats.Fetching--
	q.stats.Fetched++
	q.leaveGroup(t)
	delete(q.tasks, t.taskID)
	close(t.done)
}

func (q *queue) leaveGroup(t *task) {
	if g := t.group; g != nil {
		t.group = nil
		g.active--
		q.schedule(g)
	}
}
