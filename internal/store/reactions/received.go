package reactions

import (
	"cmp"
	"context"
	"fmt"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/projection"
	"github.com/millrace/millrace/internal/store/segment"
)

// ReceivedTopic names the authors whose posts gained or lost a reaction.
const ReceivedTopic projection.Topic = "reactions.received"

// Notifying lists the reactions that notify some authors: those to their posts that are counted, other than imports and
// their own.
func Notifying(authors []string) List {
	return List{query: segment.And(notifies.anyOf(authors...), segment.Not(kindQuery(Bookmark)))}
}

// Among keeps the reactions that are in another list too.
func (l List) Among(other List) List {
	return List{segment.And(l.query, other.query), cmp.Or(l.post, other.post)}
}

// Less leaves out the reactions that are in other lists.
func (l List) Less(others ...List) List {
	queries := make([]segment.Query, len(others))
	for i, other := range others {
		queries[i] = other.query
	}
	return List{segment.And(l.query, segment.Not(segment.Or(queries...))), l.post}
}

// NotBy leaves out the reactions of some users.
func (l List) NotBy(users []string) List { return l.Less(List{query: byUser.anyOf(users...)}) }

// Total returns how many reactions a list has in a span. It reads none of them.
func (s *Store) Total(ctx context.Context, list List, span eventlog.Span) (total int, err error) {
	err = s.index.Read(ctx, func(snapshot *segment.Snapshot) (err error) {
		total, err = snapshot.Total(ctx, list.query, span)
		return err
	})
	if err != nil {
		return 0, fmt.Errorf("counting reactions: %w", err)
	}
	return total, nil
}
