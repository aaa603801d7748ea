package queue

import (
	"container/list"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/millrace/millrace/internal/eventlog"
)

// Limits bound a shard.
type Limits struct {
	// A queue has up to Entries keys, none older than Age, and goes once it has not been read for that long.
	Entries int
	Age     time.Duration
	// Past Bytes, the queues that were read longest ago go.
	Bytes int
}

const (
	keyBytes = 8
	// queueBytes is what a queue costs beside its keys and name: itself, and its places in the map and the list.
	queueBytes = 192
)

// Memory is a shard in this process. Its methods never fail.
type Memory struct {
	limits Limits

	mu     sync.Mutex
	queues map[ID]*queue
	// byUse has the queue that was read last at its front.
	byUse   list.List
	entries int
	bytes   int
	tickets uint64
	// swept is the time of the last sweep, which serves as the clock.
	swept time.Time

	// targets is Push's scratch space, and prefetched keeps its early reads from being compiled away.
	targets    []target
	prefetched eventlog.SortKey
}

// target is a stretch of a batch that is for one queue.
type target struct {
	queue      *queue
	start, end int
}

// queue has what a push needs in its first cache line.
type queue struct {
	// keys rise. newest is the last of them, or zero.
	keys   []eventlog.SortKey
	newest eventlog.SortKey
	floor  eventlog.SortKey
	ticket uint64

	id   ID
	name string
	use  *list.Element
	read int64 // Unix seconds
}

// NewMemory returns an empty shard.
func NewMemory(limits Limits, now time.Time) *Memory {
	return &Memory{limits: limits, queues: map[ID]*queue{}, swept: now}
}

// Push implements Shard.
func (m *Memory) Push(_ context.Context, batch []Delivery) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	// A delivery costs what its CPU cache misses cost. In loops as tight as these, they overlap.
	targets := m.targets[:0]
	for i, d := range batch {
		if i == 0 || d.Queue != batch[i-1].Queue {
			targets = append(targets, target{start: i})
		}
		targets[len(targets)-1].end = i + 1
	}
	for i, t := range targets {
		targets[i].queue = m.queues[batch[t.start].Queue]
	}
	targets = slices.DeleteFunc(targets, func(t target) bool { return t.queue == nil })
	var prefetched eventlog.SortKey
	for _, t := range targets {
		prefetched += t.queue.newest
	}
	for _, t := range targets {
		if keys := t.queue.keys; len(keys) < cap(keys) {
			prefetched += keys[:cap(keys)][len(keys)]
		}
	}
	for _, t := range targets {
		for _, d := range batch[t.start:t.end] {
			if q := t.queue; d.Key > q.newest && len(q.keys) < cap(q.keys) {
				q.keys = q.keys[:len(q.keys)+1]
				q.keys[len(q.keys)-1] = d.Key
				q.newest = d.Key
				m.entries++
			} else if q.use != nil {
				m.insert(q, d.Key)
			}
		}
	}
	clear(targets)
	m.targets = targets
	m.prefetched = prefetched
	m.evict()
	return nil
}

// insert is the slow way to add a key: out of order, or to a queue that is full.
func (m *Memory) insert(q *queue, key eventlog.SortKey) {
	if len(q.keys) == m.limits.Entries {
		// A quarter at a time, so that few pushes move the rest.
		m.trim(q, 1+len(q.keys)/4)
		if q.floor == eventlog.MaxKey {
			m.remove(q) // it was never filled, and now cannot be
			return
		}
	} else if len(q.keys) == cap(q.keys) {
		m.resize(q, len(q.keys)+8+len(q.keys)/2)
	}
	if key > q.newest {
		q.keys = append(q.keys, key)
		q.newest = key
	} else if i, found := slices.BinarySearch(q.keys, key); !found {
		q.keys = slices.Insert(q.keys, i, key)
	} else {
		return
	}
	m.entries++
}

// trim takes away a queue's oldest keys.
func (m *Memory) trim(q *queue, count int) {
	if count > 0 {
		q.floor = max(q.floor, q.keys[count-1]+1)
		q.ticket = 0
		q.keys = q.keys[:copy(q.keys, q.keys[count:])]
		m.entries -= count
	}
}

func (m *Memory) resize(q *queue, capacity int) {
	capacity = min(capacity, m.limits.Entries)
	m.bytes += keyBytes * (capacity - cap(q.keys))
	q.keys = append(make([]eventlog.SortKey, 0, capacity), q.keys...)
}

// trimOld takes away the keys that are past their age.
func (m *Memory) trimOld(q *queue) {
	old, _ := slices.BinarySearch(q.keys, eventlog.KeyAt(m.swept.Add(-m.limits.Age)))
	m.trim(q, old)
	if len(q.keys) < cap(q.keys)/2 {
		m.resize(q, len(q.keys))
	}
}

// Read implements Shard.
func (m *Memory) Read(
	_ context.Context, name string, span eventlog.Span, count int, dst []eventlog.SortKey,
) (Window, error) {
	id := IDOf(name)
	m.mu.Lock()
	defer m.mu.Unlock()
	q := m.queues[id]
	if q == nil || q.name != name {
		m.remove(q)
		m.tickets++
		q = &queue{floor: eventlog.MaxKey, ticket: m.tickets, id: id, name: name}
		q.use = m.byUse.PushFront(q)
		m.queues[id] = q
		m.bytes += queueBytes + len(name)
		m.evict()
	} else {
		m.byUse.MoveToFront(q.use)
	}
	q.read = m.swept.Unix()

	// Nearly every read starts at the top, so the search for that does too.
	end := len(q.keys)
	if end > 0 && q.newest >= span.Before {
		end, _ = slices.BinarySearch(q.keys, span.Before)
	}
	lowest := max(q.floor, span.After+1)
	if span.Forward {
		start, _ := slices.BinarySearch(q.keys[:end], lowest)
		dst = append(dst, q.keys[start:min(end, start+count)]...)
	} else {
		for i := end - 1; i >= max(0, end-count) && q.keys[i] >= lowest; i-- {
			dst = append(dst, q.keys[i])
		}
	}
	return Window{Keys: dst, Floor: q.floor, Ticket: q.ticket}, nil
}

// Extend implements Shard.
func (m *Memory) Extend(
	_ context.Context, name string, ticket uint64, keys []eventlog.SortKey, floor eventlog.SortKey,
) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	q := m.queues[IDOf(name)]
	if q == nil || q.ticket != ticket {
		return nil
	}
	all := slices.Concat(q.keys, keys)
	slices.Sort(all)
	all = slices.Compact(all)
	m.entries += len(all) - len(q.keys)
	m.bytes += keyBytes * (cap(all) - cap(q.keys))
	q.keys = all
	q.floor = min(q.floor, floor)
	if len(all) > 0 {
		q.newest = all[len(all)-1]
	}
	m.trim(q, len(all)-m.limits.Entries)
	if len(q.keys) == m.limits.Entries {
		q.ticket = 0
	}
	m.resize(q, len(q.keys))
	m.trimOld(q)
	m.evict()
	return nil
}

// Drop implements Shard.
func (m *Memory) Drop(_ context.Context, queues []ID) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, id := range queues {
		m.remove(m.queues[id])
	}
	return nil
}

// Clear implements Shard.
func (m *Memory) Clear(context.Context) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.queues = map[ID]*queue{}
	m.entries = 0
	m.bytes = 0
	m.byUse.Init()
	return nil
}

// Size implements Shard.
func (m *Memory) Size(context.Context) (Size, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return Size{len(m.queues), m.entries, m.bytes}, nil
}

// Sweep applies the limit of age. It visits every queue, so it is for now and then.
func (m *Memory) Sweep(now time.Time) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.swept = now
	for _, q := range m.queues {
		m.trimOld(q)
		if q.read < now.Add(-m.limits.Age).Unix() || q.floor == eventlog.MaxKey && q.ticket == 0 {
			m.remove(q)
		}
	}
}

func (m *Memory) limit(bytes int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.limits.Bytes = bytes
	m.evict()
}

func (m *Memory) evict() {
	for m.bytes > m.limits.Bytes {
		m.remove(m.byUse.Back().Value.(*queue))
	}
}

func (m *Memory) remove(q *queue) {
	if q != nil {
		delete(m.queues, q.id)
		m.byUse.Remove(q.use)
		m.entries -= len(q.keys)
		m.bytes -= queueBytes + len(q.name) + keyBytes*cap(q.keys)
		// So that the rest of a push passes it by.
		q.keys = nil
		q.use = nil
	}
}
