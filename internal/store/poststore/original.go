package poststore

import (
	"context"

	"github.com/millrace/millrace/internal/eventlog"
)

// OriginalOf returns the post that a stored repost stands for, and any other id as it is. For those it nearly always
// answers from memory. It needs only the id's partition.
func (s *Store) OriginalOf(ctx context.Context, id string) (string, error) {
	snapshot, err := s.index.For(id).Filters(ctx)
	if err != nil {
		return "", err
	}
	if term := termOfID(isRepost, id); !snapshot.MayHave(term[:]) {
		return id, nil
	}
	posts, err := s.loadHeads(ctx, id)
	if len(posts) == 0 || posts[0].RepostOf == "" {
		return id, err
	}
	return posts[0].RepostOf, nil
}

// ArrivalKinds returns the kinds of event by which a post, or its feed stub, can enter the store.
func ArrivalKinds() []eventlog.Kind {
	return []eventlog.Kind{eventlog.PostCreated, eventlog.PostEdited, eventlog.PostImported, FeedStubKept}
}
