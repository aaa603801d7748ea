package segment

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"

	"github.com/millrace/millrace/internal/store/sqldb"
)

// The states of a row of the manifest. Only a live segment is read.
const (
	// building is a merge's output whose pages are still being written.
	building = iota
	live
	// retired is a segment whose pages are yet to be deleted.
	retired
)

// Segment is a live segment as one snapshot has it.
type Segment struct {
	// index is the one that has the segment, and serial that of its snapshot.
	index  *Index
	serial int64

	id int64
	// born is the id of the oldest segment that was merged into this one.
	born        int64
	directoryID int64
	*directory
	filter filter
	marks  marks
	// markRows is how many rows its marks are stored in.
	markRows int
	// markSum is the sum of those rows' ids.
	markSum int64
}

// manifestQuery is one statement, so that it reads one moment. The first column says what a row is.
const manifestQuery = `SELECT 'marks', segment, id, whole, data FROM @segment_marks WHERE id > $1
	UNION ALL SELECT 'segment', id, born, directory, NULL FROM @segments WHERE state = 1
	UNION ALL SELECT 'serial', serial, 0, 0, listing FROM @segment_serial`

// marksRow holds new marks of a segment or, if it is whole, all of them in place of the earlier rows.
type marksRow struct {
	segment, id int64
	whole       bool
	data        []byte
}

// Snapshot returns the index as it was at the last call of Invalidate, or later. Use Read, unless all that is wanted
// is in memory.
func (ix *Index) Snapshot(ctx context.Context) (*Snapshot, error) {
	wanted := ix.invalidations.Load()
	if s := ix.current.Load(); s.loadedAt >= wanted {
		return s, nil
	}
	ix.loading.Lock()
	defer ix.loading.Unlock()
	if s := ix.current.Load(); s.loadedAt >= wanted {
		return s, nil
	}
	for attempt := 1; ; attempt++ {
		s, err := ix.load(context.WithoutCancel(ctx), ix.current.Load())
		if err == nil {
			ix.current.Store(s)
			return s, nil
		}
		if !errors.Is(err, errStale) {
			return nil, fmt.Errorf("reading the store's manifest: %w", err)
		}
		if attempt == maxAttempts {
			return nil, fmt.Errorf("reading the store's manifest: %w", asLost(err))
		}
	}
}

// Filters returns a snapshot that will do for [Snapshot.MayHave]. It may be from before some maintenance, and so can
// often be had while the database is down.
func (ix *Index) Filters(ctx context.Context) (*Snapshot, error) {
	if s := ix.current.Load(); s.loadedAt >= ix.added.Load() {
		return s, nil
	}
	return ix.Snapshot(ctx)
}

// LastSnapshot returns the one that was last loaded, however old. It reads nothing.
func (ix *Index) LastSnapshot() *Snapshot { return ix.current.Load() }

// load reads only what has changed since an earlier snapshot.
func (ix *Index) load(ctx context.Context, earlier *Snapshot) (*Snapshot, error) {
	s := &Snapshot{index: ix, loadedAt: ix.invalidations.Load()}
	var rowsOfMarks []marksRow
	var sealedListing []byte
	err := sqldb.EachRow(ctx, ix.DB, func(rows *sql.Rows) error {
		var kind string
		var a, b, c int64
		var data []byte
		err := rows.Scan(&kind, &a, &b, &c, &data)
		switch kind {
		case "marks":
			rowsOfMarks = append(rowsOfMarks, marksRow{segment: a, id: b, whole: c != 0, data: data})
		case "segment":
			s.segments = append(s.segments, &Segment{id: a, born: b, directoryID: c})
		case "serial":
			s.serial = a
			sealedListing = data
		}
		return err
	}, ix.sql(manifestQuery), earlier.serial)
	if sqldb.IsCorrupt(err) {
		return nil, ix.damage(0, "the manifest", err)
	}
	if err != nil {
		return nil, err
	}
	expected, err := ix.decodeListing(s.serial, sealedListing)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(s.segments, func(a, b *Segment) int { return cmp.Compare(a.id, b.id) })
	if err := s.checkRows(expected); err != nil {
		return nil, err
	}
	for _, segment := range s.segments {
		segment.index = ix
		segment.serial = s.serial
		if err := loadSegment(ctx, segment, earlier.segment(segment.id)); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(rowsOfMarks, func(a, b marksRow) int { return cmp.Compare(a.id, b.id) })
	for _, row := range rowsOfMarks {
		if err := s.loadMarks(row); err != nil {
			return nil, ix.damage(row.segment, fmt.Sprint("the row of marks ", row.id), err)
		}
	}
	if err := s.checkMarks(expected); err != nil {
		return nil, err
	}
	for last := ix.lastID.Load(); last < s.serial && !ix.lastID.CompareAndSwap(last, s.serial); {
		last = ix.lastID.Load()
	}
	return s, nil
}

// loadSegment takes what it can from the segment in an earlier snapshot, which may be nil.
func loadSegment(ctx context.Context, segment, earlier *Segment) error {
	if earlier != nil {
		segment.directory = earlier.directory
		segment.filter = earlier.filter
		segment.marks = earlier.marks
		segment.markRows = earlier.markRows
		segment.markSum = earlier.markSum
		if segment.directoryID == earlier.directoryID {
			return nil
		}
	}
	return segment.readDirectory(ctx)
}

func (s *Snapshot) loadMarks(row marksRow) error {
	segment := s.segment(row.segment)
	if segment == nil {
		return nil
	}
	payload, _, err := s.index.unseal(row.id, row.data)
	if err != nil {
		return err
	}
	if row.whole {
		segment.markRows = 0
		segment.markSum = 0
	}
	segment.markRows++
	segment.markSum += row.id
	return segment.marks.add(payload, segment.documents)
}

// segment returns nil if no live segment has the id.
func (s *Snapshot) segment(id int64) *Segment {
	i, found := slices.BinarySearchFunc(s.segments, id, func(segment *Segment, id int64) int {
		return cmp.Compare(segment.id, id)
	})
	if !found {
		return nil
	}
	return s.segments[i]
}
