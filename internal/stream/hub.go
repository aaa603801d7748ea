package stream

import (
	"sync"
	"time"

	"github.com/millrace/millrace/internal/eventlog"
)

// Saved hits stay in memory up to these sizes, for readers that are a little behind.
const (
	keptBytes       = 48 << 20
	keptGenerations = 30
)

// hub holds the recent hits of every stream, and wakes their readers.
type hub struct {
	mu        sync.Mutex
	mailboxes map[ID]*mailbox
	// through is the position up to which all hits have been added.
	through eventlog.Position
	// floor is where a mirror last missed some. No mailbox is complete before it.
	floor     eventlog.Position
	filling   *generation
	sealed    time.Time
	keptBytes int
	// unsent is nil unless the hits are broadcast.
	unsent   *unsent
	kept     []*generation
	keptSize int
}

// mailbox is one stream's part of the hub. The hub's lock guards it.
type mailbox struct {
	id    ID
	shard int
	// recent holds every hit after floor: one run for each generation that has any.
	recent []*hits
	floor  eventlog.Position
	// newest is the generation of the last of recent.
	newest *generation
	// arrived is nil unless a reader is waiting for it to be closed.
	arrived chan struct{}
	closed  bool
	unsent  *hits
}

// generation is the hits of all streams over a stretch of the log. They are saved, and later dropped, together.
type generation struct {
	through eventlog.Position
	parts   []part
	size    int
	// inhabited is whether there was any enriched stream, in any shard, at any time in it.
	inhabited bool
}

type part struct {
	mailbox *mailbox
	hits    *hits
}

func newHub(at eventlog.Position, keptBytes int) *hub {
	return &hub{mailboxes: map[ID]*mailbox{}, through: at, keptBytes: keptBytes, filling: new(generation)}
}

func (h *hub) open(id ID, shard int) *mailbox {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.mailboxes[id] = &mailbox{id: id, shard: shard, floor: h.through}
	return h.mailboxes[id]
}

// ensure is open for a mirror, which makes a mailbox at its first hit or reader. It needs the lock.
func (h *hub) ensure(id ID, shard int) *mailbox {
	if h.mailboxes[id] == nil {
		h.mailboxes[id] = &mailbox{id: id, shard: shard}
	}
	return h.mailboxes[id]
}

func (h *hub) close(m *mailbox) {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.mailboxes, m.id)
	m.closed = true
	m.wake()
}

// find returns nil if the stream has been deleted.
func (h *hub) find(id ID) *mailbox {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.mailboxes[id]
}

func (h *hub) streams() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return len(h.mailboxes)
}

func (m *mailbox) wake() {
	if m.arrived != nil {
		close(m.arrived)
		m.arrived = nil
	}
}

// deliver lets fill add the hits up to a position, and returns the size of the generation so far.
func (h *hub) deliver(through eventlog.Position, fill func()) int {
	h.mu.Lock()
	defer h.mu.Unlock()
	fill()
	h.through = through
	return h.filling.size
}

// add may be called only inside deliver.
func (h *hub) add(m *mailbox, p eventlog.Position, rule string, batch uint64) {
	if m.newest != h.filling {
		m.newest = h.filling
		m.recent = append(m.recent, new(hits))
		h.filling.parts = append(h.filling.parts, part{m, m.recent[len(m.recent)-1]})
	}
	m.recent[len(m.recent)-1].add(p, rule, batch)
	h.filling.size += len(rule) + hitBytes
	m.wake()
	if h.unsent != nil {
		h.unsent.add(m, p, rule, batch)
	}
}

// seal ends the generation that is being filled. It never changes again.
func (h *hub) seal() *generation {
	h.mu.Lock()
	defer h.mu.Unlock()
	g := h.filling
	g.through, h.filling, h.sealed = h.through, new(generation), time.Now()
	return g
}

// saved notes that the oldest unsaved generation can now be read from the journals, and drops older ones.
func (h *hub) saved(g *generation) {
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

// view is what a reader gets to do next. Sending hits brings it to through.
type view struct {
	hits    hits
	through eventlog.Position
	// arrived is set if there is nothing to send, and is closed when there may be.
	arrived <-chan struct{}
	// saved means that what follows the reader's position is only in the journal.
	saved, closed bool
}

func (h *hub) look(m *mailbox, after eventlog.Position) view {
	h.mu.Lock()
	defer h.mu.Unlock()
	if m.closed || after < max(m.floor, h.floor) {
		return view{closed: m.closed, saved: true}
	}
	for i, run := range m.recent {
		switch {
		case run.last() <= after:
		case i == len(m.recent)-1:
			return view{hits: *run, through: h.through}
		default:
			return view{hits: *run, through: run.last()}
		}
	}
	if m.arrived == nil {
		m.arrived = make(chan struct{})
	}
	return view{through: h.through, arrived: m.arrived}
}
