package reactions

import (
	"context"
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
	// target is its post, once it is being settled.
	target *target
	// next is another with the same user and post.
	next *touched
}

// incoming is a reaction that an event makes, unless it is a repeat.
type incoming struct {
	Change
	pair pair
	// mayBeStored is false if the index's filters rule it out.
	mayBeStored bool
}

// writer lays one transaction's changes over the index.
type writer struct {
	store  *Store
	index  *segment.Writer
	frames []*eventlog.Frame
	// incoming has one for each event of the kind Reacted that this partition has yet to apply.
	incoming []incoming

	touched  []*touched
	byPair   map[pair]*touched
	byRecord map[digest]*touched
	// spare is room for more, so that they are not allocated one by one.
	spare []touched
	// expiredBy is the latest Unix second that an event has declared to be past.
	expiredBy int64
	stale     projection.Invalidations
}

func newWriter(s *Store, index *segment.Writer, frames []*eventlog.Frame) (*writer, error) {
	all, err := readIncoming(index, frames)
	return &writer{
		store:    s,
		index:    index,
		frames:   frames,
		incoming: all,
		touched:  make([]*touched, 0, len(all)),
		byPair:   make(map[pair]*touched, len(all)),
		byRecord: map[digest]*touched{},
		spare:    make([]touched, len(all)),
	}, err
}

// readIncoming decodes a transaction's new reactions first, so that the filters are asked about them all at once.
func readIncoming(index *segment.Writer, frames []*eventlog.Frame) ([]incoming, error) {
	most := 0
	for range eventlog.EventsOf(frames, Reacted) {
		most++
	}
	all := make([]incoming, 0, most)
	for e := range eventlog.EventsOf(frames, Reacted) {
		if !index.Tx().OwnsBytes(e.ID) {
			continue
		}
		c, err := DecodeChange(e)
		if err != nil {
			return nil, err
		}
		all = append(all, incoming{Change: c, pair: pairOf(c.User, c.Post)})
	}
	possible := index.MayHaveEach(func(yield func([]byte) bool) {
		var term []byte
		for i := range all {
			term = all[i].pair.appendTerm(term[:0], all[i].Kind)
			if !yield(term) {
				return
			}
		}
	})
	for i := range all {
		all[i].mayBeStored = possible[i]
	}
	return all, nil
}

// appendTerm appends the term that identifies a reaction.
func (p pair) appendTerm(dst []byte, kind string) []byte {
	return append(identifies.append(dst, p.user, p.post), kind...)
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
	term := p.appendTerm(space[:0], kind)
	if !w.index.MayHave(term) {
		return nil, nil
	}
	return w.index.Lookup(ctx, slices.Clone(term), 0)
}

// has reports whether a reaction exists, without reading it.
func (w *writer) has(ctx context.Context, c *incoming) (bool, error) {
	if t := w.latest(c.pair, c.Kind); t != nil {
		return !t.removed, nil
	}
	if !c.mayBeStored {
		return false, nil
	}
	hits, err := w.lookUp(ctx, c.pair, c.Kind)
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
	// posts are those whose counts have changed.
	var posts, authors []string
	var kinds kindSet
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
			kinds = kinds.with(t.Kind)
		}
		if isNew || t.removed {
			users = append(users, t.User)
		}
		// A bookmark must not show even as a change.
		shows := t.Kind != Bookmark && (t.standing.isListed() || !isNew && t.stored.standing.isListed())
		if shows && !t.target.recounted {
			t.target.recounted = true
			posts = append(posts, t.Post)
			authors = append(authors, t.Author)
		}
	}
	if err := w.index.Add(ctx, documents); err != nil {
		return nil, err
	}
	w.stale.Add(indexTopic, w.store.index.In(w.index.Tx().Partition()).Name())
	w.stale.Add(CountsTopic, posts...)
	w.stale.Add(ReceivedTopic, authors...)
	w.stale.Add(kindsTopic, kinds...)
	w.stale.Add(OwnTopic, users...)
	return w.stale, w.index.Finish(ctx)
}
