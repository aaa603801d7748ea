package stream

import (
	"context"
	"sync"
	"time"

	"github.com/millrace/millrace/internal/base/pack"
	"github.com/millrace/millrace/internal/cluster"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/projection"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// Cluster is what Matches needs to be one of several.
type Cluster struct {
	Node    *cluster.Node
	Store   *projection.Stage
	Barrier *cluster.Barrier
}

// mirror fills a hub for each shard from what matchers broadcast. Hits follow from the log alone, so it
// does not matter which matcher they come from, or how often. What it misses, readers find in the journals.
type mirror struct {
	Cluster
	matches *Matches

	mu    sync.Mutex
	saved [2][shards]eventlog.Position
	// feedsUntil is what the plain lane that had got furthest, to feedsAt, said of enriched streams that fill a feed.
	feedsUntil, feedsAt eventlog.Position
	// gone holds the streams that were deleted lately, for which the catalog or a matcher may still speak.
	gone map[ID]time.Time
}

// goneMemory is far longer than the store may take to learn of a deletion before Sync gives up.
const goneMemory = 10 * time.Minute

// Mirror has the matches follow the matchers of a cluster. A node without readers hears only how far they have got.
func (m *Matches) Mirror(ctx context.Context, c Cluster, readers bool) error {
	r := &mirror{Cluster: c, matches: m, gone: map[ID]time.Time{}}
	for _, side := range []*side{m.plain, m.enriched} {
		for shard := range side.outlets {
			side.outlets[shard] = outlet{newHub(0, keptBytes/shards), m.log.NewUntrackedStage(0)}
		}
	}
	m.mirror, m.enrichedFeedsUntil = r, func() eventlog.Position {
		r.mu.Lock()
		defer r.mu.Unlock()
		return r.feedsUntil
	}
	if err := m.log.Observe(ctx, c.Store.Position(), r.observe); err != nil {
		return err
	} else if readers {
		return c.Node.Listen(hitsTopic, r.hear)
	}
	return c.Node.Listen(progressTopic, r.hear)
}

// observe ends the readers of deleted streams.
func (r *mirror) observe(f *eventlog.Frame) {
	var e eventlog.Event
	for p := f.First(); p <= f.End(); p++ {
		if f.Kind(p) == eventlog.StreamChanged {
			f.Read(p, &e)
			if c, err := decodeHead(e.Body); err == nil && c.action == deleteStream {
				r.bury(c.id)
			}
		}
	}
}

func (r *mirror) bury(id ID) {
	r.mu.Lock()
	defer r.mu.Unlock()
	// A few at a time, at random, which keeps ahead of the deletions.
	looked := 0
	for old, at := range r.gone {
		looked++
		if looked > 8 {
			break
		} else if time.Since(at) > goneMemory {
			delete(r.gone, old)
		}
	}
	r.gone[id] = time.Now()
	for _, side := range []*side{r.matches.plain, r.matches.enriched} {
		for _, o := range side.outlets {
			if m := o.hub.find(id); m != nil {
				o.hub.close(m)
			}
		}
	}
}

// mailbox returns nil for a deleted stream.
func (r *mirror) mailbox(h *hub, id ID, shard int) *mailbox {
	r.mu.Lock()
	defer r.mu.Unlock()
	if _, gone := r.gone[id]; gone {
		return nil
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.ensure(id, shard)
}

func (r *mirror) hear(data []byte) {
	in := pack.NewReader(data)
	n := readNews(&in)
	side := r.matches.side(n.enriched)
	saved := &r.saved[sqldb.Bit(n.enriched)]
	r.mu.Lock()
	defer r.mu.Unlock()
	if !n.enriched && n.matched >= r.feedsAt {
		r.feedsUntil, r.feedsAt = n.feedsUntil, n.matched
	}
	leastMatched, leastSaved := n.matched, n.saved
	for shard, o := range side.outlets {
		if n.held.has(shard) {
			if err := r.take(o.hub, shard, n.after, eventlog.Entry{Data: in.Bytes()}); err != nil {
				r.matches.logger.Error("cannot read another node's matches", "error", err)
				return
			}
			o.matched.Advance(n.matched)
			saved[shard] = max(saved[shard], n.saved)
		}
		leastMatched = min(leastMatched, o.matched.Position())
		leastSaved = min(leastSaved, saved[shard])
	}
	side.matched.Advance(leastMatched)
	side.saved.Advance(leastSaved)
}

// take adds a segment with all of a shard's hits after a position.
func (r *mirror) take(h *hub, shard int, after eventlog.Position, segment eventlog.Entry) error {
	through, err := reachOf(segment)
	h.mu.Lock()
	if err != nil || through <= h.through {
		h.mu.Unlock()
		return err
	}
	if after > h.through {
		h.floor = after
		for _, m := range h.mailboxes {
			m.wake()
		}
	}
	_, err = readSegment(segment, func(id ID) bool {
		_, gone := r.gone[id]
		return !gone
	}, func(id ID, found hits) {
		for i, m := found.after(h.through), h.ensure(id, shard); i < len(found.list); i++ {
			h.add(m, found.list[i].position, string(found.rulesOf(i)), found.list[i].batch)
		}
	})
	h.through = through
	if err != nil {
		h.floor = through
	}
	full := h.filling.size > h.keptBytes/4 || len(h.filling.parts) > 0 && time.Since(h.sealed) > generationAge
	h.mu.Unlock()
	if full {
		h.saved(h.seal()) // if it is not in the journal yet, a reader who needs it from there waits
	}
	return err
}
