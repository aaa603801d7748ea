package poststore

import (
	"context"
	"fmt"

	"github.com/millrace/millrace/internal/store/segment"
)

// Headed is a post's id and header.
type Headed struct {
	ID string
	Header
}

// CountPlain counts, from postings, the posts of an author that are public, are no reposts, and have never been
// withheld. It returns all their others.
func (s *Store) CountPlain(ctx context.Context, author string) (plain int, others []Headed, err error) {
	all := segment.And(segment.Term(UserFeed(author).term()), segment.Not(notAPost.query()))
	special := segment.Or(isPrivate.query(), anyRepost.query(), segment.Suspect(), segment.Outdated())
	err = s.index.Read(ctx, func(snapshot *segment.Snapshot) (err error) {
		others = nil
		if plain, err = snapshot.Total(ctx, segment.And(all, segment.Not(special)), allTime); err != nil {
			return err
		}
		for scan := snapshot.Scan(segment.And(all, special), allTime); !scan.Done(); {
			posts, err := nextPosts(ctx, snapshot, scan, readStep)
			if err != nil {
				return err
			}
			for i := range posts {
				others = append(others, Headed{posts[i].ID, posts[i].Header})
			}
		}
		return nil
	})
	if err != nil {
		return 0, nil, fmt.Errorf("counting a user's posts: %w", err)
	}
	return plain, others, nil
}
