package reactions

import (
	"context"
	"fmt"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/segment"
)

// readStep reactions are read at a time.
const readStep = 2048

// allTime is every key, oldest first.
var allTime = eventlog.Span{After: -1, Before: eventlog.MaxKey, Forward: true}

// List selects some of the reactions that are not withheld.
type List struct {
	query segment.Query
	// post is set if they are all to one, and so in one partition.
	post string
}

// ToPost lists the reactions that a post's counts cover: those of one kind or, without one, all.
func ToPost(post, kind string) List {
	if kind != "" {
		return List{countedQuery(post, kind), post}
	}
	return List{segment.And(onPost.anyOf(post), isCounted()), post}
}

// ByUser lists the reactions of a user's authors: those of one kind or, without one, all.
func ByUser(authors []string, kind string, withBookmarks bool) List {
	parts := []segment.Query{byUser.anyOf(authors...), isCounted()}
	if withBookmarks {
		parts[1] = segment.Not(isUnlisted.query())
	}
	if kind != "" {
		parts = append(parts, kindQuery(kind))
	}
	return List{query: segment.And(parts...)}
}

// Read returns the first reactions of a list in a span, in the span's order. They are fewer than limit only at its end,
// and more only where the last have one key, which takes half a million imports with the same time.
func (s *Store) Read(ctx context.Context, list List, span eventlog.Span, limit int) (found []Reaction, err error) {
	records, err := s.read(ctx, list, span, limit)
	for i := range records {
		found = append(found, records[i].Reaction)
	}
	return found, err
}

func (s *Store) read(ctx context.Context, list List, span eventlog.Span, limit int) (records []record, err error) {
	read := s.index.Read
	if list.post != "" {
		read = s.index.For(list.post).Read
	}
	err = read(ctx, func(snapshot *segment.Snapshot) error {
		scan := snapshot.Scan(list.query, span)
		hits, err := scan.Next(ctx, nil, limit+1)
		for err == nil && len(hits) > limit && hits[limit].Key == hits[limit-1].Key {
			limit++
			hits, err = scan.Next(ctx, hits, limit+1)
		}
		if err == nil {
			records, err = readRecords(ctx, snapshot, hits[:min(limit, len(hits))])
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("reading reactions: %w", err)
	}
	return records, nil
}

// Recent passes on up to most of the counted reactions in a span, in its order.
func (s *Store) Recent(
	ctx context.Context, span eventlog.Span, most int, each func(post, user string, key eventlog.SortKey),
) error {
	for most > 0 {
		step := min(most, readStep)
		records, err := s.read(ctx, List{query: isCounted()}, span, step)
		for i := range records {
			each(records[i].Post, records[i].User, records[i].Key)
		}
		if len(records) < step {
			return err
		}
		most -= len(records)
		span = span.Past(records[len(records)-1].Key)
	}
	return nil
}

// Export passes on every reaction, oldest first, bookmarks and those that are withheld or waiting too.
func (s *Store) Export(ctx context.Context, each func(*Reaction) error) error {
	return s.export(ctx, segment.And(), each)
}

// ExportBy is Export for the reactions of some authors.
func (s *Store) ExportBy(ctx context.Context, authors []string, each func(*Reaction) error) error {
	return s.export(ctx, byUser.anyOf(authors...), each)
}

func (s *Store) export(ctx context.Context, q segment.Query, each func(*Reaction) error) error {
	for span := allTime; ; {
		records, err := s.read(ctx, List{query: q}, span, readStep)
		for i := range records {
			if err := each(&records[i].Reaction); err != nil {
				return err
			}
		}
		if len(records) < readStep {
			return err
		}
		span = span.Past(records[len(records)-1].Key)
	}
}
