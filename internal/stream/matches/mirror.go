package matches

import (
	"context"
	"sync"
	"time"

	"github.com/millrace/millrace/internal/base/pack"
	"github.com/millrace/millrace/internal/cluster"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/sqldb"
	"github.com/millrace/millrace/internal/stream"
)

// Cluster is what a store needs to be one of several.
type Cluster struct {
	Node    *cluster.Node
	Barrier *cluster.Barrier
}

// mirror fills a hub for each shard from what matchers broadcast. Hits follow from the log alone, so it does not matter
// which matcher they come from, or how often. What it misses, readers find in the journals.
type mirror struct {
	Cluster
	store *Store

	mu sync.Mutex
	// saved is how far each shard of each lane has been saved.
	saved [2][stream.Shards]eventlog.Position
	// feedsAt is how far the plain lane had got that last set the store's EnrichedFeedsUntil.
	feedsAt eventlog.Position
	// deleted holds the streams that were deleted lately, which the catalog or a matcher may not know yet.
	deleted map[stream.ID]time.Time
}

// deletedMemory is far longer than the catalog may take to learn of a deletion before Sync gives up.
const deletedMemory = 10 * time.Minute

// Mirror has the store follow the matchers of a cluster. A node without readers hears only how far they have got.
func (s *Store) Mirror(ctx context.Context, c Cluster, readers bool) error {
	r := &mirror{Cluster: c, store: s, deleted: map[stream.ID]time.Time{}}
	for _, lane := range s.lanes {
		for shard := range lane.sources {
			lane.sources[shard] = Source{newHub(0, keptBytes/stream.Shards), s.config.Log.NewUntrackedStage(0)}
		}
		close(lane.serving)
	}
	s.mirror = r
	s.EnrichedFeedsUntil.Store(0)
	if err := s.config.Log.Observe(ctx, s.config.Stage.Position(), r.observe); err != nil {
		return err
	}
	if readers {
		return c.Node.Listen(hitsTopic, r.receive)
	}
	return c.Node.Listen(progressTopic, r.receive)
}

// observe ends the readers of deleted streams.
func (r *mirror) observe(f *eventlog.Frame) {
	var e eventlog.Event
	for p := f.First(); p <= f.End(); p++ {
		if !stream.IsChange(f.Kind(p)) {
			continue
		}
		f.Read(p, &e)
		if c, err := stream.DecodeChangeHead(e.Body); err == nil && c.Action == stream.Delete {
			r.markDeleted(c.ID)
		}
	}
}

func (r *mirror) markDeleted(id stream.ID) {
	r.mu.Lock()
	defer r.mu.Unlock()
	// Old entries go a few at a time, at random, which keeps ahead of the deletions.
	looked := 0
	for old, at := range r.deleted {
		looked++
		if looked > 8 {
			break
		}
		if time.Since(at) > deletedMemory {
			delete(r.deleted, old)
		}
	}
	r.deleted[id] = time.Now()
	for _, lane := range r.store.lanes {
		for _, source := range lane.sources {
			if m := source.Hub.find(id); m != nil {
				source.Hub.Close(m)
			}
		}
	}
}

// exists needs the lock.
func (r *mirror) exists(id stream.ID) bool {
	_, deleted := r.deleted[id]
	return !deleted
}

// mailbox returns nil for a deleted stream.
func (r *mirror) mailbox(h *Hub, id stream.ID, shard int) *Mailbox {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.exists(id) {
		return nil
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.ensure(id, shard)
}

func (r *mirror) receive(data []byte) {
	in := pack.NewReader(data)
	progress := readProgress(&in)
	lane := r.store.Lane(progress.Enriched)
	saved := &r.saved[sqldb.Bit(progress.Enriched)]
	r.mu.Lock()
	defer r.mu.Unlock()
	if !progress.Enriched && progress.Matched >= r.feedsAt {
		r.store.EnrichedFeedsUntil.Store(uint64(progress.FeedsUntil))
		r.feedsAt = progress.Matched
	}
	leastMatched := progress.Matched
	leastSaved := progress.Saved
	for shard, source := range lane.sources {
		if progress.Held.Has(shard) {
			if err := r.take(source.Hub, shard, in.Bytes()); err != nil {
				r.store.config.Logger.Error("cannot read another node's matches", "error", err)
				return
			}
			source.Matched.Advance(progress.Matched)
			saved[shard] = max(saved[shard], progress.Saved)
		}
		leastMatched = min(leastMatched, source.Matched.Position())
		leastSaved = min(leastSaved, saved[shard])
	}
	lane.Matched.Advance(leastMatched)
	lane.Saved.Advance(leastSaved)
}

// take adds a broadcast segment to a shard's hub.
func (r *mirror) take(h *Hub, shard int, data []byte) error {
	segment, err := OpenSegment(eventlog.Entry{Data: data})
	h.mu.Lock()
	if err != nil || segment.Through <= h.through {
		h.mu.Unlock()
		return err
	}
	if segment.After > h.through {
		h.floor = segment.After
		for _, m := range h.mailboxes {
			m.wake()
		}
	}
	err = segment.each(r.exists, func(id stream.ID, hits Hits) {
		m := h.ensure(id, shard)
		for i := hits.After(h.through); i < len(hits.List); i++ {
			h.Add(m, hits.List[i], string(hits.RulesOf(i)))
		}
	})
	h.through = segment.Through
	if err != nil {
		h.floor = segment.Through
	}
	full := h.filling.size > h.keptLimit/4 || len(h.filling.runs) > 0 && time.Since(h.sealed) > GenerationAge
	h.mu.Unlock()
	if full {
		h.Saved(h.Seal()) // if it is not in the journal yet, a reader who needs it from there waits
	}
	return err
}
