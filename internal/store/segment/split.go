package segment

import (
	"context"
	"fmt"
	"time"

	"github.com/millrace/millrace/internal/store/sqldb"
)

// The commands that move data divide an index among partitions. A segment is split as it would be merged: its documents
// get new numbers, and its postings are copied under those. So nothing is indexed again, and the archive is not read.

// Declaration describes an index to those commands.
type Declaration struct {
	// Name is what it holds, in the plural.
	Name string
	// Prefix is that of its Config.
	Prefix string
	// PlaceOf returns the name that places a document in a partition.
	PlaceOf func(head []byte) (string, error)
}

// Tables returns those that the index is kept in.
func (d Declaration) Tables() []string {
	tables := []string{"segments", "segment_pages", "segment_blocks", "segment_marks", "segment_serial"}
	for i := range tables {
		tables[i] = d.Prefix + tables[i]
	}
	return tables
}

// Open returns the index in a database that no server is using. It can be read and copied, but not added to.
func (d Declaration) Open(db *sqldb.DB) *Index {
	const cacheShare = 8 // it is read once, from end to end
	return newIndex(Config{DB: db, Prefix: d.Prefix}, cacheShare)
}

// Clear empties an index that is in PostgreSQL. Its serial numbers go on, so nothing that is cached can be mistaken.
func (ix *Index) Clear(ctx context.Context) error {
	return ix.Update(ctx, func(w *Writer) error {
		clear(w.listing)
		_, err := w.tx.ExecContext(ctx, ix.sql(`TRUNCATE @segments, @segment_pages, @segment_blocks, @segment_marks`))
		return err
	})
}

// Each passes on every document that is not deleted, without the bodies that are in the archive.
func (ix *Index) Each(ctx context.Context, each func(d *Document, isSuspect bool) error) error {
	s, err := ix.Snapshot(ctx)
	if err != nil {
		return err
	}
	for _, segment := range s.segments {
		err := s.eachIn(ctx, segment, func(hit Hit, d *Document) error {
			return each(d, segment.marks[suspect].has(hit.document))
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// eachIn is Each for one segment, in the order of its numbers.
func (s *Snapshot) eachIn(ctx context.Context, segment *Segment, each func(Hit, *Document) error) error {
	const pagesAtOnce = 8
	var hits []Hit
	for page := 0; page < len(segment.documentPages); page += pagesAtOnce {
		entries, err := s.readEntries(ctx, segment, page, pagesAtOnce)
		if err != nil {
			return err
		}
		hits = hits[:0]
		for i, e := range entries {
			if document := uint32(page*documentsPerPage + i); !segment.marks[deleted].has(document) {
				hits = append(hits, Hit{Key: e.key, segment: segment, document: document, address: e.address})
			}
		}
		documents, err := s.Documents(ctx, hits)
		if err != nil {
			return err
		}
		for i := range documents {
			if err := each(hits[i], &documents[i]); err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}

// Choice picks documents.
type Choice func(*Document) (bool, error)

// CopyFrom adds the chosen documents of another index, with their terms and marks.
func (ix *Index) CopyFrom(ctx context.Context, source *Index, chosen Choice) error {
	from, err := source.Snapshot(ctx)
	if err != nil {
		return err
	}
	for _, segment := range from.segments {
		if err := ix.copySegment(ctx, from, segment, chosen); err != nil {
			return fmt.Errorf("copying segment %d: %w", segment.id, err)
		}
	}
	return nil
}

func (ix *Index) copySegment(ctx context.Context, from *Snapshot, segment *Segment, chosen Choice) error {
	s, err := ix.Snapshot(ctx)
	if err != nil {
		return err
	}
	in := &mergeInput{Segment: segment, unread: segment.termPages}
	m := &merge{
		snapshot:  s,
		inputs:    []*mergeInput{in},
		pages:     &pageBuffer{index: ix, segment: ix.newID()},
		directory: &directory{version: segment.version},
		rested:    time.Now(),
	}
	if err := m.copyDocuments(ctx, from, chosen); err != nil || m.directory.documents == 0 {
		return err
	}
	// The filter is sized for the part's share of the terms, with room for those that several parts have.
	share := *segment.directory
	share.filteredTerms = min(share.filteredTerms, 2*share.filteredTerms*m.directory.documents/segment.documents)
	in.Segment = new(*segment)
	in.directory = &share
	terms, err := m.mergeTerms(ctx)
	if err != nil {
		return err
	}
	var marked markLists
	marked[suspect] = in.numbers.apply(segment.marks.lists()[suspect])
	directoryID := m.pages.finish(m.directory, terms)
	return ix.Update(ctx, func(w *Writer) error { return w.publish(ctx, m.pages, directoryID, m.pages.segment, &marked) })
}

// copyDocuments packs the chosen documents of the merge's one input into new blocks, and numbers them.
func (m *merge) copyDocuments(ctx context.Context, from *Snapshot, chosen Choice) error {
	const blocksAtOnce = 512
	ix := m.snapshot.index
	in := m.inputs[0]
	out := documentWriter{pages: m.pages, directory: m.directory}
	blocks := blockWriter{index: ix}
	flush := func() error { return ix.Update(ctx, func(w *Writer) error { return blocks.flush(ctx, w.tx) }) }
	err := from.eachIn(ctx, in.Segment, func(hit Hit, d *Document) error {
		if isChosen, err := chosen(d); err != nil || !isChosen {
			return err
		}
		in.numbers.dropUpTo(int(hit.document))
		in.numbers.add(uint32(m.directory.documents))
		out.add(entry{d.Key, blocks.add(d)})
		if len(blocks.rows) < blocksAtOnce {
			return nil
		}
		return flush()
	})
	if err != nil || m.directory.documents == 0 {
		return err
	}
	in.numbers.dropUpTo(in.documents)
	out.flush()
	return flush()
}

// DeleteChosen marks documents as deleted, a segment at a time. The next purge takes them off the disk.
func (ix *Index) DeleteChosen(ctx context.Context, chosen Choice) error {
	s, err := ix.Snapshot(ctx)
	if err != nil {
		return err
	}
	for _, segment := range s.segments {
		var documents []uint32
		err := s.eachIn(ctx, segment, func(hit Hit, d *Document) error {
			isChosen, err := chosen(d)
			if isChosen {
				documents = append(documents, hit.document)
			}
			return err
		})
		if err == nil && len(documents) > 0 {
			err = ix.update(ctx, segment.id, func(w *Writer, now *Segment) error {
				w.mark(now, deleted, documents...)
				return nil
			})
		}
		if err != nil {
			return err
		}
	}
	return nil
}
