package reactions

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/millrace/millrace/internal/store/segment"
)

// Nearly every app has a handful of kinds. No post can then be at a limit on kinds, and a reaction need not read its
// post's counts to know that.

// kindSet holds distinct kinds. It takes no more once it has more than MaxKinds.
type kindSet []string

func (set kindSet) isFull() bool { return len(set) > MaxKinds }

// with leaves the set as it is, for those who are reading it.
func (set kindSet) with(kinds ...string) kindSet {
	for _, kind := range kinds {
		if !set.isFull() && !slices.Contains(set, kind) {
			set = append(slices.Clip(set), kind)
		}
	}
	return set
}

// usedKinds are those of one index. They are read from it once, and then added to by invalidations. None is ever
// taken out.
type usedKinds struct {
	// reading lets one caller read the index, while the others wait for its result.
	reading sync.Mutex

	mu    sync.Mutex
	kinds kindSet
	// missed counts the times that invalidations were lost. The kinds are complete if readAfter is above it.
	missed, readAfter int
}

func (u *usedKinds) invalidate(kinds []string, all bool) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.kinds = u.kinds.with(kinds...)
	if all {
		u.missed++
	}
}

func (u *usedKinds) get() (kinds kindSet, missed int, complete bool) {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.kinds, u.missed, u.readAfter > u.missed
}

func (u *usedKinds) read(ctx context.Context, index *segment.Index) (kindSet, error) {
	u.reading.Lock()
	defer u.reading.Unlock()
	kinds, missed, complete := u.get()
	if complete {
		return kinds, nil
	}
	prefix := ofKind.append(nil)
	err := index.Read(ctx, func(snapshot *segment.Snapshot) error {
		return snapshot.EachTerm(ctx, prefix, nil, func(term []byte, _ int) bool {
			kinds = kinds.with(string(term[len(prefix):]))
			return !kinds.isFull()
		})
	})
	if err != nil {
		return nil, fmt.Errorf("reading the kinds of reaction: %w", err)
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	u.kinds = u.kinds.with(kinds...)
	u.readAfter = missed + 1
	return u.kinds, nil
}

// KindsInUse returns some kinds among which are all those of a post's stored reactions, unless they are more than
// MaxKinds. They are those of its whole partition, and come from memory. They are shared, and must not be changed.
func (s *Store) KindsInUse(ctx context.Context, post string) ([]string, error) {
	index := s.index.For(post)
	used := &s.partitions[index.DB.Partition()].kinds
	if kinds, _, complete := used.get(); complete {
		return kinds, nil
	}
	return used.read(ctx, index)
}
