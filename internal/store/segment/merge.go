package segment

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"math"
	"slices"
	"time"

	"github.com/millrace/millrace/internal/base/retry"
)

const (
	// readAhead pages of an input are read in one query.
	readAhead = 24
	// mergeStepBytes of output are written in one transaction. At full load a merge gets one turn for each new segment,
	// so with less than several of those it would fall behind.
	mergeStepBytes = 8 << 20
	// A merge of more than pacedDocuments rests for pacedRest times as long as it works. It is never urgent, and must
	// not take a core from the posts that are coming in.
	pacedDocuments = 4 << 20
	pacedRest      = 3
	// dropped stands for a document that the output does not have.
	dropped = math.MaxUint32

	stretchDocuments = 128
	// uneven stands for the offset of a stretch that has lost a document, or has another input's among its own.
	uneven = math.MaxUint32
)

// merge is the making of one segment from several. It streams their pages, and keeps four bytes for each document.
type merge struct {
	snapshot  *Snapshot
	inputs    []*mergeInput
	documents int
	pages     *pageBuffer
	directory *directory
	regroup   regroup
	// begun is set once the output has a row in the manifest.
	begun bool
	// rested is when a large merge last did.
	rested time.Time
}

type mergeInput struct {
	*Segment
	// numbers gives each document its number in the output.
	numbers []uint32
	// offsets has, for each stretchDocuments, what to add to their numbers, or uneven. It mostly spares a look at numbers,
	// which is too large for the processor's cache.
	offsets []uint32
	// entries are those that have been read and not yet taken.
	entries []entry

	termReader
	// ahead are the term pages that have been read and not yet begun, and unread those after them.
	ahead  []page
	unread []termPageRef
	// atTerm is false after the last term.
	atTerm bool
	// head is the term's first eight bytes, which nearly always decide its order.
	head uint64
}

// merge replaces segments, which the caller has locked, by one.
func (ix *Index) merge(ctx context.Context, ids []int64) error {
	s, err := ix.Snapshot(ctx)
	if err != nil {
		return err
	}
	m, err := s.newMerge(ids)
	if err != nil {
		return err
	}
	err = m.run(ctx)
	// The inputs stay locked until the output has been given up, or an erasure could finish with words left in it.
	for unfinished := err != nil && m.begun; unfinished; {
		giveUp := ix.sql(`UPDATE @segments SET state = $1 WHERE id = $2 AND state = $3`)
		unfinished = ix.DB.Exec(ctx, giveUp, retired, m.pages.segment, building) != nil && retry.Pause(ctx, time.Second) == nil
	}
	return err
}

func (s *Snapshot) newMerge(ids []int64) (*merge, error) {
	m := &merge{snapshot: s, pages: &pageBuffer{index: s.index, segment: s.index.newID()}, rested: time.Now()}
	for _, id := range ids {
		segment := s.segment(id)
		if segment == nil {
			return nil, errChanged
		}
		m.inputs = append(m.inputs, &mergeInput{
			Segment: segment,
			numbers: make([]uint32, 0, segment.documents),
			unread:  segment.termPages,
		})
		m.documents += segment.documents
	}
	m.directory = &directory{version: m.inputs[0].version}
	return m, nil
}

func (m *merge) run(ctx context.Context) error {
	if m.documents <= maxRegroupDocuments {
		if err := m.regroup.plan(ctx, m.snapshot, m.inputs); err != nil {
			return err
		}
	}
	if err := m.mergeDocuments(ctx); err != nil {
		return err
	}
	terms, err := m.mergeTerms(ctx)
	if err != nil {
		return err
	}
	directoryID := m.pages.finish(m.directory, terms)
	return m.snapshot.index.Update(ctx, func(w *Writer) error { return m.commit(ctx, w, directoryID) })
}

// mergeDocuments numbers the inputs' documents in the order of their keys.
func (m *merge) mergeDocuments(ctx context.Context) error {
	out := documentWriter{pages: m.pages, directory: m.directory}
	for {
		var next *mergeInput
		for _, in := range m.inputs {
			if len(in.entries) == 0 && len(in.numbers) < in.documents {
				if err := m.readEntries(ctx, in); err != nil {
					return err
				}
			}
			if len(in.entries) > 0 && (next == nil || in.entries[0].key < next.entries[0].key) {
				next = in
			}
		}
		if next == nil {
			out.flush()
			return nil
		}
		e := next.entries[0]
		next.entries = next.entries[1:]
		if next.marks[purged].has(uint32(len(next.numbers))) {
			next.numbers = append(next.numbers, dropped)
			continue
		}
		next.numbers = append(next.numbers, uint32(m.directory.documents))
		out.add(m.regroup.move(e))
	}
}

func (m *merge) readEntries(ctx context.Context, in *mergeInput) (err error) {
	if err := m.flushIfFull(ctx); err != nil {
		return err
	}
	in.entries, err = m.snapshot.readEntries(ctx, in.Segment, len(in.numbers)/documentsPerPage, readAhead)
	return err
}

// mergeTerms returns the output's filter.
func (m *merge) mergeTerms(ctx context.Context) (filter, error) {
	mostTerms := 0
	for _, in := range m.inputs {
		mostTerms += in.filteredTerms
		in.findOffsets()
		if err := m.nextTerm(ctx, in); err != nil {
			return nil, err
		}
	}
	out := termWriter{pages: m.pages, directory: m.directory, filter: newFilter(mostTerms)}
	var term []byte
	var documents, more []uint32
	var holders []*mergeInput
	for {
		holders = m.atLeastTerm(holders[:0])
		if len(holders) == 0 {
			out.flush()
			return out.filter, nil
		}
		term = append(term[:0], holders[0].term...)
		documents = documents[:0]
		for _, in := range holders {
			more = more[:0]
			for same := true; same; same = in.atTerm && bytes.Equal(in.term, term) {
				more = decodePostings(more, in.postings, in.documents)
				if err := m.nextTerm(ctx, in); err != nil {
					return nil, err
				}
			}
			documents = mergeSorted(documents, in.renumber(more))
		}
		if len(documents) > 0 {
			out.add(term, documents)
		}
	}
}

// atLeastTerm appends the inputs whose next term is the least.
func (m *merge) atLeastTerm(holders []*mergeInput) []*mergeInput {
	for _, in := range m.inputs {
		if !in.atTerm {
			continue
		}
		order := 0
		if len(holders) > 0 {
			order = cmp.Compare(in.head, holders[0].head)
			if order == 0 {
				order = bytes.Compare(in.term, holders[0].term)
			}
		}
		if order < 0 {
			holders = holders[:0]
		}
		if order <= 0 {
			holders = append(holders, in)
		}
	}
	return holders
}

func (m *merge) nextTerm(ctx context.Context, in *mergeInput) (err error) {
	for in.atTerm = in.next(); !in.atTerm && len(in.ahead)+len(in.unread) > 0; in.atTerm = in.next() {
		if len(in.ahead) == 0 {
			if err := m.flushIfFull(ctx); err != nil {
				return err
			}
			count := min(readAhead, len(in.unread))
			in.ahead, err = in.readPages(ctx, idsOf(in.unread[:count]))
			if err != nil {
				return err
			}
			in.unread = in.unread[count:]
		}
		in.reset(in.ahead[0].payload)
		in.ahead = in.ahead[1:]
	}
	var head [8]byte
	copy(head[:], in.term)
	in.head = binary.BigEndian.Uint64(head[:])
	return nil
}

// findOffsets must follow the numbering of the documents, and come before any is renumbered.
func (in *mergeInput) findOffsets() {
	in.offsets = in.offsets[:0]
	for stretch := range slices.Chunk(in.numbers, stretchDocuments) {
		offset := stretch[0] - uint32(len(in.offsets)*stretchDocuments)
		if slices.Contains(stretch, dropped) || int(stretch[len(stretch)-1]-stretch[0]) != len(stretch)-1 {
			offset = uneven
		}
		in.offsets = append(in.offsets, offset)
	}
}

// renumber turns an input's documents into the output's, in place.
func (in *mergeInput) renumber(documents []uint32) []uint32 {
	kept := documents[:0]
	for _, document := range documents {
		if offset := in.offsets[document/stretchDocuments]; offset != uneven {
			kept = append(kept, document+offset)
		} else if number := in.numbers[document]; number != dropped {
			kept = append(kept, number)
		}
	}
	return kept
}

// mergeSorted merges b into a from the back. Inputs mostly follow each other in time, and then nothing in a moves.
func mergeSorted(a, b []uint32) []uint32 {
	i, j := len(a)-1, len(b)-1
	a = append(a, b...)
	if i < 0 || j < 0 || a[i] < b[0] {
		return a
	}
	for at := len(a) - 1; j >= 0; at-- {
		if i >= 0 && a[i] > b[j] {
			a[at] = a[i]
			i--
		} else {
			a[at] = b[j]
			j--
		}
	}
	return a
}

// flushIfFull writes the output so far, where no reader sees it yet.
func (m *merge) flushIfFull(ctx context.Context) error {
	if m.pages.bytes < mergeStepBytes {
		return ctx.Err()
	}
	ix := m.snapshot.index
	worked := time.Since(m.rested)
	m.begun = true
	err := ix.Update(ctx, func(w *Writer) error {
		_, err := w.tx.ExecContext(ctx,
			ix.sql(`INSERT INTO @segments (id, state, born, directory) VALUES ($1, $2, 0, 0) ON CONFLICT (id) DO NOTHING`),
			m.pages.segment, building)
		if err != nil {
			return err
		}
		return m.pages.flush(ctx, w.tx)
	})
	if err == nil && m.documents > pacedDocuments && ix.locks.waiting.Load() == 0 {
		err = retry.Pause(ctx, pacedRest*worked)
	}
	m.rested = time.Now()
	return err
}

// commit swaps the output for the inputs. It carries over their marks, those made during the merge included.
func (m *merge) commit(ctx context.Context, w *Writer, directoryID int64) error {
	var marked markLists
	born := int64(math.MaxInt64)
	for _, in := range m.inputs {
		now := w.segment(in.id)
		// The locks rule this out, but for a commit that failed and then took effect.
		if now == nil || now.marks[purged].count != in.marks[purged].count {
			return errChanged
		}
		for kind, documents := range now.marks.lists() {
			marked[kind] = append(marked[kind], in.renumber(documents)...)
		}
		born = min(born, in.born)
		if err := w.retire(ctx, now); err != nil {
			return err
		}
	}
	for _, documents := range marked {
		slices.Sort(documents)
	}
	if err := m.regroup.commit(ctx, w.tx); err != nil {
		return err
	}
	if m.directory.documents == 0 {
		return nil
	}
	return w.publish(ctx, m.pages, directoryID, born, &marked)
}
