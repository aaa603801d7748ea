package poststore

import (
	"cmp"
	"context"
	"database/sql"
	"maps"
	"slices"

	"github.com/millrace/millrace/internal/eventlog"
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
}

// Changes returns those of the latest Apply. It is for the stage's goroutine.
func (s *Store) Changes() *Changes { return &s.changes }

// row is a post on its way into the tables, or as they have it but for its body.
type row struct {
	id      string
	key     eventlog.SortKey
	version uint32
	Header
	packed, body []byte
	imported     bool
}

// work is the events of one transaction, by what they do.
type work struct {
	firsts  []*row
	edits   map[string]*row
	filings []filing
	deleted []string
	erased  []string
	expired []int64
	marks   []byte
}

// Apply implements sqldb.Projection. Versions only rise and deletes are for
// good, so the kinds of change can be written in bulk, one after another.
func (s *Store) Apply(ctx context.Context, tx sqldb.Tx, frames []*eventlog.Frame) error {
	for _, f := range frames {
		s.Observe(f) // already done, unless these frames are from before a restart
	}
	todo, err := s.sortEvents(ctx, frames)
	if err != nil {
		return err
	}
	s.changes = Changes{Entries: s.changes.Entries[:0]}
	w := &writer{tx: tx, changes: &s.changes}
	for _, step := range []func() error{
		func() error { return w.insert(ctx, todo.firsts) },
		func() error { return w.edit(ctx, todo.edits) },
		func() error { return w.file(ctx, todo.filings) },
		func() error { return w.remove(ctx, todo.deleted) },
		func() error { return w.expire(ctx, todo.expired) },
		func() error { return queueErasures(ctx, tx, todo.erased) },
		func() error { return saveRestrictions(ctx, tx, frames) },
		func() error { return saveMarks(ctx, tx, todo.marks) },
	} {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) sortEvents(ctx context.Context, frames []*eventlog.Frame) (*work, error) {
	todo := &work{edits: map[string]*row{}}
	for e := range eventlog.Events(frames...) {
		switch {
		case e.Kind == eventlog.PostDeleted:
			todo.deleted = append(todo.deleted, string(e.ID))
		case e.Kind == eventlog.UserErased:
			todo.erased = append(todo.erased, string(e.ID))
		case e.Kind == eventlog.PostsExpired:
			until, err := decodeExpiry(e)
			if err != nil {
				return nil, err
			}
			todo.expired = append(todo.expired, until)
		case e.Kind == eventlog.PostFiled:
			todo.filings = append(todo.filings, filing{string(e.ID), Entry{NamedFeed(string(e.Body)), e.Key}})
		case e.Kind.HasPost():
			mark := eventlog.FingerprintOf(e)
			todo.marks = append(todo.marks, mark[:]...)
			if restriction, err := s.ofEvent(ctx, e); err != nil {
				return nil, err
			} else if restriction&Deleted != 0 {
				continue
			}
			header, err := decodeHeader(e.Header)
			if err != nil {
				return nil, err
			}
			r := &row{id: string(e.ID), key: e.Key, version: e.Version, Header: header, packed: e.Header, body: e.Body, imported: e.Kind == eventlog.PostImported}
			if e.Version == 1 {
				todo.firsts = append(todo.firsts, r)
			} else if earlier := todo.edits[r.id]; earlier == nil {
				todo.edits[r.id] = r
			} else if r.version > earlier.version {
				// Should the post be new to the store, it belongs where it first came.
				r.key, r.imported, r.ImportedAt = earlier.key, earlier.imported, earlier.ImportedAt
				todo.edits[r.id] = r
			}
		}
	}
	return todo, nil
}

// writer changes the tables within one transaction.
type writer struct {
	tx      sqldb.Tx
	changes *Changes
}

// find returns the stored rows with these ids.
func (w *writer) find(ctx context.Context, ids []string) (map[string]*row, error) {
	found := map[string]*row{}
	return found, sqldb.EachByShard(ctx, w.tx, func(rows *sql.Rows) (err error) {
		r := new(row)
		if err := rows.Scan(&r.id, (*int64)(&r.key), &r.version, &r.packed); err != nil {
			return err
		}
		found[r.id] = r
		r.Header, err = decodeHeader(r.packed)
		return err
	}, `SELECT id, post_key, version, header FROM posts WHERE id IN (...)`, ids)
}

func idsOf(rows []*row) []string {
	ids := make([]string, len(rows))
	for i, r := range rows {
		ids[i] = r.id
	}
	return ids
}

// insert stores the posts whose ids are new, but for those that only go to streams.
func (w *writer) insert(ctx context.Context, rows []*row) error {
	if len(rows) == 0 {
		return nil
	}
	rows = slices.DeleteFunc(rows, func(r *row) bool { return r.Unstored })
	if err := w.placeImports(ctx, rows); err != nil {
		return err
	}
	if err := w.findOriginals(ctx, rows); err != nil {
		return err
	}
	posts := w.tx.Bulk(`INSERT INTO posts (post_key, id, shard, version, header) VALUES ... ON CONFLICT (id) DO NOTHING`, 5)
	for _, r := range rows {
		posts.AddTo(ctx, w.tx.DatabaseOf(r.id), int64(r.key), r.id, int64(sqldb.ShardOf(r.id)), int64(r.version), r.packed)
	}
	if err := posts.Flush(ctx); err != nil {
		return err
	}
	if posts.Changed() < int64(len(rows)) {
		// Some came before, longer ago than the sequencer remembers.
		stored, err := w.find(ctx, idsOf(rows))
		if err != nil {
			return err
		}
		rows = slices.DeleteFunc(rows, func(r *row) bool { return stored[r.id].key != r.key })
	}
	bodies := w.tx.Bulk(`INSERT INTO bodies (post_key, body) VALUES ...`, 2)
	expiries := w.tx.Bulk(`INSERT INTO expiries (post_key, expires_ms) VALUES ...`, 2)
	var places placings
	for _, r := range rows {
		bodies.AddTo(ctx, w.tx.DatabaseOf(r.id), int64(r.key), r.body)
		if places.addOwn(r); r.ExpiresAt != 0 {
			expiries.AddTo(ctx, w.tx.DatabaseOf(r.id), int64(r.key), r.ExpiresAt)
		}
	}
	if err := sqldb.Flush(ctx, bodies, expiries); err != nil {
		return err
	}
	if err := w.place(ctx, &places); err != nil {
		return err
	}
	return w.mendEarlyShares(ctx, rows)
}

// findOriginals makes each repost of a repost stand for the post behind that.
func (w *writer) findOriginals(ctx context.Context, rows []*row) error {
	var targets []string
	for _, r := range rows {
		if r.RepostOf != "" {
			targets = append(targets, r.RepostOf)
		}
	}
	known, err := w.find(ctx, distinct(targets))
	if err != nil {
		return err
	}
	for _, r := range rows {
		if r.RepostOf == "" {
			continue
		}
		if target := known[r.RepostOf]; target != nil && target.RepostOf != "" {
			r.RepostOf, r.CopyBy = target.RepostOf, ""
			r.packed = r.Append(nil)
		}
		if known[r.id] == nil {
			known[r.id] = r
		}
	}
	return nil
}

// edit stores later versions. A post keeps its key and its time in the store, and moves only between feeds.
func (w *writer) edit(ctx context.Context, edits map[string]*row) error {
	stored, err := w.find(ctx, slices.Collect(maps.Keys(edits)))
	if err != nil {
		return err
	}
	posts := w.tx.Bulk(`INSERT INTO posts (post_key, id, shard, version, header) VALUES ...
		ON CONFLICT (id) DO UPDATE SET version = excluded.version, header = excluded.header, block = NULL`, 5)
	bodies := w.tx.Bulk(`INSERT INTO bodies (post_key, body) VALUES ... ON CONFLICT (post_key) DO UPDATE SET body = excluded.body`, 2)
	var unknown []*row
	var moved []string
	var before, after placings
	for id, r := range edits {
		old := stored[id]
		if old == nil {
			unknown = append(unknown, r)
		}
		if old == nil || old.version >= r.version || old.Author != r.Author || !old.SameAudience(&r.Header) {
			continue
		}
		r.ExpiresAt, r.Unstored = old.ExpiresAt, false
		if r.key, r.ImportedAt = old.key, old.ImportedAt; r.RepostOf != old.RepostOf {
			r.RepostOf, r.CopyBy = old.RepostOf, ""
		}
		if r.packed = r.Append(nil); !slices.Equal(r.packed, old.packed) {
			before.addOwn(old)
			after.addOwn(r)
			moved = append(moved, id)
		}
		posts.AddTo(ctx, w.tx.DatabaseOf(id), int64(r.key), id, int64(0), int64(r.version), r.packed)
		bodies.AddTo(ctx, w.tx.DatabaseOf(r.id), int64(r.key), r.body)
		w.changes.Posts = append(w.changes.Posts, id)
	}
	if err := sqldb.Flush(ctx, posts, bodies); err != nil {
		return err
	}
	if err := w.unplace(ctx, &before); err != nil {
		return err
	}
	if err := w.place(ctx, &after); err != nil {
		return err
	}
	if err := w.pointAtOriginals(ctx, moved); err != nil {
		return err
	}
	slices.SortFunc(unknown, func(a, b *row) int { return cmp.Compare(a.key, b.key) })
	return w.insert(ctx, unknown)
}

// remove deletes posts, with their entries and filings. Reposts of them stay, and show nothing.
func (w *writer) remove(ctx context.Context, ids []string) error {
	stored, err := w.find(ctx, ids)
	if err != nil {
		return err
	}
	filed, err := w.filingsOf(ctx, slices.Collect(maps.Keys(stored)))
	if err != nil {
		return err
	}
	posts, bodies := w.tx.Bulk(`DELETE FROM posts WHERE post_key IN (...)`, 1), w.tx.Bulk(`DELETE FROM bodies WHERE post_key IN (...)`, 1)
	filings := w.tx.Bulk(`DELETE FROM filings WHERE filing_key IN (...)`, 1)
	expiries := w.tx.Bulk(`DELETE FROM expiries WHERE post_key IN (...)`, 1)
	var places placings
	for id, r := range stored {
		posts.AddTo(ctx, w.tx.DatabaseOf(id), int64(r.key))
		bodies.AddTo(ctx, w.tx.DatabaseOf(id), int64(r.key))
		if r.ExpiresAt != 0 {
			expiries.AddTo(ctx, w.tx.DatabaseOf(id), int64(r.key))
		}
		places.addOwn(r)
		w.changes.Posts = append(w.changes.Posts, id)
	}
	for _, f := range filed {
		filings.AddTo(ctx, w.tx.DatabaseOf(f.id), int64(f.Key))
		places.addFiled(stored[f.id], f.Entry)
	}
	if err := sqldb.Flush(ctx, posts, bodies, filings, expiries); err != nil {
		return err
	}
	return w.unplace(ctx, &places)
}
