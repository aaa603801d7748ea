package reactions

import (
	"context"
	"math"
	"slices"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/graph"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/store/projection"
	"github.com/millrace/millrace/internal/store/segment"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// ownKinds are the kinds of event that always change the index, or may.
var ownKinds = []eventlog.Kind{Reacted, Unreacted, Retracted, Expired}

// noticeKinds are those that bear on the reactions which a post or a user has already.
var noticeKinds = []eventlog.Kind{
	eventlog.PostDeleted, eventlog.UserHidden, eventlog.UserUnhidden, eventlog.UserErased, graph.IdentityChanged,
}

// Apply implements projection.Projection. It follows that of users, whose identities it reads.
func (s *Store) Apply(ctx context.Context, tx sqldb.Tx, frames []*eventlog.Frame) (projection.Invalidations, error) {
	own := s.index.In(tx.Partition())
	wrote := &s.partitions[tx.Partition()].wrote
	// After a commit that was in doubt, no invalidation comes.
	if wrote.Swap(false) {
		own.Invalidate()
	}
	snapshot, err := own.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	if !concernsReactions(tx, snapshot, frames) {
		return nil, nil
	}
	wrote.Store(true)
	index, err := own.Begin(ctx, tx)
	if err != nil {
		return nil, err
	}
	w, err := newWriter(s, index, frames)
	if err != nil {
		return nil, err
	}
	for e := range eventlog.EventsOf(frames, kindsFor(index.Snapshot)...) {
		if err := w.apply(ctx, e); err != nil {
			return nil, err
		}
	}
	if err := w.settle(ctx); err != nil {
		return nil, err
	}
	return w.flush(ctx)
}

// kindsFor returns the kinds of event that may change a snapshot. New posts do only while some reaction is waiting.
func kindsFor(s *segment.Snapshot) []eventlog.Kind {
	kinds := slices.Concat(ownKinds, noticeKinds)
	if s.MayHave(isWaiting.append(nil)) {
		kinds = append(kinds, poststore.ArrivalKinds()...)
	}
	return kinds
}

// concernsReactions reads only memory, so that a transaction which has nothing for the index does not lock it.
func concernsReactions(tx sqldb.Tx, s *segment.Snapshot, frames []*eventlog.Frame) bool {
	for e := range eventlog.EventsOf(frames, kindsFor(s)...) {
		switch {
		case isAboutOnePost(e.Kind) && !tx.OwnsBytes(e.ID):
		case slices.Contains(ownKinds, e.Kind):
			return true
		case e.Kind.IsUserNotice() || e.Kind == graph.IdentityChanged:
			if slices.ContainsFunc(termsNaming(string(e.ID)), s.MayHave) {
				return true
			}
		case mayHavePost(s, e.ID):
			return true
		}
	}
	return false
}

// isAboutOnePost reports the kinds among those of kindsFor whose id is a post's.
func isAboutOnePost(kind eventlog.Kind) bool {
	return kind != Retracted && kind != Expired && kind != graph.IdentityChanged && !kind.IsUserNotice()
}

func mayHavePost(s *segment.Snapshot, id []byte) bool {
	var space [1 + len(digest{})]byte
	return s.MayHave(onPost.append(space[:0], digestOf(id)))
}

func (w *writer) apply(ctx context.Context, e *eventlog.Event) error {
	if isAboutOnePost(e.Kind) && !w.index.Tx().OwnsBytes(e.ID) {
		return nil
	}
	switch e.Kind {
	case Reacted:
		next := &w.incoming[0]
		w.incoming = w.incoming[1:]
		return w.react(ctx, next, e)
	case Unreacted:
		c, err := DecodeChange(e)
		if err != nil {
			return err
		}
		return w.undo(ctx, &c)
	case Retracted:
		return w.retract(ctx, e)
	case Expired:
		return w.expire(ctx, e)
	case eventlog.PostDeleted:
		w.stale.Add(CountsTopic, string(e.ID))
		return w.deleteAll(ctx, onPost.of(string(e.ID)))
	case eventlog.UserErased:
		return w.erase(ctx, string(e.ID))
	case eventlog.UserHidden, eventlog.UserUnhidden:
		return w.touch(ctx, byUser.anyOf(string(e.ID)))
	case graph.IdentityChanged:
		return w.relink(ctx, string(e.ID))
	}
	if !mayHavePost(w.index.Snapshot, e.ID) {
		return nil
	}
	return w.touch(ctx, segment.And(onPost.anyOf(string(e.ID)), isWaiting.query()))
}

func (w *writer) react(ctx context.Context, c *incoming, e *eventlog.Event) error {
	if c.Exclusive && c.Kind != Bookmark {
		if err := w.undoOthers(ctx, &c.Change); err != nil {
			return err
		}
	}
	if c.Record == "" {
		if exists, err := w.has(ctx, c); err != nil || exists {
			return err
		}
	} else {
		earlier, err := w.find(ctx, c.pair, c.Kind)
		if err != nil {
			return err
		}
		if earlier != nil {
			// The network will retract it by its latest record.
			earlier.Record = max(earlier.Record, c.Record)
			w.noteRecord(earlier)
			return nil
		}
	}
	r := record{Reaction: Reaction{Key: c.keyAt(e), Post: c.Post, User: c.User, Kind: c.Kind, Record: c.Record}}
	if c.Patience > 0 {
		r.expiresAt = secondAfter(e.Key.UnixMilli() + c.Patience.Milliseconds())
	}
	w.add(c.pair, &r)
	return nil
}

// secondAfter rounds a Unix millisecond up.
func secondAfter(unixMilli int64) int64 { return (unixMilli + 999) / 1000 }

func (w *writer) undo(ctx context.Context, c *Change) error {
	for _, author := range append(c.Linked, c.User) {
		if err := w.remove(ctx, pairOf(author, c.Post), c.Kind); err != nil {
			return err
		}
	}
	return nil
}

func (w *writer) undoOthers(ctx context.Context, c *Change) error {
	for _, author := range append(c.Linked, c.User) {
		p := pairOf(author, c.Post)
		kinds, err := storedKinds(ctx, w.index.Snapshot, p)
		if err != nil {
			return err
		}
		for t := w.byPair[p]; t != nil; t = t.next {
			kinds = append(kinds, t.Kind)
		}
		for _, kind := range kinds {
			if kind == c.Kind || kind == Bookmark {
				continue
			}
			if err := w.remove(ctx, p, kind); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *writer) retract(ctx context.Context, e *eventlog.Event) error {
	user, record, err := decodeRetraction(e)
	if err != nil {
		return err
	}
	name := recordDigest(user, record)
	if term := withRecord.append(nil, name); w.index.MayHave(term) {
		if err := w.touch(ctx, segment.Term(term)); err != nil {
			return err
		}
	}
	if t := w.byRecord[name]; t != nil && t.Record == record {
		t.removed = true
	}
	return nil
}

// expire leaves the removal to settle, since a post may have been given more time.
func (w *writer) expire(ctx context.Context, e *eventlog.Event) error {
	second, err := decodeExpiry(e)
	if err != nil {
		return err
	}
	w.expiredBy = max(w.expiredBy, second)
	due, err := w.store.partitions[w.index.Tx().Partition()].dueBy(ctx, w.index.Snapshot, second, math.MaxInt)
	if err != nil {
		return err
	}
	for second := range due {
		if err := w.touch(ctx, segment.Term(appendExpiryTerm(nil, second))); err != nil {
			return err
		}
	}
	return nil
}

// erase removes a user's reactions, and those to their posts.
func (w *writer) erase(ctx context.Context, user string) error {
	if err := w.touch(ctx, segment.Or(byUser.anyOf(user), duplicates.anyOf(user))); err != nil {
		return err
	}
	for _, t := range w.touched {
		t.removed = t.removed || t.User == user
	}
	for _, kind := range [...]termKind{notifies, toAuthor} {
		if err := w.deleteAll(ctx, kind.of(user)); err != nil {
			return err
		}
	}
	if !slices.ContainsFunc(termsNaming(user), w.index.MayHave) {
		return nil
	}
	return queueErasure(ctx, w.index.Tx(), user)
}

// relink touches what depends on who owns an author: which reactions are duplicates, and which are to one's own posts.
func (w *writer) relink(ctx context.Context, author string) error {
	linked, err := graph.ReadLinked(ctx, w.index.Tx(), []string{author})
	if err != nil {
		return err
	}
	ownPosts := segment.And(notifies.anyOf(author), byUser.anyOf(linked[author]...))
	return w.touch(ctx, segment.Or(byUser.anyOf(author), duplicates.anyOf(author), ownPosts))
}
