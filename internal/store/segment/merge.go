package segment

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"math"
	"slices"
	"time"

	"github.com/millrace/millrace/internal/base/pace"
	"github.com/millrace/millrace/internal/base/retry"
)

// readAhead pages of an input are read in one query.
const readAhead = 24

// merge is the making of one segment from several. It streams their pages.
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
	pacer  pace.Pacer
}

type mergeInput struct {
	*Segment
	numbers renumbering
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
		m.inputs = append(m.inputs, &mergeInput{Segment: segment, unread: segment.termPages})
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
			if len(in.entries) == 0 && in.numbers.count < in.documents {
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
		if next.marks[purged].has(uint32(next.numbers.count)) {
			next.numbers.add(dropped)
			continue
		}
		next.numbers.add(uint32(m.directory.documents))
		out.add(m.regroup.move(e))
	}
}

func (m *merge) readEntries(ctx context.Context, in *mergeInput) (err error) {
	if err := m.flushIfFull(ctx); err != nil {
		return err
	}
	m.yield()
	in.entries, err = m.snapshot.readEntries(ctx, in.Segment, in.numbers.count/documentsPerPage, readAhead)
	return err
}

// mergeTerms returns the output's filter.
func (m *merge) mergeTerms(ctx context.Context) (filter, error) {
	mostTerms := 0
	for _, in := range m.inputs {
		mostTerms += in.filteredTerms
		in.numbers.closeStretch()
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
			documents = mergeSorted(documents, in.numbers.apply(more))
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
		m.yield()
		in.reset(in.ahead[0].payload)
		in.ahead = in.ahead[1:]
	}
	var head [8]byte
	copy(head[:], in.term)
	in.head = binary.BigEndian.Uint64(head[:])
	return nil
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
	ix := m.snapshot.index
	if m.pages.bytes < ix.turnBytes() {
		return ctx.Err()
	}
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
	if err == nil {
		err = m.restIfLarge(ctx, worked)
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
			marked[kind] = append(marked[kind], in.numbers.apply(documents)...)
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
