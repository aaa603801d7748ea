package poststore

import (
	"cmp"
	"context"
	"slices"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/segment"
)

// A repost is in the partition of its own id, and the post that it names may be in another. This file answers the two
// questions that the writer has about that post: whether it is a repost itself, and what its key is. Intake cannot
// answer them, since the post may be on its way to the log at the same time.
//
// The other partition may be behind or ahead. What it has stored is therefore read together with the log around this
// transaction. Its Bloom filters nearly always spare its database.

// never is after every position.
const never = ^eventlog.Position(0)

// others is what one transaction has learnt of the log. Its maps are made when they are first needed.
type others struct {
	frames []*eventlog.Frame
	// at is the position of the event that is being applied.
	at eventlog.Position
	// importKeys are those that the transaction's imports have taken so far.
	importKeys map[eventlog.Position]eventlog.SortKey

	// reposts are those from the slowest partition's position, which is from, to the end of the frames.
	from    eventlog.Position
	reposts map[string]loggedRepost
	// deletes holds the first delete of each post after from, and up to deletesUntil.
	deletes      map[string]eventlog.Position
	deletesUntil eventlog.Position
	// originals holds the first event of each post in the frames that is no repost.
	originals map[string]eventlog.Event
	// began is the partition's position before the transaction, once that has been read.
	began *eventlog.Position
}

type loggedRepost struct {
	of    string
	at    eventlog.Position
	isNew bool
}

func (w *writer) owns(id string) bool { return w.index.Tx().Owns(id) }

// placesPost reports whether an event of a kind may add a post's record.
func placesPost(kind eventlog.Kind) bool { return kind.HasPost() || kind == FeedStubKept }

// placedBy returns the post that the record of such an event would be a repost of, and whether it may be stored.
func placedBy(e *eventlog.Event) (repostOf []byte, isStored bool) {
	h := peekHeader(e.Header)
	return h.repostOf, h.isStored || e.Kind == FeedStubKept
}

// noteOther is put for a post of another partition. As a rule it reads only this one's Bloom filters.
func (w *writer) noteOther(ctx context.Context, e *eventlog.Event) error {
	if e.Private {
		if err := w.suspectCarriers(ctx, string(e.ID)); err != nil {
			return err
		}
	}
	term := termOfID(sharesPost, e.ID)
	if len(w.shares[string(e.ID)]) == 0 && !w.index.MayHave(term[:]) {
		return nil
	}
	id := string(e.ID)
	if shares, err := w.sharesOf(ctx, id); err != nil || len(shares) == 0 {
		return err
	}
	switch repostOf, isStored := placedBy(e); {
	case !isStored:
		return nil
	case len(repostOf) > 0:
		return w.noteOtherRepost(ctx, id, string(repostOf))
	case e.Kind == eventlog.PostCreated && e.Version == 1:
		return w.pointAtKey(ctx, id, e.Key)
	}
	// It may be an edit, which keeps the key that the shares have seen.
	key, err := w.keyOfOther(ctx, id)
	if err != nil || key != w.keyIfNew(e) {
		return err
	}
	return w.pointAtKey(ctx, id, key)
}

func (w *writer) noteOtherRepost(ctx context.Context, id, repostOf string) error {
	deletedAt, err := w.deletedAt(ctx, id)
	if err != nil || deletedAt < w.others.at {
		return err
	}
	behind, err := w.postBehind(ctx, repostOf)
	if err != nil {
		return err
	}
	return w.adoptEarlyShares(ctx, id, cmp.Or(behind, repostOf))
}

func (w *writer) pointAtKey(ctx context.Context, id string, key eventlog.SortKey) error {
	shares, err := w.sharesOf(ctx, id)
	w.addPointers(bareRepostsOf(id, shares), key)
	return err
}

// keyIfNew returns the key that the post of an event gets, unless it is stored already.
func (w *writer) keyIfNew(e *eventlog.Event) eventlog.SortKey {
	if e.Kind == eventlog.PostImported {
		return w.others.importKeys[e.Position]
	}
	return e.Key
}

// postBehind returns the post that a repost with this id stands for, or nothing if there is no such repost.
func (w *writer) postBehind(ctx context.Context, id string) (behind string, err error) {
	if w.owns(id) {
		r, err := w.findRepost(ctx, id)
		if r == nil {
			return "", err
		}
		return r.RepostOf, nil
	}
	// The other partition may have yet to follow the chain, or to hear of its next link.
	since := w.others.at
	for seen := []string{id}; ; seen = append(seen, id) {
		r, err := w.repostSince(ctx, id, since)
		if err != nil || r.of == "" {
			return behind, err
		}
		behind = r.of
		if slices.Contains(seen, behind) {
			return behind, nil
		}
		id = behind
		since = r.at
	}
}

// repostSince finds a repost in any partition that was stored at some moment from a position until now. Its own position
// is one before which it had followed every link.
func (w *writer) repostSince(ctx context.Context, id string, since eventlog.Position) (r loggedRepost, err error) {
	if err := w.readReposts(ctx); err != nil {
		return r, err
	}
	if logged := w.others.reposts[id]; logged.at < w.others.at {
		r = logged
	}
	term := termOfID(isRepost, id)
	var deletedAt eventlog.Position
	err = w.store.Store.index.For(id).Read(ctx, func(s *segment.Snapshot) (err error) {
		if r.of == "" && !s.MayHave(term[:]) {
			return nil
		}
		if deletedAt, err = w.deletedAt(ctx, id); err != nil {
			return err
		}
		stored, err := findEven(ctx, s, term, id, deletedAt != never)
		if stored != nil {
			r.of = stored.RepostOf
			if !r.isNew {
				r.at = w.others.from
			}
		}
		return err
	})
	if err != nil || deletedAt < max(since, r.at) {
		return loggedRepost{}, err
	}
	return r, nil
}

// findEven returns the post with an id and its term, and with ifDeleted even one that has been deleted.
func findEven(ctx context.Context, s *segment.Snapshot, term idTerm, id string, ifDeleted bool) (*record, error) {
	hits, err := s.Lookup(ctx, term[:], sameHash)
	if err == nil && ifDeleted {
		var deleted []segment.Hit
		deleted, err = s.LookupDeleted(ctx, term[:])
		slices.Reverse(deleted) // the latest version first
		hits = append(hits, deleted...)
	}
	if err != nil {
		return nil, err
	}
	records, err := readRecords(ctx, s, hits)
	if at := slices.IndexFunc(records, func(r record) bool { return r.ID == id }); at >= 0 {
		return &records[at], nil
	}
	return nil, err
}

func (w *writer) readReposts(ctx context.Context) error {
	o := &w.others
	if o.reposts != nil {
		return nil
	}
	log := w.store.stage.Log()
	o.from = min(max(w.store.stage.Position(), log.Floor()), o.frames[0].First()-1)
	var frames []*eventlog.Frame
	for at := o.from; at < o.frames[0].First()-1; {
		f, err := log.After(ctx, at)
		if err != nil {
			return err
		}
		if at = f.End(); at < o.frames[0].First() {
			frames = append(frames, f)
		}
	}
	o.reposts = map[string]loggedRepost{}
	for e := range eventlog.Events(append(frames, o.frames...)...) {
		if !placesPost(e.Kind) {
			continue
		}
		of, isStored := placedBy(e)
		if len(of) > 0 && isStored && o.reposts[string(e.ID)].of == "" {
			o.reposts[string(e.ID)] = loggedRepost{of: string(of), at: e.Position, isNew: e.Version == 1}
		}
	}
	return nil
}

// deletedAt returns the position of a post's delete, which may be later than this transaction. It is zero if every
// partition has stored it, and never if there is none.
func (w *writer) deletedAt(ctx context.Context, id string) (eventlog.Position, error) {
	restriction, err := w.store.RestrictionOf(ctx, []byte(id))
	if err != nil || restriction&Deleted == 0 {
		return never, err
	}
	if err := w.readReposts(ctx); err != nil {
		return 0, err
	}
	o := &w.others
	if o.deletes == nil {
		o.deletes = map[string]eventlog.Position{}
		o.deletesUntil = o.from
	}
	// A delete is obeyed a moment before its frame becomes the log's head.
	log := w.store.stage.Log()
	if err := log.Reach(ctx, w.store.observedUntil()); err != nil {
		return 0, err
	}
	for o.deletesUntil < log.Head() {
		f, err := log.After(ctx, o.deletesUntil)
		if err != nil {
			return 0, err
		}
		for e := range eventlog.EventsOf([]*eventlog.Frame{f}, eventlog.PostDeleted) {
			if _, found := o.deletes[string(e.ID)]; !found {
				o.deletes[string(e.ID)] = e.Position
			}
		}
		o.deletesUntil = f.End()
	}
	return o.deletes[id], nil
}

// observedUntil returns the end of the last frame whose restrictions are obeyed.
func (r *Restrictions) observedUntil() eventlog.Position {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.observed
}

// keyOfOther is keyOfOriginal for another partition's post. It waits until that one has got as far as this one had,
// since only the keys of this transaction's imports are known here. The slowest partition never waits, so none does
// for ever.
func (w *writer) keyOfOther(ctx context.Context, id string) (key eventlog.SortKey, err error) {
	o := &w.others
	if o.began == nil {
		stored, err := w.store.db.Checkpoint(ctx)
		if err != nil {
			return 0, err
		}
		o.began = &stored.Position
	}
	if stage := w.store.stage.For(id); stage.Position() < *o.began {
		if err := stage.Sync(ctx, *o.began); err != nil {
			return 0, err
		}
	}
	err = w.store.Store.index.For(id).Read(ctx, func(s *segment.Snapshot) error {
		stored, err := findEven(ctx, s, termOfID(isOriginal, id), id, false)
		if stored != nil {
			key = stored.Key
		}
		return err
	})
	if err != nil || key != 0 {
		return key, err
	}
	if first, found := o.firstEventOf(id); found && first.Position <= o.at {
		key = w.keyIfNew(&first)
	}
	return key, nil
}

func (o *others) firstEventOf(id string) (e eventlog.Event, found bool) {
	if o.originals == nil {
		o.originals = map[string]eventlog.Event{}
		for e := range eventlog.Events(o.frames...) {
			if _, known := o.originals[string(e.ID)]; known || !placesPost(e.Kind) {
				continue
			}
			if of, isStored := placedBy(e); len(of) == 0 && isStored {
				o.originals[string(e.ID)] = eventlog.Event{Kind: e.Kind, Position: e.Position, Key: e.Key}
			}
		}
	}
	e, found = o.originals[id]
	return e, found
}
