package poststore

import (
	"slices"

	"github.com/millrace/millrace/internal/eventlog"
)

// askedOfNewPost are the terms by which the writer looks for an earlier version of a post, and for shares that came
// before it.
var askedOfNewPost = [...]termKind{isOriginal, isRepost, sharesPost}

// unseenPosts knows which of a transaction's new posts the index has none of those terms for. That is nearly all, and
// asking the Bloom filters about them together takes a fraction of the time.
type unseenPosts struct {
	// posts are those still to come, in the log's order.
	posts []unseenPost
}

type unseenPost struct {
	position eventlog.Position
	term     idTerm
}

// findUnseen prepares for the events of some frames, and returns how many of them bring this partition a new post.
func (w *writer) findUnseen(frames []*eventlog.Frame) (newPosts int) {
	events := 0
	for _, f := range frames {
		events += f.Len()
	}
	posts := make([]unseenPost, 0, events)
	for e := range eventlog.EventsOf(frames, eventlog.PostCreated, eventlog.PostImported) {
		if w.index.Tx().OwnsBytes(e.ID) {
			posts = append(posts, unseenPost{e.Position, termOfID(isOriginal, e.ID)})
		}
	}
	possible := w.index.MayHaveEach(func(yield func([]byte) bool) {
		var term idTerm
		for _, p := range posts {
			for _, kind := range askedOfNewPost {
				term = p.term.as(kind)
				if !yield(term[:]) {
					return
				}
			}
		}
	})
	w.unseen.posts = posts[:0]
	for i, p := range posts {
		if !slices.Contains(possible[i*len(askedOfNewPost):][:len(askedOfNewPost)], true) {
			w.unseen.posts = append(w.unseen.posts, p)
		}
	}
	return len(posts)
}

// rulesOut reports whether the index is known to lack a term, while the event at a position is applied.
func (u *unseenPosts) rulesOut(at eventlog.Position, term idTerm) bool {
	for len(u.posts) > 0 && u.posts[0].position < at {
		u.posts = u.posts[1:]
	}
	return len(u.posts) > 0 && u.posts[0].term == term.as(isOriginal) && slices.Contains(askedOfNewPost[:], termKind(term[0]))
}
