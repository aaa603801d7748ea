package reactions

import (
	"context"
	"maps"
	"math"
	"slices"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/projection"
	"github.com/millrace/millrace/internal/store/segment"
)

// touched is a reaction that a transaction makes, or may change.
type touched struct {
	record
	removed bool
	// stored is how the index has it, at hit. It is nil for a new one.
	stored *record
	hit    segment.Hit
	// next is another with the same user and post.
	next *touched
}

// writer lays one transaction's changes over the index.
type writer struct {
	store  *Store
	index  *segment.Writer
	frames []*eventlog.Frame

	touched  []*touched
	byPair   map[pair]*touched
	byRecord map[digest]*touched
	// spare is room for more, so that they are not allocated one by one.
	spare []touched
	// expiredBy is the latest Unix second that an event has declared to be past.
	expiredBy int64
	stale     projection.Invalidations
}

func newWriter(s *Store, index *segment.Writer, frames []*eventlog.Frame) *writer {
	reactions := 0
	for range eventlog.EventsOf(frames, Reacted) {
		reactions++
	}
	return &writer{
		store:    s,
		index:    index,
		frames:   frames,
		touched:  make([]*touched, 0, reactions),
		byPair:   make(map[pair]*touched, reactions),
		byRecord: map[digest]*touched{},
		spare:    make([]touched, reactions),
	}
}

func (w *writer) add(p pair, r *record) *touched {
	if len(w.spare) == 0 {
		w.spare = make([]touched, 1+len(w.touched)/4)
	}
	t := &w.spare[0]
	w.spare = w.spare[1:]
	*t = touched{record: *r, next: w.byPair[p]}
	w.byPair[p] = t
	w.touched = append(w.touched, t)
	w.noteRecord(t)
	return t
}

func (w *writer) noteRecord(t *touched) {
	if t.Record != "" {
		w.byRecord[recordDigest(t.User, t.Record)] = t
	}
}

// latest returns the last reaction with a user, a post and a kind that the transaction has touched, or nil.
func (w *writer) latest(p pair, kind string) *touched {
	t := w.byPair[p]
	for t != nil && t.Kind != kind {
		t = t.next
	}
	return t
}

func (w *writer) lookUp(ctx context.Context, p pair, kind string) ([]segment.Hit, error) {
	var space [segment.MaxTermBytes]byte
	term := append(identifies.append(space[:0], p.user, p.post), kind...)
	if !w.index.MayHave(term) {
		return nil, nil
	}
	return w.index.Lookup(ctx, slices.Clone(term), 0)
}

// has reports whether a reaction exists, without reading it.
func (w *writer) has(ctx context.Context, p pair, kind string) (bool, error) {
	if t := w.latest(p, kind); t != nil {
		return !t.removed, nil
	}
	hits, err := w.lookUp(ctx, p, kind)
	return len(hits) > 0, err
}

// find touches a reaction and returns it, or nil if there is none.
func (w *writer) find(ctx context.Context, p pair, kind string) (*touched, error) {
	if w.latest(p, kind) == nil {
		hits, err := w.lookUp(ctx, p, kind)
		if err == nil {
			err = w.touchHits(ctx, hits)
		}
		if err != nil {
			return nil, err
		}
	}
	if t := w.latest(p, kind); t != nil && !t.removed {
		return t, nil
	}
	return nil, nil
}

func (w *writer) remove(ctx context.Context, p pair, kind string) error {
	t, err := w.find(ctx, p, kind)
	if t != nil {
		t.removed = true
	}
	return err
}

// touch has the standing of the stored reactions for which a query holds settled again.
func (w *writer) touch(ctx context.Context, q segment.Query) error {
	var hits []segment.Hit
	for scan := w.index.Scan(q, allTime); !scan.Done(); {
		var err error
		if hits, err = scan.Next(ctx, hits[:0], readStep); err != nil {
			return err
		}
		if err := w.touchHits(ctx, hits); err != nil {
			return err
		}
	}
	return nil
}

func (w *writer) touchHits(ctx context.Context, hits []segment.Hit) error {
	hits = slices.DeleteFunc(hits, w.index.Deleted)
	records, err := readRecords(ctx, w.index.Snapshot, hits)
	for i := range records {
		r := &records[i]
		if p := pairOf(r.User, r.Post); w.latest(p, r.Kind) == nil {
			t := w.add(p, r)
			t.stored = r
			t.hit = hits[i]
		}
	}
	return err
}

// deleteAll deletes the reactions to posts that are gone for good. It need not read them, as nothing shows them again.
func (w *writer) deleteAll(ctx context.Context, term []byte) error {
	hits, err := w.index.Lookup(ctx, term, math.MaxInt)
	for _, hit := range hits {
		w.index.Delete(hit)
	}
	return err
}

// flush writes the settled reactions that differ from what is stored.
func (w *writer) flush(ctx context.Context) (projection.Invalidations, error) {
	documents := make([]segment.Document, 0, len(w.touched))
	heads := make([]byte, 0, 48*len(w.touched))
	// posts holds the author of each post whose counts have changed.
	posts := map[string]string{}
	users := make([]string, 0, len(w.touched))
	for _, t := range w.touched {
		isNew := t.stored == nil
		if isNew && t.removed || !isNew && !t.removed && t.record == *t.stored {
			continue
		}
		if !isNew {
			w.index.Delete(t.hit)
		}
		if !t.removed {
			start := len(heads)
			heads = t.appendHead(heads)
			documents = append(documents, segment.Document{Key: t.Key, Head: heads[start:], Transient: true})
		}
		if isNew || t.removed {
			users = append(users, t.User)
		}
		// A bookmark must not show even as a change.
		if t.Kind != Bookmark && (t.standing.isListed() || !isNew && t.stored.standing.isListed()) {
			posts[t.Post] = t.Author
		}
	}
	if err := w.index.Add(ctx, documents); err != nil {
		return nil, err
	}
	w.stale.Add(indexTopic, w.store.index.In(w.index.Tx().Partition()).Name())
	w.stale.Add(CountsTopic, slices.Collect(maps.Keys(posts))...)
	w.stale.Add(ReceivedTopic, slices.Collect(maps.Values(posts))...)
	w.stale.Add(OwnTopic, users...)
	return w.stale, w.index.Finish(ctx)
}
