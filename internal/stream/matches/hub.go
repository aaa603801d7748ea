package matches

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/stream"
)

// GenerationAge is the longest that a generation is filled before it is sealed.
const GenerationAge = time.Second

// Saved hits stay in memory up to these sizes, for readers that are a little behind.
const (
	keptBytes       = 32 << 20
	keptGenerations = 30
)

// Hub holds the recent hits of some streams, and wakes their readers.
type Hub struct {
	mu        sync.Mutex
	mailboxes map[stream.ID]*Mailbox
	// through is the position up to which all hits have been added.
	through eventlog.Position
	// floor is where a mirror last missed some. No mailbox is complete before it.
	floor   eventlog.Position
	filling *Generation
	sealed  time.Time
	// unsent is nil unless the hits are broadcast.
	unsent *unsent
	// kept are the saved generations that are still in memory, which may add up to keptLimit bytes.
	kept                []*Generation
	keptSize, keptLimit int
}

// Mailbox is one stream's part of a hub.
type Mailbox struct {
	ID    stream.ID
	Shard int
	// LargeEvent is held by the one reader of the stream that may have a very large event in memory.
	LargeEvent chan struct{}
	// journal is the stream's own, once a reader has needed it.
	journal atomic.Pointer[StreamJournal]

	// The hub's lock guards the rest. recent holds every hit after floor: one run for each generation that has any.
	recent []*Hits
	floor  eventlog.Position
	// newest is the generation of the last of recent.
	newest *Generation
	// arrived is nil unless a reader is waiting for it to be closed.
	arrived chan struct{}
	closed  bool
	unsent  *Hits
}

// Generation is the hits of a hub's streams over a stretch of the log. They are saved, and later dropped, together.
type Generation struct {
	Through eventlog.Position
	runs    []run
	size    int
}

type run struct {
	mailbox *Mailbox
	hits    *Hits
}

func newHub(at eventlog.Position, keptLimit int) *Hub {
	return &Hub{mailboxes: map[stream.ID]*Mailbox{}, through: at, keptLimit: keptLimit, filling: new(Generation)}
}

// Open makes a stream's mailbox. Its hits up to saved are only in the journal.
func (h *Hub) Open(id stream.ID, shard int, saved eventlog.Position) *Mailbox {
	h.mu.Lock()
	defer h.mu.Unlock()
	m := h.ensure(id, shard)
	m.floor = max(h.through, saved)
	return m
}

// ensure returns a stream's mailbox, making it if need be. It needs the lock.
func (h *Hub) ensure(id stream.ID, shard int) *Mailbox {
	if h.mailboxes[id] == nil {
		h.mailboxes[id] = &Mailbox{ID: id, Shard: shard, LargeEvent: make(chan struct{}, 1)}
	}
	return h.mailboxes[id]
}

// Close ends the readers of a stream that has been deleted.
func (h *Hub) Close(m *Mailbox) {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.mailboxes, m.ID)
	m.closed = true
	m.wake()
}

// find returns nil if the stream has been deleted.
func (h *Hub) find(id stream.ID) *Mailbox {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.mailboxes[id]
}

// Streams returns the number of mailboxes.
func (h *Hub) Streams() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return len(h.mailboxes)
}

// CountByShard adds the hub's streams to counts, which is indexed by shard.
func (h *Hub) CountByShard(counts []int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, m := range h.mailboxes {
		counts[m.Shard]++
	}
}

func (m *Mailbox) wake() {
	if m.arrived != nil {
		close(m.arrived)
		m.arrived = nil
	}
}

// Deliver calls fill to add the hits up to a position, and returns the size of the generation so far.
func (h *Hub) Deliver(through eventlog.Position, fill func()) int {
	h.mu.Lock()
	defer h.mu.Unlock()
	fill()
	h.through = through
	return h.filling.size
}

// Add is [Hits.Add] for a mailbox. It may be called only inside Deliver.
func (h *Hub) Add(m *Mailbox, hit Hit, rule string) {
	if m.newest != h.filling {
		hits := new(Hits)
		if len(m.recent) > 0 {
			hits = m.Filling().next()
		}
		m.newest = h.filling
		m.recent = append(m.recent, hits)
		h.filling.runs = append(h.filling.runs, run{m, hits})
	}
	hits := m.recent[len(m.recent)-1]
	before := hits.Size()
	hits.Add(hit, rule)
	h.filling.size += hits.Size() - before
	m.wake()
	if h.unsent != nil {
		h.unsent.add(m, hit, rule)
	}
}

// Filling returns the run that Add has just added to, for its counts and memos. It may be used only inside Deliver.
func (m *Mailbox) Filling() *Hits { return m.recent[len(m.recent)-1] }

// Seal ends the generation that is being filled. It never changes again.
func (h *Hub) Seal() *Generation {
	h.mu.Lock()
	defer h.mu.Unlock()
	g := h.filling
	g.Through = h.through
	h.filling = new(Generation)
	h.sealed = time.Now()
	return g
}

// Saved notes that the oldest unsaved generation can now be read from the journals, and drops older ones.
func (h *Hub) Saved(g *Generation) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.kept = append(h.kept, g)
	h.keptSize += g.size
	for h.keptSize > h.keptLimit || len(h.kept) > keptGenerations {
		for _, r := range h.kept[0].runs {
			m := r.mailbox
			m.floor = r.hits.last()
			m.recent[0] = nil
			m.recent = m.recent[1:]
			if len(m.recent) == 0 {
				m.newest = nil
			}
		}
		h.keptSize -= h.kept[0].size
		h.kept[0] = nil
		h.kept = h.kept[1:]
	}
}

// View is what a reader can do next. Sending Hits brings it to Through.
type View struct {
	Hits    Hits
	Through eventlog.Position
	// Arrived is set if there is nothing to send, and is closed when there may be.
	Arrived <-chan struct{}
	// Saved means that what follows the reader's position is only in a journal, and Closed that the stream is deleted.
	Saved, Closed bool
}

// Look returns what a mailbox has after a position.
func (h *Hub) Look(m *Mailbox, after eventlog.Position) View {
	h.mu.Lock()
	defer h.mu.Unlock()
	if m.closed || after < max(m.floor, h.floor) {
		return View{Closed: m.closed, Saved: true}
	}
	for i, hits := range m.recent {
		switch {
		case hits.last() <= after:
		case i == len(m.recent)-1:
			return View{Hits: *hits, Through: h.through}
		default:
			return View{Hits: *hits, Through: hits.last()}
		}
	}
	if m.arrived == nil {
		m.arrived = make(chan struct{})
	}
	return View{Through: h.through, Arrived: m.arrived}
}

// Snapshot returns all of a stream's hits that are in memory, and the position up to which they are complete.
func (h *Hub) Snapshot(m *Mailbox) (runs []Hits, through eventlog.Position) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, hits := range m.recent {
		runs = append(runs, *hits)
	}
	return runs, h.through
}
