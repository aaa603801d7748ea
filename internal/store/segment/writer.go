package segment

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/internal/store/sqldb"
)

// A segment's rows of marks are replaced by one when there are more than maxMarkRows, and one more for every
// marksPerRow marks. That keeps the cost of replacing them in proportion.
const (
	maxMarkRows = 32
	marksPerRow = 512
)

// Writer changes the index within one transaction.
type Writer struct {
	// Snapshot is the index as it was when the transaction took its lock. Nothing else can change it meanwhile.
	*Snapshot
	tx    sqldb.Tx
	marks map[*Segment]*[markKinds]map[uint32]struct{}
	// listing is that of the index as the transaction will leave it.
	listing listing
}

// Begin takes the index's lock until the transaction ends. It must be followed by Finish, and after the commit by
// [Index.Invalidate].
func (ix *Index) Begin(ctx context.Context, tx sqldb.Tx) (*Writer, error) {
	var serial int64
	err := tx.QueryRowContext(ctx, ix.sql(`UPDATE @segment_serial SET serial = serial RETURNING serial`)).Scan(&serial)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, ix.damage(0, "the listing", errLost)
	}
	if err != nil {
		return nil, fmt.Errorf("locking the store: %w", err)
	}
	if ix.current.Load().serial != serial {
		ix.invalidations.Add(1)
	}
	snapshot, err := ix.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	return &Writer{
		Snapshot: snapshot,
		tx:       tx,
		marks:    map[*Segment]*[markKinds]map[uint32]struct{}{},
		listing:  snapshot.listing(),
	}, nil
}

// Update runs work in a transaction of its own. If that adds documents, call [Index.Invalidate] for [Index.Filters].
func (ix *Index) Update(ctx context.Context, work func(*Writer) error) error {
	// Even a commit that fails may have happened.
	defer ix.invalidated.Notify()
	defer ix.invalidations.Add(1)
	return ix.DB.Transact(ctx, func(tx sqldb.Tx) error {
		w, err := ix.Begin(ctx, tx)
		if err != nil {
			return err
		}
		if err := work(w); err != nil {
			return err
		}
		return w.Finish(ctx)
	})
}

// Tx returns the writer's transaction.
func (w *Writer) Tx() sqldb.Tx { return w.tx }

// Delete deletes a document of the writer's snapshot.
func (w *Writer) Delete(hit Hit) { w.mark(hit.segment, deleted, hit.document) }

// Deleted reports whether the writer has deleted a document.
func (w *Writer) Deleted(hit Hit) bool {
	added := w.marks[hit.segment]
	if added == nil {
		return false
	}
	_, found := added[deleted][hit.document]
	return found
}

// Suspect marks the documents that have a term as suspect, for good.
func (w *Writer) Suspect(ctx context.Context, term []byte) error {
	hash := hashTerm(term)
	for _, segment := range w.segments {
		if !segment.filter.mayHave(hash) {
			continue
		}
		documents, err := w.postings(ctx, segment, string(term))
		if err != nil {
			return err
		}
		w.mark(segment, suspect, documents...)
	}
	return nil
}

func (w *Writer) mark(segment *Segment, kind mark, documents ...uint32) {
	for _, document := range documents {
		if segment.marks[kind].has(document) {
			continue
		}
		added := w.marks[segment]
		if added == nil {
			added = new([markKinds]map[uint32]struct{})
			w.marks[segment] = added
		}
		if added[kind] == nil {
			added[kind] = map[uint32]struct{}{}
		}
		added[kind][document] = struct{}{}
	}
}

// Add stores documents as a new segment. It puts them in the order of their keys.
func (w *Writer) Add(ctx context.Context, documents []Document) error {
	if len(documents) == 0 {
		return nil
	}
	w.index.noteAdded(len(documents))
	byKey := func(a, b Document) int { return cmp.Compare(a.Key, b.Key) }
	if !slices.IsSortedFunc(documents, byKey) {
		slices.SortStableFunc(documents, byKey)
	}
	version := w.index.Version
	if slices.ContainsFunc(documents, func(d Document) bool { return d.Archived.File != "" }) {
		version = 0
	}
	// The blocks are compressed and written while the terms are found, which needs no transaction.
	addresses := make([]address, len(documents))
	var writing errgroup.Group
	writing.Go(func() error {
		blocks := blockWriter{index: w.index}
		for i := range documents {
			addresses[i] = blocks.add(&documents[i])
		}
		return blocks.flush(ctx, w.tx)
	})
	// A store that keeps up has small transactions, and leaves the other core to the requests and the matcher.
	if len(documents) < documentsPerBuilder {
		if err := writing.Wait(); err != nil {
			return err
		}
	}
	built, err := w.index.invert(ctx, documents, version)
	if err := errors.Join(err, writing.Wait()); err != nil {
		return err
	}
	return w.addSegment(ctx, built, documents, addresses)
}

// addSegment writes a segment of documents whose content is stored at the addresses.
func (w *Writer) addSegment(ctx context.Context, s *newSegment, documents []Document, addresses []address) error {
	entries := documentWriter{pages: s.pages, directory: s.directory}
	for i := range documents {
		entries.add(entry{documents[i].Key, addresses[i]})
	}
	entries.flush()
	return w.publish(ctx, s.pages, s.pages.finish(s.directory, s.filter), s.pages.segment, &s.marked)
}

// publish writes the last of a segment's pages, and makes it live.
func (w *Writer) publish(ctx context.Context, pages *pageBuffer, directoryID, born int64, marked *markLists) error {
	if err := pages.flush(ctx, w.tx); err != nil {
		return err
	}
	w.listing[pages.segment] = listed{born: born, directoryID: directoryID}
	_, err := w.tx.ExecContext(ctx, w.index.sql(`INSERT INTO @segments (id, state, born, directory) VALUES ($1, $2, $3, $4)
		ON CONFLICT (id) DO UPDATE SET state = excluded.state, born = excluded.born, directory = excluded.directory`),
		pages.segment, live, born, directoryID)
	if err != nil || marked.isEmpty() {
		return err
	}
	insert := w.insertMarks()
	w.addMarksRow(ctx, insert, pages.segment, marked, true)
	return insert.Flush(ctx)
}

// errChanged is the refusal of maintenance whose segment or blocks have been changed under it. It can be tried again.
var errChanged = errors.New("the store changed meanwhile")

// update is Update for maintenance on one segment, which it passes on as the transaction has it.
func (ix *Index) update(ctx context.Context, id int64, work func(*Writer, *Segment) error) error {
	return ix.Update(ctx, func(w *Writer) error {
		segment := w.segment(id)
		if segment == nil {
			return errChanged
		}
		return work(w, segment)
	})
}

// retire takes a segment out of the manifest. Its pages stay for a moment, for the readers who are still using them.
func (w *Writer) retire(ctx context.Context, segment *Segment) error {
	delete(w.marks, segment)
	delete(w.listing, segment.id)
	if _, err := w.tx.ExecContext(ctx, w.index.sql(`UPDATE @segments SET state = $1 WHERE id = $2`), retired,
		segment.id); err != nil {
		return err
	}
	_, err := w.tx.ExecContext(ctx, w.index.sql(`DELETE FROM @segment_marks WHERE segment = $1`), segment.id)
	return err
}

// Finish writes the marks and the listing, and records the serial numbers that have been used.
func (w *Writer) Finish(ctx context.Context) error {
	insert := w.insertMarks()
	for segment, added := range w.marks {
		var lists markLists
		for kind := range lists {
			lists[kind] = slices.Sorted(maps.Keys(added[kind]))
		}
		whole := segment.markRows > maxMarkRows+(segment.marks[deleted].count+segment.marks[suspect].count)/marksPerRow
		if whole {
			var all marks
			for kind := range all {
				all[kind] = segment.marks[kind].with(lists[kind])
			}
			lists = all.lists()
			if _, err := w.tx.ExecContext(ctx, w.index.sql(`DELETE FROM @segment_marks WHERE segment = $1`),
				segment.id); err != nil {
				return err
			}
		}
		w.addMarksRow(ctx, insert, segment.id, &lists, whole)
	}
	if err := insert.Flush(ctx); err != nil {
		return err
	}
	// A fresh number, so that every transaction changes the serial.
	serial := w.index.newID()
	_, err := w.tx.ExecContext(ctx, w.index.sql(`UPDATE @segment_serial SET serial = $1, listing = $2`),
		serial, w.index.seal(serial, 0, w.listing.encode()))
	return err
}

func (w *Writer) insertMarks() *sqldb.Bulk {
	return w.tx.Bulk(w.index.sql(`INSERT INTO @segment_marks (id, segment, whole, data) VALUES ...`), 4)
}

// addMarksRow numbers the row under the lock, so that rows are committed in the order of their ids.
func (w *Writer) addMarksRow(ctx context.Context, insert *sqldb.Bulk, segment int64, lists *markLists, whole bool) {
	id := w.index.newID()
	insert.Add(ctx, id, segment, sqldb.Bit(whole), w.index.seal(id, 0, lists.encode()))
	entry, isLive := w.listing[segment]
	if !isLive {
		return
	}
	if whole {
		entry.markSum = 0
	}
	entry.markSum += id
	w.listing[segment] = entry
}
