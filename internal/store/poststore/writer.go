package poststore

import (
	"context"
	"math"
	"slices"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/segment"
)

// writer is the store as one transaction sees it: the index, with the transaction's own records laid over it.
type writer struct {
	store   *Partition
	index   *segment.Writer
	changes *Changes

	added []*record
	// These find the added records by a post's id.
	posts            map[string]*record
	shares, attached map[string][]*record
	// imports holds the added posts that have keys in the past, by their millisecond.
	imports map[int64][]*record
	// restricted holds the transaction's own changes to tombstones so far.
	restricted changeSet
	// reserved holds the last key that imports have taken in each millisecond, if the store is divided.
	reserved map[int64]eventlog.SortKey
	others   others
	unseen   unseenPosts
	// deletedForGood are the posts that were stored for good, and that a temporary notice has deleted.
	deletedForGood []string
	// archiveFailed is set once a read of the archive has.
	archiveFailed   bool
	fetchesForStubs int
}

func (s *Partition) newWriter(index *segment.Writer, changes *Changes) *writer {
	return &writer{
		store:      s,
		index:      index,
		changes:    changes,
		posts:      map[string]*record{},
		shares:     map[string][]*record{},
		attached:   map[string][]*record{},
		imports:    map[int64][]*record{},
		restricted: changeSet{},
		reserved:   map[int64]eventlog.SortKey{},
	}
}

// flush writes the added records as a segment.
func (w *writer) flush(ctx context.Context) error {
	for _, key := range w.reserved {
		w.added = append(w.added, newReservation(key))
	}
	return w.index.Add(ctx, documentsOf(w.added))
}

func (w *writer) add(r *record) {
	r.stored = false
	r.removed = false
	w.added = append(w.added, r)
	w.changes.noteAddressees(r, false)
	if r.kind == postRecord {
		w.posts[r.ID] = r
	} else {
		w.attached[r.ID] = append(w.attached[r.ID], r)
	}
	if r.isShare() {
		w.shares[r.standsFor()] = append(w.shares[r.standsFor()], r)
	}
	if r.ownsKey() && r.Key.IsImported() {
		w.imports[r.Key.UnixMilli()] = append(w.imports[r.Key.UnixMilli()], r)
	}
}

// drop removes one record.
func (w *writer) drop(r *record) {
	r.removed = true
	w.changes.noteAddressees(r, true)
	if r.stored {
		w.index.Delete(r.hit)
	} else if r.kind == postRecord {
		delete(w.posts, r.ID)
	}
}

// hits returns the stored documents that have a term, less those that the transaction has removed.
func (w *writer) hits(ctx context.Context, term []byte) ([]segment.Hit, error) {
	if !w.index.MayHave(term) {
		return nil, nil
	}
	hits, err := w.index.Lookup(ctx, slices.Clone(term), math.MaxInt)
	return slices.DeleteFunc(hits, w.index.Deleted), err
}

func (w *writer) storedUnder(ctx context.Context, term idTerm) ([]record, error) {
	if w.unseen.rulesOut(w.others.at, term) {
		return nil, nil
	}
	hits, err := w.hits(ctx, term[:])
	if err != nil {
		return nil, err
	}
	return readRecords(ctx, w.index.Snapshot, hits)
}

// lookup returns the records that have a term and are wanted, among those stored and some that have been added.
func (w *writer) lookup(ctx context.Context, term idTerm, wanted func(*record) bool, added ...*record) ([]*record, error) {
	stored, err := w.storedUnder(ctx, term)
	if err != nil {
		return nil, err
	}
	var found []*record
	for i := range stored {
		if wanted(&stored[i]) {
			found = append(found, &stored[i])
		}
	}
	for _, r := range added {
		if !r.removed {
			found = append(found, r)
		}
	}
	return found, nil
}

// find returns the post with an id, or nil if the partition does not have it.
func (w *writer) find(ctx context.Context, id string) (*record, error) {
	if !w.owns(id) {
		return nil, nil
	}
	if r := w.posts[id]; r != nil {
		return r, nil
	}
	term := termOfID(isOriginal, id)
	r, err := w.findStored(ctx, term, id)
	if r != nil || err != nil {
		return r, err
	}
	return w.findStored(ctx, term.as(isRepost), id)
}

// findRepost is find for only the reposts. It reads nothing for another post.
func (w *writer) findRepost(ctx context.Context, id string) (*record, error) {
	r := w.posts[id]
	if r == nil {
		return w.findStored(ctx, termOfID(isRepost, id), id)
	}
	if r.RepostOf == "" {
		return nil, nil
	}
	return r, nil
}

func (w *writer) findStored(ctx context.Context, term idTerm, id string) (*record, error) {
	found, err := w.lookup(ctx, term, func(r *record) bool { return r.ID == id })
	if len(found) == 0 {
		return nil, err
	}
	return found[0], nil
}

// sharesOf returns the reposts and filings that stand for a post.
func (w *writer) sharesOf(ctx context.Context, id string) ([]*record, error) {
	return w.lookup(ctx, termOfID(sharesPost, id), func(r *record) bool { return r.standsFor() == id }, w.shares[id]...)
}

// attachedTo returns a post's filings and pointers.
func (w *writer) attachedTo(ctx context.Context, id string) ([]*record, error) {
	return w.lookup(ctx, termOfID(attachedTo, id), func(r *record) bool { return r.ID == id }, w.attached[id]...)
}

// put stores the post of an event, or a later version of a stored one.
func (w *writer) put(ctx context.Context, e *eventlog.Event) (err error) {
	r := w.store.records.next()
	r.kind = postRecord
	r.packed = e.Header
	r.ID = string(e.ID)
	r.Key = e.Key
	r.Version = int(e.Version)
	r.Body = e.Body
	r.Header, err = DecodeHeader(e.Header)
	if err != nil {
		return err
	}
	r.upgradeHeader()
	if r.Private {
		if err := w.suspectCarriers(ctx, r.ID); err != nil {
			return err
		}
	}
	if r.Unstored && r.Version == 1 {
		return nil
	}
	isDeleted, err := w.isDeleted(ctx, r)
	if err != nil || isDeleted {
		return err
	}
	old, err := w.findToReplace(ctx, r)
	switch {
	case err != nil:
		return err
	case old != nil:
		if e.Kind == eventlog.PostImported && r.ExpiresAt == 0 && !r.Unstored {
			old = w.keep(old, r)
		}
		return w.edit(ctx, old, r)
	case r.Unstored:
		return nil
	}
	if e.Kind == eventlog.PostImported {
		if err := w.placeImport(ctx, r); err != nil {
			return err
		}
	}
	return w.insert(ctx, r)
}

// isDeleted reports whether a post or its author had a tombstone at this place in the log. What is known of later
// events must not count, or the result would depend on how far the store is behind.
func (w *writer) isDeleted(ctx context.Context, r *record) (bool, error) {
	ofPost, ofAuthor := w.store.Suspects(w.store.Probe(r.ID, r.Author))
	var ids []string
	if ofPost&Deleted != 0 {
		ids = append(ids, r.ID)
	}
	if ofAuthor&Deleted != 0 {
		ids = append(ids, userPrefix+r.Author)
	}
	for _, id := range ids {
		if restriction, err := w.restrictionOf(ctx, id); err != nil || restriction&Deleted != 0 {
			return err == nil, err
		}
	}
	return false, nil
}

// restrictionOf returns a restriction as of the event that is being applied.
func (w *writer) restrictionOf(ctx context.Context, id string) (Restriction, error) {
	stored, err := restrictionIn(ctx, w.store.db, id)
	c := w.restricted[id]
	return stored&^c.clear | c.set, err
}

// insert stores a post whose id is new.
func (w *writer) insert(ctx context.Context, r *record) error {
	if r.RepostOf != "" {
		// A repost of a repost stands for the post behind that.
		behind, err := w.postBehind(ctx, r.RepostOf)
		if err != nil {
			return err
		}
		if behind != "" {
			r.redirect(behind)
		}
	}
	r.placedLast = true
	w.add(r)
	w.announce(r)
	w.recountTargets(r)
	if r.RepostOf != "" && r.Key.IsImported() {
		// The repost may be older than its post.
		if err := w.pointAt(ctx, r.RepostOf, []*record{r}); err != nil {
			return err
		}
	}
	return w.adoptEarlyShares(ctx, r.ID, r.RepostOf)
}

// announce tells the fan-out and the caches of a record's places.
func (w *writer) announce(r *record) {
	w.changes.scratch = r.appendFeeds(w.changes.scratch[:0])
	for _, feed := range w.changes.scratch {
		w.changes.Entries = append(w.changes.Entries, Entry{feed, r.Key})
	}
	if r.isShare() {
		w.changes.Posts = append(w.changes.Posts, r.standsFor())
	}
}

// keep ends the expiry of a post that has been imported for good, and returns its record.
func (w *writer) keep(old, imported *record) *record {
	if old.ExpiresAt == 0 || old.Author != imported.Author {
		return old
	}
	kept := *old
	kept.ExpiresAt = 0
	kept.packed = kept.Append(nil)
	kept.placedLast = false
	w.drop(old)
	w.add(&kept)
	w.changes.Posts = append(w.changes.Posts, kept.ID)
	return &kept
}

// edit replaces a post by a later version, which keeps its key and its time in the store.
func (w *writer) edit(ctx context.Context, old, r *record) error {
	if old.Version >= r.Version || old.Author != r.Author || !old.SameAudience(&r.Header) {
		return nil
	}
	r.Key = old.Key
	r.ExpiresAt = old.ExpiresAt
	r.ImportedAt = old.ImportedAt
	r.Unstored = false
	if r.RepostOf != old.RepostOf {
		r.redirect(old.RepostOf)
	}
	r.Targets[Repost] = old.Targets[Repost]
	r.packed = r.Append(nil)
	w.drop(old)
	w.add(r)
	if r.Targets != old.Targets || old.lacksTargets {
		w.recountTargets(old)
		w.recountTargets(r)
	}
	w.changes.Posts = append(w.changes.Posts, r.ID)
	if slices.Equal(r.packed, old.packed) {
		return nil
	}
	w.announce(r)
	if r.RepostOf == "" {
		return nil
	}
	return w.pointAt(ctx, r.RepostOf, []*record{r})
}

// file puts a stored post in a feed that it has not been filed under before.
func (w *writer) file(ctx context.Context, id string, entry Entry) error {
	filed, err := w.find(ctx, id)
	if err != nil || filed == nil {
		return err
	}
	earlier, err := w.attachedTo(ctx, id)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(earlier, func(r *record) bool { return r.kind == filingRecord && r.feeds[0] == entry.Feed }) {
		return nil
	}
	r := newFiling(filed, entry)
	w.add(r)
	w.announce(r)
	return nil
}

func newFiling(filed *record, entry Entry) *record {
	return &record{
		kind:   filingRecord,
		Stored: Stored{ID: filed.ID, Key: entry.Key, Header: filed.Header},
		packed: filed.packed,
		feeds:  []Feed{entry.Feed},
	}
}

// remove deletes a post, with its filings and pointers. Reposts of it stay, and show nothing.
func (w *writer) remove(ctx context.Context, e *eventlog.Event) error {
	r, err := w.find(ctx, string(e.ID))
	if err != nil || r == nil {
		return err
	}
	if r.ExpiresAt == 0 && isTemporary(e) {
		w.deletedForGood = append(w.deletedForGood, r.ID)
	}
	if err := w.removeRecord(ctx, r); err != nil {
		return err
	}
	w.leaveStub(ctx, r)
	return nil
}

func (w *writer) removeRecord(ctx context.Context, r *record) error {
	attached, err := w.attachedTo(ctx, r.ID)
	if err != nil {
		return err
	}
	for _, other := range attached {
		w.drop(other)
	}
	w.drop(r)
	w.recountTargets(r)
	w.changes.Posts = append(w.changes.Posts, r.ID)
	if r.RepostOf != "" {
		w.changes.Posts = append(w.changes.Posts, r.RepostOf)
	}
	return nil
}
