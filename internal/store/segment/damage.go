package segment

import (
	"context"
	"errors"
	"fmt"

	"github.com/millrace/millrace/internal/base/pack"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// DamageError says that a row of an index is lost, or is not what was written. It is a [pack.ErrDamaged].
type DamageError struct {
	// Table is the index's manifest, and Database counts from 1.
	Table    string
	Database int
	// Segment is zero if the row cannot be traced to one.
	Segment int64
	// Part names the row, such as "page 12".
	Part  string
	cause error
}

// Place names what is damaged.
func (e *DamageError) Place() string {
	if e.Segment == 0 {
		return fmt.Sprintf("%s of %s in database %d", e.Part, e.Table, e.Database)
	}
	return fmt.Sprintf("%s of segment %d of %s in database %d", e.Part, e.Segment, e.Table, e.Database)
}

func (e *DamageError) Error() string {
	return fmt.Sprintf("%s: %v; check the disk, and restore a backup from before the damage", e.Place(), e.cause)
}

func (e *DamageError) Unwrap() error { return pack.ErrDamaged }

// errLost is the cause of a DamageError whose row is not there.
var errLost = fmt.Errorf("%w: it is missing", pack.ErrDamaged)

// damage returns the error for a row. Its segment is then left out of merges, which would fail on it every time and
// so leave its whole tier unmerged.
func (ix *Index) damage(segment int64, part string, cause error) error {
	if errors.Is(cause, pack.ErrNewer) {
		return fmt.Errorf("%s of segment %d: %w", part, segment, cause)
	}
	if segment != 0 {
		ix.damaged.Store(segment, true)
	}
	ix.damageMet.Add(1)
	return &DamageError{ix.Prefix + "segments", ix.DB.Partition() + 1, segment, part, cause}
}

func (s *Segment) isDamaged() bool {
	_, found := s.index.damaged.Load(s.id)
	return found
}

// DamageMet returns how often this process has met a damaged row in any of the indexes.
func (set *Set) DamageMet() (count uint64) {
	for _, ix := range set.indexes {
		count += ix.damageMet.Load()
	}
	return count
}

func pageName(id int64) string  { return fmt.Sprint("page ", id) }
func blockName(id int64) string { return fmt.Sprint("block ", id) }

func (s *Segment) damagedPage(id int64, cause error) error {
	return s.index.damage(s.id, pageName(id), cause)
}

// staleError is an errStale that names its row, in case that turns out to be lost.
type staleError struct {
	segment *Segment
	part    string
}

func (e *staleError) Error() string {
	return fmt.Sprintf("%s of segment %d: %v", e.part, e.segment.id, errStale)
}

func (e *staleError) Unwrap() error { return errStale }

// asLost is for an errStale that every newer snapshot has given too.
func asLost(err error) error {
	if stale, ok := errors.AsType[*staleError](err); ok {
		return stale.segment.index.damage(stale.segment.id, stale.part, errLost)
	}
	return fmt.Errorf("%w: %w", pack.ErrDamaged, err)
}

// missingPage returns the error for a page that was not found. It is lost if the manifest still leads to it.
func (s *Segment) missingPage(ctx context.Context, id int64) error {
	return s.lostIf(ctx, pageName(id),
		`SELECT 1 FROM @segments WHERE id = $1 AND state = $2 AND directory = $3`, s.id, live, s.directoryID)
}

// missingBlock returns the error for a document that was not in its block. It is lost if nothing has been written
// since the snapshot.
func (s *Segment) missingBlock(ctx context.Context, id int64) error {
	return s.lostIf(ctx, blockName(id), `SELECT 1 FROM @segment_serial WHERE serial = $1`, s.serial)
}

func (s *Segment) lostIf(ctx context.Context, part, query string, args ...any) error {
	found, err := sqldb.Column[int](ctx, s.index.DB, s.index.sql(query), args...)
	switch {
	case err != nil:
		return err
	case len(found) > 0:
		return s.index.damage(s.id, part, errLost)
	}
	return &staleError{s, part}
}

// segmentOf returns the segment for which a block is being read, or zero.
type segmentOf func(block int64) int64

func unknownSegment(int64) int64 { return 0 }
