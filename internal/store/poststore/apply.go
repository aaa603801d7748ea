package poststore

import (
	"context"
	"slices"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/projection"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// Changes is what one transaction did, for those who keep copies.
type Changes struct {
	// Entries are the new ones. Those of imports and edits may have old keys.
	Entries []Entry
	// Posts were edited or deleted, or gained or lost a share.
	Posts []string
	// Keys may have stood for another post before: an import can take that of a deleted one, and a repost can be passed on.
	Keys []eventlog.SortKey
	// Targets gained or lost an act. Recount is set if any post may have.
	Targets []string
	Recount bool
	// addressees is the one name of AddresseesTopic.
	addressees []byte
	scratch    []Feed
}

// Changes returns those of the latest Apply. It is for the goroutine of the partition's runner.
func (s *Partition) Changes() *Changes { return &s.changes }

// Apply implements projection.Projection. Events take effect one after another, so the result does not depend on how
// the log is cut into transactions.
func (s *Store) Apply(ctx context.Context, tx sqldb.Tx, frames []*eventlog.Frame) (projection.Invalidations, error) {
	return s.In(tx.Partition()).apply(ctx, tx, frames)
}

func (s *Partition) apply(ctx context.Context, tx sqldb.Tx, frames []*eventlog.Frame) (projection.Invalidations, error) {
	for _, f := range frames {
		s.Observe(f) // already done, unless these frames are from before a restart
	}
	s.changes = Changes{Entries: s.changes.Entries[:0]}
	if !slices.ContainsFunc(frames, concernsPosts) {
		return nil, nil
	}
	index, err := s.index.Begin(ctx, tx)
	if err != nil {
		return nil, err
	}
	w := s.newWriter(index, &s.changes)
	defer s.records.release()
	w.others.frames = frames
	newPosts := w.findUnseen(frames)
	w.posts = make(map[string]*record, newPosts)
	w.added = make([]*record, 0, newPosts)
	fingerprints := fingerprintRow{withGaps: s.isDivided(), packed: make([]byte, 0, newPosts*fingerprintBytes)}
	var erased []string
	for e := range eventlog.Events(frames...) {
		isOwn := tx.OwnsBytes(e.ID)
		if e.Kind.HasPost() {
			fingerprints.add(e, isOwn)
		}
		if e.Kind == eventlog.UserErased {
			erased = append(erased, string(e.ID))
		}
		if err := w.apply(ctx, e, isOwn); err != nil {
			return nil, err
		}
	}
	if err := w.flush(ctx); err != nil {
		return nil, err
	}
	if err := index.Finish(ctx); err != nil {
		return nil, err
	}
	if err := queueErasures(ctx, tx, erased); err != nil {
		return nil, err
	}
	if err := saveRestrictions(ctx, tx, w.restricted); err != nil {
		return nil, err
	}
	if err := saveAnnotations(ctx, tx, frames); err != nil {
		return nil, err
	}
	if err := keepTombstones(ctx, tx, w.deletedForGood); err != nil {
		return nil, err
	}
	stale := s.changes.Invalidations()
	stale.Add(indexTopic, s.index.Name())
	return stale, fingerprints.save(ctx, tx)
}

func concernsPosts(f *eventlog.Frame) bool {
	for p := f.First(); p <= f.End(); p++ {
		kind := f.Kind(p)
		isFiling := kind == PostFiled || kind == PostFiledInPast || kind == FeedStubKept
		if kind.HasPost() || kind.IsNotice() || isFiling || kind == PostsExpired || kind == Annotated {
			return true
		}
	}
	return false
}

// apply takes the next event. isOwn says whether the partition has the post with its id, if it is about one.
func (w *writer) apply(ctx context.Context, e *eventlog.Event, isOwn bool) error {
	w.others.at = e.Position
	w.restricted.add(e)
	if e.Kind == eventlog.PostImported && w.store.isDivided() {
		if err := w.reserveKey(ctx, e); err != nil {
			return err
		}
	}
	if !isOwn && placesPost(e.Kind) {
		return w.noteOther(ctx, e)
	}
	switch e.Kind {
	case eventlog.PostCreated, eventlog.PostEdited, eventlog.PostImported:
		return w.put(ctx, e)
	case PostFiled:
		return w.file(ctx, string(e.ID), Entry{NamedFeed(string(e.Body)), e.Key})
	case FeedStubKept:
		return w.putFeedStub(ctx, e)
	case PostFiledInPast:
		return w.fileInPast(ctx, e)
	case eventlog.PostDeleted:
		if err := w.remove(ctx, e); err != nil {
			return err
		}
		return w.suspectCarriers(ctx, string(e.ID))
	case eventlog.PostHidden:
		if err := w.recountTargetsOf(ctx, string(e.ID)); err != nil {
			return err
		}
		return w.suspectPost(ctx, string(e.ID))
	case eventlog.PostUnhidden:
		return w.recountTargetsOf(ctx, string(e.ID))
	case eventlog.UserUnhidden:
		w.recountUser(string(e.ID))
		return nil
	case eventlog.UserUnprotected:
		w.recountUser(string(e.ID))
		return w.disclose(ctx, string(e.ID))
	case eventlog.UserHidden, eventlog.UserErased, eventlog.UserProtected:
		w.recountUser(string(e.ID))
		return w.suspectUser(ctx, string(e.ID))
	case PostsExpired:
		return w.expire(ctx, e)
	case Annotated:
		return w.suspectAnnotated(ctx, e)
	default:
		return nil
	}
}
