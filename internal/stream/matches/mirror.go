package matches

import (
	"context"
	"sync"
	"time"

	"github.com/millrace/millrace/internal/base/pack"
	"github.com/millrace/millrace/internal/cluster"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/projection"
	"github.com/millrace/millrace/internal/store/sqldb"
	"github.com/millrace/millrace/internal/stream"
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
	matches *Store

	mu    sync.Mutex
	saved [2][stream.Shards]eventlog.Position
	// feedsUntil is what the plain lane that had got furthest, to feedsAt, said of enriched streams that fill a feed.
	feedsUntil, feedsAt eventlog.Position
	// deleted holds the streams that were deleted lately, for which the catalog or a matcher may still speak.
	deleted map[stream.ID]time.Time
}

// deletedMemory is far longer than the store may take to learn of a deletion before Sync gives up.
const deletedMemory = 10 * time.Minute

// Mirror has the matches follow the matchers of a cluster. A node without readers hears only how far they have got.
func (m *Store) Mirror(ctx context.Context, c Cluster, readers bool) error {
	r := &mirror{Cluster: c, matches: m, deleted: map[stream.ID]time.Time{}}
	for _, side := range []*Lane{m.plain, m.enriched} {
		for shard := range side.sources {
			side.sources[shard] = Source{NewHub(0, KeptBytes/stream.Shards), m.log.NewUntrackedStage(0)}
		}
	}
	m.mirror, m.EnrichedFeedsUntil = r, func() eventlog.Position {
		r.mu.Lock()
		defer r.mu.Unlock()
		return r.feedsUntil
	}
	if err := m.log.Observe(ctx, c.Store.Position(), r.observe); err != nil {
		return err
	} else if readers {
		return c.Node.Listen(HitsTopic, r.receive)
	}
	return c.Node.Listen(ProgressTopic, r.receive)
}

// observe ends the readers of deleted streams.
func (r *mirror) observe(f *eventlog.Frame) {
	var e eventlog.Event
	for p := f.First(); p <= f.End(); p++ {
		if f.Kind(p) == eventlog.StreamChanged {
			f.Read(p, &e)
			if c, err := stream.DecodeChangeHead(e.Body); err == nil && c.Action == stream.Delete {
				r.markDeleted(c.ID)
			}
		}
	}
}

func (r *mirror) markDeleted(id stream.ID) {
	r.mu.Lock()
	defer r.mu.Unlock()
	// A few at a time, at random, which keeps ahead of the deletions.
	looked := 0
	for old, at := range r.deleted {
		looked++
		if looked > 8 {
			break
		} else if time.Since(at) > deletedMemory {
			delete(r.deleted, old)
		}
	}
	r.deleted[id] = time.Now()
	for _, side := range []*Lane{r.matches.plain, r.matches.enriched} {
		for _, o := range side.sources {
			if m := o.Hub.find(id); m != nil {
				o.Hub.Close(m)
			}
		}
	}
}

// mailbox returns nil for a deleted stream.
func (r *mirror) mailbox(h *Hub, id stream.ID, shard int) *Mailbox {
	r.mu.Lock()
	defer r.mu.Unlock()
	if _, gone := r.deleted[id]; gone {
		return nil
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.ensure(id, shard)
}

func (r *mirror) receive(data []byte) {
	in := pack.NewReader(data)
	n := readProgress(&in)
	side := r.matches.Lane(n.Enriched)
	saved := &r.saved[sqldb.Bit(n.Enriched)]
	r.mu.Lock()
	defer r.mu.Unlock()
	if !n.Enriched && n.Matched >= r.feedsAt {
		r.feedsUntil, r.feedsAt = n.FeedsUntil, n.Matched
	}
	leastMatched, leastSaved := n.Matched, n.Saved
	for shard, o := range side.sources {
		if n.Held.Has(shard) {
			if err := r.take(o.Hub, shard, n.After, eventlog.Entry{Data: in.Bytes()}); err != nil {
				r.matches.logger.Error("cannot read another node's matches", "error", err)
				return
			}
			o.Matched.Advance(n.Matched)
			saved[shard] = max(saved[shard], n.Saved)
		}
		leastMatched = min(leastMatched, o.Matched.Position())
		leastSaved = min(leastSaved, saved[shard])
	}
	side.Matched.Advance(leastMatched)
	side.Saved.Advance(leastSaved)
}

// take adds a segment with all of a shard's hits after a position.
func (r *mirror) take(h *Hub, shard int, after eventlog.Position, segment eventlog.Entry) error {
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
	_, err = readSegment(segment, func(id stream.ID) bool {
		_, gone := r.deleted[id]
		return !gone
	}, func(id stream.ID, found Hits) {
		for i, m := found.After(h.through), h.ensure(id, shard); i < len(found.List); i++ {
			h.Add(m, found.List[i].Position, string(found.RulesOf(i)), found.List[i].Batch)
		}
	})
	h.through = through
	if err != nil {
		h.floor = through
	}
	full := h.filling.size > h.keptBytes/4 || len(h.filling.parts) > 0 && time.Since(h.sealed) > GenerationAge
	h.mu.Unlock()
	if full {
		h.Saved(h.Seal()) // if it is not in the journal yet, a reader who needs it from there waits
	}
	return err
}
