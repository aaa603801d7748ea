package timeline

import (
	"cmp"
	"context"
	"slices"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/graph"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/timeline/ranking"
)

// replyScan goes through the replies to one post.
type replyScan struct {
	*threadBuilder
	parent string
	// party is that of the parent's author.
	party *graph.Party
	// at is the place after the reply that was examined last.
	at ReplyCursor
}

// reply is one that belongs under its parent, whether or not the viewer may see it.
type reply struct {
	id, author string
	// cached is nil unless the viewer may see it.
	cached *cachedPost
}

func (t *threadBuilder) scanReplies(ctx context.Context, id, author string, from ReplyCursor) (*replyScan, error) {
	party, err := t.parties.Of(ctx, author)
	return &replyScan{threadBuilder: t, parent: id, party: party, at: from}, err
}

// fillReplies gives a node up to limit replies. It looks for one more, to know whether those are the last.
func (t *threadBuilder) fillReplies(ctx context.Context, node *Node, from ReplyCursor, limit int) error {
	scan, err := t.scanReplies(ctx, node.ID, node.author, from)
	if err != nil {
		return err
	}
	if from.Order == Top && !from.Started {
		if scan.at.Best, err = scan.best(ctx); err != nil {
			return err
		}
	}
	scan.at.Started = true
	resume := scan.at
	stopAt := t.looks + t.config.MostLooks
	return scan.each(ctx, limit+1, func(r reply) (more bool, err error) {
		shown := r.cached != nil
		if !shown && r.id != "" {
			if shown, err = t.hasReplies(ctx, r.id, r.author); err != nil {
				return false, err
			}
		}
		if shown && !t.seen[r.id] {
			if len(node.Replies) == limit || len(node.Replies) > 0 && t.bytes >= fullPageBytes {
				node.Next = &resume
				return false, nil
			}
			if err := t.addReply(ctx, node, r); err != nil {
				return false, err
			}
		}
		resume = scan.at
		if t.looks >= stopAt {
			node.Next = &resume
		}
		return node.Next == nil, nil
	})
}

func (t *threadBuilder) addReply(ctx context.Context, node *Node, r reply) (err error) {
	var item Item
	if r.cached == nil {
		item = stubItem(r.id, r.author)
	} else if item, err = t.itemOfCached(ctx, r.cached, r.cached); err != nil {
		return err
	}
	node.Replies = append(node.Replies, Node{Item: item})
	t.seen[r.id] = true
	t.replies++
	t.bytes += item.bytes()
	return nil
}

// maxProbe is the most replies that are examined to learn whether a post has any that the viewer may see.
const maxProbe = 1000

// hasReplies reports whether the viewer may see any reply to a post, directly or below others that they may not.
func (t *threadBuilder) hasReplies(ctx context.Context, id, author string) (found bool, err error) {
	left := maxProbe
	for queue := []reply{{id: id, author: author}}; len(queue) > 0 && !found && left > 0; queue = queue[1:] {
		possible, err := t.posts.MayHaveActs(ctx, queue[0].id)
		if err != nil {
			return false, err
		}
		if !possible[poststore.Reply] {
			continue
		}
		scan, err := t.scanReplies(ctx, queue[0].id, queue[0].author, ReplyCursor{})
		if err != nil {
			return false, err
		}
		err = scan.each(ctx, 1, func(r reply) (bool, error) {
			found = r.cached != nil
			if r.id != "" {
				queue = append(queue, r)
			}
			left--
			return !found && left > 0, nil
		})
		if err != nil {
			return false, err
		}
	}
	return found, nil
}

// each passes on the reply at each key until visit returns false. Its id is empty if it does not belong under the
// parent. expected is how many keys to read at first.
func (s *replyScan) each(ctx context.Context, expected int, visit func(reply) (more bool, err error)) error {
	const mostAtOnce = 512
	for count := expected; ; count = min(2*count, mostAtOnce) {
		inBest := s.at.Taken < len(s.at.Best)
		keys, err := s.nextKeys(ctx, count)
		if err != nil {
			return err
		}
		replies, err := s.repliesAt(ctx, keys)
		if err != nil {
			return err
		}
		for i, key := range keys {
			s.looks++
			if inBest {
				s.at.Taken++
			} else {
				s.at.Past = key
				if slices.Contains(s.at.Best, key) {
					continue
				}
			}
			if more, err := visit(replies[i]); err != nil || !more {
				return err
			}
		}
		if !inBest && len(keys) < count {
			return nil
		}
	}
}

func (s *replyScan) nextKeys(ctx context.Context, count int) ([]eventlog.SortKey, error) {
	if rest := s.at.Best[s.at.Taken:]; len(rest) > 0 {
		return rest[:min(count, len(rest))], nil
	}
	span := eventlog.Span{Before: s.state.Newest + 1, Forward: s.at.Order != Newest}
	if s.at.Past != 0 {
		span = span.Past(s.at.Past)
	}
	return s.posts.Keys(ctx, []poststore.Feed{poststore.ActFeed(poststore.Reply, s.parent)}, span, count)
}

func (s *replyScan) repliesAt(ctx context.Context, keys []eventlog.SortKey) ([]reply, error) {
	cached := make([]*cachedPost, len(keys))
	if err := s.byKey.getAll(ctx, keys, cached, s.pageBuilder.at); err != nil {
		return nil, err
	}
	replies := make([]reply, len(keys))
	var empty []eventlog.SortKey
	for i, c := range cached {
		if c.key == 0 {
			empty = append(empty, keys[i])
			continue
		}
		if c.unavailable {
			s.byKey.forget(c.key, c) // the next reader tries the archive again
		}
		// A post that the first release archived names its parent only in its body.
		parentUnknown := c.unavailable && c.Reply && c.Targets[poststore.Reply].ID == ""
		if !parentUnknown && !isActOn(s.parent, s.party, poststore.Reply, c.key, &c.Header) {
			continue
		}
		replies[i] = reply{id: c.id, author: c.Author}
		visible, err := s.mayShow(ctx, c.id, &c.Header, c.probe)
		if err != nil {
			return nil, err
		}
		if visible {
			replies[i].cached = c
		}
	}
	if len(empty) == 0 {
		return replies, nil
	}
	stubs, err := s.posts.StubsAt(ctx, empty)
	for i := range stubs {
		if stub := &stubs[i]; stub.Targets[poststore.Reply].ID == s.parent {
			replies[slices.Index(keys, stub.Key)].id = stub.ID
		}
	}
	return replies, err
}

// best returns the keys of the replies that have drawn the most, among the newest. Age does not count in a thread.
func (s *replyScan) best(ctx context.Context) ([]eventlog.SortKey, error) {
	newest := *s
	newest.at = ReplyCursor{Order: Newest}
	keys, err := newest.nextKeys(ctx, ranking.MaxCandidates)
	if err != nil || len(keys) < 2 {
		return nil, err
	}
	s.looks += len(keys)
	replies, err := s.repliesAt(ctx, keys)
	if err != nil {
		return nil, err
	}
	items := make([]Item, 0, len(replies))
	for _, r := range replies {
		if r.cached != nil {
			items = append(items, Item{Key: r.cached.key, ID: r.id, cached: r.cached})
		}
	}
	if err := s.addCounts(ctx, items); err != nil {
		return nil, err
	}
	type scored struct {
		key   eventlog.SortKey
		score int
	}
	var drawn []scored
	for i := range items {
		c := items[i].Counts
		if score := c.AllReactions() + 2*(c.Replies+c.Reposts+c.Quotes); score > 0 {
			drawn = append(drawn, scored{items[i].Key, score})
		}
	}
	slices.SortFunc(drawn, func(a, b scored) int { return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(a.key, b.key)) })
	best := make([]eventlog.SortKey, min(len(drawn), ranking.MaxKept))
	for i := range best {
		best[i] = drawn[i].key
	}
	return best, nil
}
