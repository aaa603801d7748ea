package reactions

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/store/segment"
)

// MaxKinds is the most kinds of reaction that a post's counts name.
const MaxKinds = 100

// Count is how many reactions of one kind a post has.
type Count struct {
	Kind  string
	Count int
}

// Counts returns the counts of those of the posts that have any, in the order of their kinds. It does not cache them:
// they are stale once [CountsTopic] names their post.
func (s *Store) Counts(ctx context.Context, posts []string) (map[string][]Count, error) {
	type counted struct {
		post   string
		counts []Count
	}
	all, err := segment.Gather(ctx, s.index, posts, func(snapshot *segment.Snapshot, posts []string) (all []counted, _ error) {
		for _, post := range posts {
			counts, err := countsOf(ctx, snapshot, digestOfID(post))
			if err != nil {
				return nil, err
			}
			if len(counts) > 0 {
				all = append(all, counted{post, counts})
			}
		}
		return all, nil
	})
	if err != nil {
		return nil, fmt.Errorf("counting reactions: %w", err)
	}
	counts := make(map[string][]Count, len(all))
	for _, c := range all {
		counts[c.post] = c.counts
	}
	return counts, nil
}

// MayHaveAny is false only if a post has no reactions. It reads only the filters.
func (s *Store) MayHaveAny(ctx context.Context, post string) (bool, error) {
	snapshot, err := s.index.For(post).Snapshot(ctx)
	if err != nil {
		return false, fmt.Errorf("counting reactions: %w", err)
	}
	return mayHavePost(snapshot, []byte(post)), nil
}

func countsOf(ctx context.Context, s *segment.Snapshot, post digest) ([]Count, error) {
	var parts []Count
	prefix := countedAs.append(nil, post)
	err := s.EachTerm(ctx, prefix, [][]byte{onPost.append(nil, post)}, func(term []byte, documents int) bool {
		parts = append(parts, Count{string(term[len(prefix):]), documents})
		return true
	})
	byKind := func(a, b Count) int { return strings.Compare(a.Kind, b.Kind) }
	slices.SortFunc(parts, byKind)
	counts := parts[:0]
	for _, part := range parts {
		if last := len(counts) - 1; last >= 0 && counts[last].Kind == part.Kind {
			counts[last].Count += part.Count
		} else {
			counts = append(counts, part)
		}
	}
	// Reactions that are sent at once, or before their post, can pass the limit. The commonest kinds are then named.
	if len(counts) > MaxKinds {
		slices.SortStableFunc(counts, func(a, b Count) int { return cmp.Compare(b.Count, a.Count) })
		counts = counts[:MaxKinds]
		slices.SortFunc(counts, byKind)
	}
	return counts, err
}
