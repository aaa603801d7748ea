package segment

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/internal/base/panics"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// Set is an index in each partition of the store. Each has its own writer, and its own manifest. A read by term takes
// a snapshot of each, and reads them side by side as one.
type Set struct {
	db      *sqldb.DB
	indexes []*Index
	// joined is the last snapshot of them all.
	joined atomic.Pointer[Snapshot]
}

// NewSet returns an index in each of the databases. Their caches together take as much memory as those of one.
func NewSet(db *sqldb.DB, config Config) *Set {
	set := &Set{db: db}
	for _, config.DB = range db.All() {
		set.indexes = append(set.indexes, newIndex(config, len(db.All())))
	}
	return set
}

// All returns the indexes, in the order of their partitions.
func (set *Set) All() []*Index { return set.indexes }

// In returns a partition's index.
func (set *Set) In(partition int) *Index { return set.indexes[partition] }

// For returns the index that holds the documents which a name places.
func (set *Set) For(name string) *Index { return set.In(set.db.For(name).Partition()) }

// Name stands for an index in invalidations, among those of its set.
func (ix *Index) Name() string { return strconv.Itoa(ix.DB.Partition()) }

// Refresh calls [Index.Invalidate] on the indexes that are named as changed, or on all, and [Index.ForgetBlocks] on those
// that are named as rewritten. The others keep what they have cached.
func (set *Set) Refresh(changed, rewritten []string, all bool) {
	for _, ix := range set.indexes {
		if all || slices.Contains(changed, ix.Name()) {
			ix.Invalidate()
		}
		if slices.Contains(rewritten, ix.Name()) {
			ix.ForgetBlocks()
		}
	}
}

// Snapshot is [Index.Snapshot] for them all together. Each may have got to another place in the log.
func (set *Set) Snapshot(ctx context.Context) (*Snapshot, error) {
	if len(set.indexes) == 1 {
		return set.indexes[0].Snapshot(ctx)
	}
	isOld := func(part *Snapshot) bool { return part.loadedAt < part.index.invalidations.Load() }
	if s := set.joined.Load(); s != nil && !slices.ContainsFunc(s.parts, isOld) {
		return s, nil
	}
	s := &Snapshot{parts: make([]*Snapshot, len(set.indexes))}
	err := sideBySide(set.indexes, func(i int, ix *Index) (err error) {
		s.parts[i], err = ix.Snapshot(ctx)
		return err
	})
	if err != nil {
		return nil, err
	}
	for _, part := range s.parts {
		s.segments = append(s.segments, part.segments...)
	}
	set.joined.Store(s)
	return s, nil
}

// Read is [Index.Read] for them all together. It fails if any does, so no result lacks a partition's part.
func (set *Set) Read(ctx context.Context, read func(*Snapshot) error) error {
	return readAgainIfStale(ctx, set.Snapshot, read)
}

func readAgainIfStale(
	ctx context.Context, take func(context.Context) (*Snapshot, error), read func(*Snapshot) error,
) error {
	for attempt := 1; ; attempt++ {
		snapshot, err := take(ctx)
		if err != nil {
			return err
		}
		err = read(snapshot)
		if !errors.Is(err, errStale) {
			return err
		}
		if attempt == maxAttempts {
			return asLost(err)
		}
		for _, part := range snapshot.Parts() {
			part.index.invalidations.Add(1)
		}
	}
}

// Gather reads the indexes that hold some names side by side, each for its own, and joins the results. It needs no other
// partition.
func Gather[T any](
	ctx context.Context, set *Set, names []string, read func(s *Snapshot, names []string) ([]T, error),
) ([]T, error) {
	var indexes []*Index
	own := [][]string{names}
	if len(set.indexes) == 1 {
		indexes = set.indexes
	} else {
		own = nil
		for _, name := range names {
			ix := set.For(name)
			at := slices.Index(indexes, ix)
			if at < 0 {
				at = len(indexes)
				indexes = append(indexes, ix)
				own = append(own, nil)
			}
			own[at] = append(own[at], name)
		}
	}
	return collect(indexes, func(i int, ix *Index) (found []T, err error) {
		err = ix.Read(ctx, func(s *Snapshot) (err error) {
			found, err = read(s, own[i])
			return err
		})
		return found, err
	})
}

// Parts returns the snapshots of single indexes that this one is made of, in the order of their partitions.
func (s *Snapshot) Parts() []*Snapshot {
	if s.parts == nil {
		return []*Snapshot{s}
	}
	return s.parts
}

// Collect reads the parts of a snapshot side by side, and joins the results.
func Collect[T any](s *Snapshot, read func(part *Snapshot) ([]T, error)) ([]T, error) {
	if s.parts == nil {
		return read(s)
	}
	return collect(s.parts, func(_ int, part *Snapshot) ([]T, error) { return read(part) })
}

func collect[From, T any](all []From, read func(int, From) ([]T, error)) ([]T, error) {
	if len(all) == 1 {
		return read(0, all[0])
	}
	found := make([][]T, len(all))
	err := sideBySide(all, func(i int, one From) (err error) {
		found[i], err = read(i, one)
		return err
	})
	if err != nil {
		return nil, err
	}
	return slices.Concat(found...), nil
}

func sideBySide[T any](all []T, work func(int, T) error) error {
	if len(all) == 1 {
		return work(0, all[0])
	}
	var group errgroup.Group
	for i, one := range all {
		group.Go(func() error {
			return panics.Catch(func() error { return work(i, one) })
		})
	}
	return group.Wait()
}
