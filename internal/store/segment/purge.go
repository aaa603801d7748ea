package segment

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/millrace/millrace/internal/base/pack"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// purgeStep blocks or pages are rewritten in one transaction.
const purgeStep = 256

// A purge first marks its documents as doomed, and last as purged. So one that a crash cuts short is finished by the
// next. Purges, archiving and rebuilding are for one goroutine.

// PurgeTerms removes every trace of the deleted documents that have any of the terms from the database. What they
// leave in the archive goes with the next [Index.RewriteFilesOf] their owners.
func (ix *Index) PurgeTerms(ctx context.Context, terms [][]byte) error {
	return ix.purgeAll(ctx, func(s *Snapshot, segment *Segment) (documents []uint32, err error) {
		for _, term := range terms {
			if !segment.filter.mayHave(hashTerm(term)) {
				continue
			}
			found, err := s.postings(ctx, segment, string(term))
			if err != nil {
				return nil, err
			}
			documents = append(documents, found...)
		}
		return slices.DeleteFunc(documents, func(document uint32) bool { return !segment.marks[deleted].has(document) }), nil
	})
}

// PurgeDeleted is PurgeTerms for all deleted documents. Those in the archive cost a whole file each, so they are left
// unless archivedToo is set.
func (ix *Index) PurgeDeleted(ctx context.Context, archivedToo bool) error {
	return ix.purgeAll(ctx, func(s *Snapshot, segment *Segment) ([]uint32, error) {
		documents := segment.unpurged(deleted)
		if archivedToo || len(documents) == 0 {
			return documents, nil
		}
		return s.notArchived(ctx, segment, documents)
	})
}

// PurgeSpent is PurgeDeleted for only the segments that are mostly deleted, as when their documents expire together.
func (ix *Index) PurgeSpent(ctx context.Context) error {
	stillLeft := map[int64]int{}
	defer func() { ix.leftInArchive = stillLeft }()
	return ix.purgeAll(ctx, func(s *Snapshot, segment *Segment) ([]uint32, error) {
		waiting := segment.marks[deleted].count - segment.marks[purged].count
		if segment.marks[deleted].count < segment.documents && (waiting < firstWindow || 2*waiting < segment.documents) {
			return nil, nil
		}
		// What is left of a segment may be in the archive, and is then not worth asking about until twice as much is.
		if left, known := ix.leftInArchive[segment.id]; known && waiting < 2*left {
			stillLeft[segment.id] = left
			return nil, nil
		}
		documents, err := s.notArchived(ctx, segment, segment.unpurged(deleted))
		if err == nil && len(documents) < waiting {
			stillLeft[segment.id] = waiting - len(documents)
		}
		return documents, err
	})
}

// unpurged returns the documents that have a mark, and are not yet purged.
func (s *Segment) unpurged(kind mark) []uint32 {
	if s.marks[kind].count == s.marks[purged].count {
		return nil
	}
	return slices.DeleteFunc(slices.Collect(s.marks[kind].all()), s.marks[purged].has)
}

// purgeAll purges what choose returns of each segment. It covers every document that was stored before the call, also
// those that a merge moves meanwhile. A damaged segment makes it fail, but only once it has purged the others.
func (ix *Index) purgeAll(ctx context.Context, choose func(*Snapshot, *Segment) ([]uint32, error)) error {
	start, err := ix.Snapshot(ctx)
	if err != nil {
		return err
	}
	visited := map[int64]bool{}
	var damage error
	for s, purgedAny := start, false; ; {
		next := slices.IndexFunc(s.segments, func(segment *Segment) bool {
			return segment.born <= start.serial && !visited[segment.id]
		})
		if next < 0 && !purgedAny {
			return damage
		}
		if next < 0 {
			return errors.Join(damage, ix.DeleteRetired(ctx))
		}
		segment := s.segments[next]
		visited[segment.id] = true
		// Asked before the lock too, so that a segment with nothing to purge waits for no merge.
		var documents []uint32
		err := ix.Read(ctx, func(s *Snapshot) (err error) {
			documents = nil
			if now := s.segment(segment.id); now != nil {
				documents, err = choose(s, now)
				documents = append(documents, now.unpurged(doomed)...)
			}
			return err
		})
		if err == nil && len(documents) > 0 {
			purgedAny = true
			err = ix.withSegment(ctx, segment.id, func(_ *Snapshot, segment *Segment) error {
				return ix.purge(ctx, segment.id, documents)
			})
		}
		if errors.Is(err, pack.ErrDamaged) {
			damage = errors.Join(damage, err)
		} else if err != nil {
			return err
		}
		s, err = ix.Snapshot(ctx)
		if err != nil {
			return err
		}
	}
}

// DeleteRetired deletes the pages of retired segments now.
func (ix *Index) DeleteRetired(ctx context.Context) error {
	ids, err := ix.retiredSegments(ctx)
	if err != nil {
		return err
	}
	return ix.deleteSegments(ctx, ids)
}

// slotsOf returns the slots of documents, by block.
func (s *Snapshot) slotsOf(ctx context.Context, segment *Segment, documents []uint32) (map[int64][]Hit, error) {
	slots := map[int64][]Hit{}
	for _, document := range documents {
		hit, err := s.hitAt(ctx, segment, document)
		if err != nil {
			return nil, err
		}
		slots[hit.address.block()] = append(slots[hit.address.block()], hit)
	}
	return slots, nil
}

// slotStep documents are looked up at a time, which bounds the memory of a purge.
const slotStep = 64 << 10

func (s *Snapshot) notArchived(ctx context.Context, segment *Segment, documents []uint32) (kept []uint32, err error) {
	for some := range slices.Chunk(documents, slotStep) {
		slots, err := s.slotsOf(ctx, segment, some)
		if err != nil {
			return nil, err
		}
		err = sqldb.EachIn(ctx, s.index.DB, func(rows *sql.Rows) error {
			var id int64
			err := rows.Scan(&id)
			delete(slots, id)
			return err
		}, s.index.sql(`SELECT id FROM @segment_blocks WHERE file <> '' AND id IN (...)`), slices.Collect(maps.Keys(slots)))
		if err != nil {
			return nil, err
		}
		for _, hits := range slots {
			for _, hit := range hits {
				kept = append(kept, hit.document)
			}
		}
	}
	return kept, nil
}

// purge takes deleted documents out of a segment that the caller has locked.
func (ix *Index) purge(ctx context.Context, id int64, documents []uint32) error {
	err := ix.update(ctx, id, func(w *Writer, segment *Segment) error {
		w.mark(segment, doomed, documents...)
		return nil
	})
	if err != nil {
		return err
	}
	s, err := ix.Snapshot(ctx)
	if err != nil {
		return err
	}
	segment := s.segment(id)
	if segment == nil {
		return errChanged
	}
	waiting := segment.unpurged(doomed)
	for some := range slices.Chunk(waiting, slotStep) {
		if err := s.purgeBlocks(ctx, segment, some); err != nil {
			return err
		}
	}
	if segment.marks[doomed].count == segment.documents {
		return ix.update(ctx, id, func(w *Writer, now *Segment) error { return w.retire(ctx, now) })
	}
	dir, err := s.purgeTermPages(ctx, segment)
	if err != nil {
		return err
	}
	return ix.update(ctx, id, func(w *Writer, now *Segment) error {
		w.mark(now, purged, waiting...)
		return w.replaceDirectory(ctx, segment, dir)
	})
}

func (s *Snapshot) purgeBlocks(ctx context.Context, segment *Segment, documents []uint32) error {
	slots, err := s.slotsOf(ctx, segment, documents)
	if err != nil {
		return err
	}
	for ids := range slices.Chunk(slices.Sorted(maps.Keys(slots)), purgeStep) {
		// Read under the lock, since a rebuild may have left a block to two segments.
		err := s.index.Update(ctx, func(w *Writer) error {
			blocks, err := s.index.readBlocks(ctx, ids, func(int64) int64 { return segment.id })
			if err != nil {
				return err
			}
			return w.emptySlots(ctx, blocks, slots)
		})
		s.index.rewrites.Add(1)
		for _, id := range ids {
			s.index.cache.forgetBlock(id)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *Writer) emptySlots(ctx context.Context, blocks map[int64]*block, slots map[int64][]Hit) error {
	update := w.tx.Each(w.index.sql(`UPDATE @segment_blocks SET data = $1 WHERE id = $2`), 2)
	remove := w.tx.Bulk(w.index.sql(`DELETE FROM @segment_blocks WHERE id IN (...)`), 1)
	files := w.tx.Bulk(`UPDATE archive_files SET dirty = 1 WHERE name IN (...)`, 1)
	owners := w.tx.Bulk(`INSERT INTO archive_authors (author, file) VALUES ... ON CONFLICT DO NOTHING`, 2)
	indexer := w.index.NewIndexer()
	var plain []byte
	for id, b := range blocks {
		var emptied [blockSlots]bool
		for _, hit := range slots[id] {
			emptied[hit.address.slot()] = true
		}
		plain = plain[:0]
		inUse := false
		for i := range b.starts {
			var d Document
			if !emptied[i] {
				d = b.slot(i)
			} else if head := b.slot(i).Head; b.file != "" && len(head) > 0 {
				for _, owner := range indexer.Owners(head) {
					owners.Add(ctx, owner, b.file)
				}
			}
			inUse = inUse || len(d.Head) > 0
			plain = appendSlot(plain, &d)
		}
		if inUse {
			update.Add(ctx, w.index.sealBlock(id, plain), id)
		} else {
			remove.Add(ctx, id)
		}
		if b.file != "" {
			files.Add(ctx, b.file)
		}
	}
	return sqldb.Flush(ctx, update, remove, files, owners)
}

// purgeTermPages reads all of a segment's term pages, rewrites those that have a doomed document, and returns the
// directory for them. That needs no document's text, so it is right whichever indexer built the segment.
func (s *Snapshot) purgeTermPages(ctx context.Context, segment *Segment) (*directory, error) {
	dir := *segment.directory
	dir.termPages = nil
	var changed []pageRow
	flush := func() error {
		err := s.index.Update(ctx, func(w *Writer) error {
			update := w.tx.Each(s.index.sql(`UPDATE @segment_pages SET data = $1 WHERE id = $2`), 2)
			for _, row := range changed {
				update.Add(ctx, row.data, row.id)
			}
			return update.Flush(ctx)
		})
		for _, row := range changed {
			s.index.cache.termPages.Invalidate(row.id)
		}
		changed = changed[:0]
		return err
	}
	var purger pagePurger
	for refs := range slices.Chunk(segment.termPages, readAhead) {
		pages, err := segment.readPages(ctx, idsOf(refs))
		if err != nil {
			return nil, err
		}
		for i, ref := range refs {
			page, firstTerm := purger.purge(pages[i].payload, segment)
			if !bytes.Equal(page, pages[i].payload) {
				changed = append(changed, pageRow{ref.id, s.index.seal(ref.id, s.serial, page)})
			}
			// The directory names a page by a term, which must go with its last document too.
			if string(firstTerm) != ref.term {
				ref = termPageRef{id: ref.id, term: string(firstTerm)}
			}
			if len(page) > 0 {
				dir.termPages = append(dir.termPages, ref)
			}
		}
		if len(changed) >= purgeStep {
			if err := flush(); err != nil {
				return nil, err
			}
		}
	}
	return &dir, flush()
}

// pagePurger is the scratch space for purging term pages.
type pagePurger struct {
	reader                          termReader
	page, first, previous, postings []byte
	documents                       []uint32
}

// purge returns a page without its doomed documents, and the term that it then starts with. Both are valid until the
// next call.
func (p *pagePurger) purge(page []byte, segment *Segment) (_, firstTerm []byte) {
	p.page = p.page[:0]
	p.first = p.first[:0]
	p.previous = p.previous[:0]
	for p.reader.reset(page); p.reader.next(); {
		postings := p.reader.postings
		p.documents = decodePostings(p.documents[:0], postings, segment.documents)
		if kept := slices.DeleteFunc(p.documents, segment.marks[doomed].has); len(kept) < len(p.documents) {
			p.postings, _ = appendPostings(p.postings[:0], kept, len(postings))
			postings = p.postings
		}
		if len(postings) == 0 {
			continue
		}
		if len(p.page) == 0 {
			p.first = append(p.first, p.reader.term...)
		}
		p.page = appendTerm(p.page, p.previous, p.reader.term, postings)
		p.previous = append(p.previous[:0], p.reader.term...)
	}
	return p.page, p.first
}

// replaceDirectory also deletes the old directory, and the term pages that only it names.
func (w *Writer) replaceDirectory(ctx context.Context, segment *Segment, dir *directory) error {
	pages := &pageBuffer{index: w.index, segment: segment.id}
	id := pages.add(dir.encode())
	entry := w.listing[segment.id]
	entry.directoryID = id
	w.listing[segment.id] = entry
	if err := pages.flush(ctx, w.tx); err != nil {
		return err
	}
	if _, err := w.tx.ExecContext(ctx, w.index.sql(`UPDATE @segments SET directory = $1 WHERE id = $2`), id,
		segment.id); err != nil {
		return fmt.Errorf("writing the store's manifest: %w", err)
	}
	remove := w.tx.Bulk(w.index.sql(`DELETE FROM @segment_pages WHERE id IN (...)`), 1)
	remove.Add(ctx, segment.directoryID)
	kept := dir.termPages
	for _, ref := range segment.termPages {
		if len(kept) > 0 && kept[0].id == ref.id {
			kept = kept[1:]
		} else {
			remove.Add(ctx, ref.id)
		}
	}
	return remove.Flush(ctx)
}
