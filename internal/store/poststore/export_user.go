package poststore

import (
	"context"

	"github.com/millrace/millrace/internal/store/segment"
)

// ExportBy passes on each post by some authors that is not deleted, whoever may see it, oldest first and redacted.
func (s *Store) ExportBy(ctx context.Context, authors []string, each func(p *Stored, hidden bool) error) error {
	terms := make([]segment.Query, len(authors))
	for i, author := range authors {
		terms[i] = segment.Term(UserFeed(author).term())
	}
	return eachPost(ctx, s.index, segment.Or(terms...), allTime, func(posts []Stored) error {
		if err := s.fetchAll(ctx, posts); err != nil {
			return err
		}
		for i := range posts {
			own, err := s.RestrictionOf(ctx, []byte(posts[i].ID))
			if err != nil {
				return err
			}
			if err := s.export(ctx, &posts[i], true, func(p *Stored) error { return each(p, own&Hidden != 0) }); err != nil {
				return err
			}
		}
		return nil
	})
}
