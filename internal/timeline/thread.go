package timeline

import (
	"cmp"
	"context"
	"slices"

	"github.com/millrace/millrace/internal/store/poststore"
)

// The limits of one page of a thread. A thread itself may be of any depth and size.
const (
	// MaxDepth is the most levels of replies.
	MaxDepth = 20
	// MaxAncestors are the nearest ones.
	MaxAncestors = 100
	// MaxThreadReplies is for all levels together, which are filled from the top.
	MaxThreadReplies = 500
)

// ThreadQuery asks for a page of the conversation around a post.
type ThreadQuery struct {
	ID, Viewer string
	// From says where in the post's replies to start, and in which order all levels are.
	From ReplyCursor
	// Depth is how many levels of replies to give, and Limit the most replies to each post.
	Depth, Limit int
}

// Thread is a post with what it replies to, and its replies.
type Thread struct {
	// Ancestors are the oldest first.
	Ancestors []Item
	Node
}

// Node is a post in a thread. One that cannot be shown, but has replies that can, is an [UnavailablePost].
type Node struct {
	Item
	Replies []Node
	// Next is nil unless there are more replies.
	Next *ReplyCursor
}

// Thread returns a page of a thread. It refuses a post that is not for the viewer exactly as one that does not exist,
// unless it is a stub above replies that are.
func (s *Service) Thread(ctx context.Context, q ThreadQuery) (*Thread, error) {
	b, err := s.newBuilder(ctx, List{Viewer: q.Viewer})
	if err != nil {
		return nil, err
	}
	defer b.release()
	t := threadBuilder{pageBuilder: b, query: q, seen: map[string]bool{}}
	thread := new(Thread)
	parent, err := t.addRoot(ctx, &thread.Node)
	if err != nil {
		return nil, err
	}
	if err := t.addReplies(ctx, &thread.Node); err != nil {
		return nil, err
	}
	thread.Ancestors, err = t.ancestors(ctx, parent)
	return thread, err
}

type threadBuilder struct {
	*pageBuilder
	query ThreadQuery
	// seen are the posts in the page. Replies can form a circle, by an edit or by naming a post before it exists.
	seen map[string]bool
	// replies is how many the page has, and looks how many keys have been examined for it.
	replies, looks int
}

// addRoot fills in the post that was asked for, and returns the id of its parent.
func (t *threadBuilder) addRoot(ctx context.Context, root *Node) (parent string, err error) {
	id := t.query.ID
	c, item, visible, err := t.find(ctx, id)
	if err != nil {
		return "", err
	}
	t.seen[id] = true
	if !visible {
		if err := t.checkGone(ctx, id, c); err != nil {
			return "", err
		}
	}
	root.Item = item
	if err := t.completeNodes(ctx, []*Node{root}); err != nil {
		return "", err
	}
	return t.parentOf(ctx, id, c)
}

// find returns the item of a post, or a stub if the viewer may not see it.
func (t *threadBuilder) find(ctx context.Context, id string) (c *cachedPost, item Item, visible bool, err error) {
	cached, err := t.lookUp(ctx, []string{id})
	if err != nil {
		return nil, item, false, err
	}
	item, visible, err = t.itemByID(ctx, cached[0])
	if !visible {
		item = stubItem(id, cached[0].Author)
	}
	return cached[0], item, visible, err
}

func stubItem(id, author string) Item {
	return Item{ID: id, Post: UnavailablePost(id), isStub: true, about: about{author: author}}
}

// checkGone refuses a post that cannot be shown, unless it has replies and is either gone for everyone or a reply
// itself. Such a reply is a stub in its parent's thread, whose cursor must lead somewhere.
func (t *threadBuilder) checkGone(ctx context.Context, id string, c *cachedPost) error {
	if c.key != 0 && !c.Unstored && c.Targets[poststore.Reply].ID == "" {
		ofPost, postErr := t.posts.RestrictionOf(ctx, []byte(id))
		ofAuthor, authorErr := t.viewer.restrictionOf(ctx, c.Author)
		if err := cmp.Or(postErr, authorErr); err != nil || (ofPost|ofAuthor)&gone == 0 {
			return cmp.Or(err, poststore.NotFound())
		}
	}
	hasReplies, err := t.hasReplies(ctx, id, c.Author)
	if err != nil || hasReplies {
		return err
	}
	restriction, err := t.posts.RestrictionOf(ctx, []byte(id))
	if restriction&poststore.Deleted != 0 {
		return poststore.WasDeleted()
	}
	return cmp.Or(err, poststore.NotFound())
}

func (t *threadBuilder) parentOf(ctx context.Context, id string, c *cachedPost) (string, error) {
	if c.key != 0 {
		return c.Targets[poststore.Reply].ID, nil
	}
	return t.posts.ParentOfDeleted(ctx, id)
}

// ancestors returns a post and those that it replies to, the oldest first.
func (t *threadBuilder) ancestors(ctx context.Context, id string) ([]Item, error) {
	var nodes []*Node
	for id != "" && !t.seen[id] && len(nodes) < MaxAncestors && t.bytes < fullPageBytes {
		t.seen[id] = true
		c, item, _, err := t.find(ctx, id)
		if err != nil {
			return nil, err
		}
		nodes = append(nodes, &Node{Item: item})
		t.bytes += item.bytes()
		if id, err = t.parentOf(ctx, id, c); err != nil {
			return nil, err
		}
	}
	if err := t.completeNodes(ctx, nodes); err != nil {
		return nil, err
	}
	items := make([]Item, 0, len(nodes))
	for _, node := range slices.Backward(nodes) {
		items = append(items, node.Item)
	}
	return items, nil
}

// addReplies fills the levels below the root, one after another.
func (t *threadBuilder) addReplies(ctx context.Context, root *Node) error {
	level := []*Node{root}
	from := t.query.From
	for depth := 0; len(level) > 0; depth++ {
		var below []*Node
		for _, node := range level {
			if err := t.expand(ctx, node, from, depth); err != nil {
				return err
			}
			for i := range node.Replies {
				below = append(below, &node.Replies[i])
			}
		}
		if err := t.completeNodes(ctx, below); err != nil {
			return err
		}
		level = below
		from = ReplyCursor{Order: from.Order}
	}
	return nil
}

// expand gives a node its replies if the page has room, and a cursor for those that are left.
func (t *threadBuilder) expand(ctx context.Context, node *Node, from ReplyCursor, depth int) (err error) {
	if !node.Counts.possible[poststore.Reply] {
		return nil
	}
	limit := min(t.query.Limit, MaxThreadReplies-t.replies)
	isFull := depth > 0 && (t.looks >= t.config.MostLooks || t.bytes >= fullPageBytes)
	if depth < t.query.Depth && limit > 0 && !isFull {
		return t.fillReplies(ctx, node, from, limit)
	}
	more := node.isStub || node.Counts.Replies > 0 && len(t.view.excluded) == 0
	if !more {
		more, err = t.hasReplies(ctx, node.ID, node.author)
	}
	if more {
		node.Next = &from
	}
	return err
}

// completeNodes is complete for nodes. A stub gets only the number of its replies, and only if those are public.
func (t *threadBuilder) completeNodes(ctx context.Context, nodes []*Node) error {
	items := make([]Item, len(nodes))
	for i, node := range nodes {
		items[i] = node.Item
	}
	if err := t.complete(ctx, items); err != nil {
		return err
	}
	for i, node := range nodes {
		if !node.isStub {
			node.Item = items[i]
			continue
		}
		acts := actCounts{possible: items[i].Counts.possible}
		if !items[i].Counts.private {
			acts.Replies = items[i].Counts.Replies
		}
		node.Counts = newCounts(acts, nil)
	}
	return nil
}
