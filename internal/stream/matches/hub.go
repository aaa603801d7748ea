package matches

import (
	"sync"
	"time"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/stream"
)

// Saved hits stay in memory up to these sizes, for readers that are a little behind.
const (
	KeptBytes       = 48 << 20
	keptGenerations = 30
)

// Hub holds the recent hits of every stream, and wakes their readers.
type Hub struct {
	mu        sync.Mutex
	mailboxes map[stream.ID]*Mailbox
	// through is the position up to which all hits have been added.
	through eventlog.Position
	// floor is where a mirror last missed some. No mailbox is complete before it.
	floor     eventlog.Position
	filling   *Generation
	sealed    time.Time
	keptBytes int
	// unsent is nil unless the hits are broadcast.
	unsent   *unsent
	kept     []*Generation
	keptSize int
}

// Mailbox is one stream's part of the hub. The hub's lock guards it.
type Mailbox struct {
	ID    stream.ID
	Shard int
	// recent holds every hit after floor: one run for each generation that has any.
	recent []*Hits
	floor  eventlog.Position
	// newest is the generation of the last of recent.
	newest *Generation
	// arrived is nil unless a reader is waiting for it to be closed.
	arrived chan struct{}
	closed  bool
	unsent  *Hits
}

// Generation is the hits of all streams over a stretch of the log. They are saved, and later dropped, together.
type Generation struct {
	Through eventlog.Position
	parts   []Part
	size    int
	// HadEnriched is whether there was any enriched stream, in any shard, at any time in it.
	HadEnriched bool
}

type Part struct {
	mailbox *Mailbox
	hits    *Hits
}

func NewHub(at eventlog.Position, keptBytes int) *Hub {
	return &Hub{mailboxes: map[stream.ID]*Mailbox{}, through: at, keptBytes: keptBytes, filling: new(Generation)}
}

func (h *Hub) Open(id stream.ID, shard int) *Mailbox {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.mailboxes[id] = &Mailbox{ID: id, Shard: shard, floor: h.through}
	return h.mailboxes[id]
}

// ensure is open for a mirror, which makes a mailbox at its first hit or reader. It needs the lock.
func (h *Hub) ensure(id stream.ID, shard int) *Mailbox {
	if h.mailboxes[id] == nil {
		h.mailboxes[id] = &Mailbox{ID: id, Shard: shard}
	}
	return h.mailboxes[id]
}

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

func (h *Hub) Streams() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return len(h.mailboxes)
}

func (m *Mailbox) wake() {
	if m.arrived != nil {
		close(m.arrived)
		m.arrived = nil
	}
}

// Deliver lets fill add the hits up to a position, and returns the size of the generation so far.
func (h *Hub) Deliver(through eventlog.Position, fill func()) int {
	h.mu.Lock()
	defer h.mu.Unlock()
	fill()
	h.through = through
	return h.filling.size
}

// Add may be called only inside deliver.
func (h *Hub) Add(m *Mailbox, p eventlog.Position, rule string, batch uint64) {
	if m.newest != h.filling {
		m.newest = h.filling
		m.recent = append(m.recent, new(Hits))
		h.filling.parts = append(h.filling.parts, Part{m, m.recent[len(m.recent)-1]})
	}
	m.recent[len(m.recent)-1].add(p, rule, batch)
	h.filling.size += len(rule) + hitBytes
	m.wake()
	if h.unsent != nil {
		h.unsent.add(m, p, rule, batch)
	}
}

// Seal ends the generation that is being filled. It never changes again.
func (h *Hub) Seal() *Generation {
	h.mu.Lock()
	defer h.mu.Unlock()
	g := h.filling
	g.Through, h.filling, h.sealed = h.through, new(Generation), time.Now()
	return g
}

// Saved notes that the oldest unsaved generation can now be read from the journals, and drops older ones.
func (h *Hub) Saved(g *Generation) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.kept = append(h.kept, g)
	h.keptSize = h.keptSize + g.size
	for h.keptSize > h.keptBytes || len(h.kept) > keptGenerations {
		for _, p := range h.kept[0].parts {
			m := p.mailbox
			m.floor = p.hits.last()
			m.recent[0], m.recent = nil, m.recent[1:]
			if len(m.recent) == 0 {
				m.newest = nil
			}
		}
		h.keptSize -= h.kept[0].size
		h.kept[0], h.kept = nil, h.kept[1:]
	}
}

// View is what a reader gets to do next. Sending hits brings it to through.
type View struct {
	Hits    Hits
	Through eventlog.Position
	// Arrived is set if there is nothing to send, and is closed when there may be.
	Arrived <-chan struct{}
	// Saved means that what follows the reader's position is only in the journal.
	Saved, Closed bool
}

func (h *Hub) Look(m *Mailbox, after eventlog.Position) View {
	h.mu.Lock()
	defer h.mu.Unlock()
	if m.closed || after < max(m.floor, h.floor) {
		return View{Closed: m.closed, Saved: true}
	}
	for i, run := range m.recent {
		switch {
		case run.last() <= after:
		case i == len(m.recent)-1:
			return View{Hits: *run, Through: h.through}
		default:
			return View{Hits: *run, Through: run.last()}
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
	for _, run := range m.recent {
		runs = append(runs, *run)
	}
	return runs, h.through
}

// CountByShard adds the hub's streams to counts, which is indexed by shard.
func (h *Hub) CountByShard(counts []int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, m := range h.mailboxes {
		counts[m.Shard]++
	}
}

// GenerationAge is the longest that a generation is filled before it is sealed.
const GenerationAge = time.Second
