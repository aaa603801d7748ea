package reactions

import (
	"context"

	"github.com/millrace/millrace/internal/store/poststore"
)

// Reading a post's header takes a block of posts off the disk, which costs many times as much as a reaction. So what
// never changes of a post that is stored for good is cached on its own.

// lastingPost is that part.
type lastingPost struct {
	author string
	// plain is set unless it is a repost or followers-only. Its author is then all that decides whether the public may
	// see it.
	plain bool
}

func (s *Store) remember(id string, h *poststore.Header) {
	if h.ExpiresAt == 0 {
		s.lasting.Set(id, lastingPost{author: h.Author, plain: !h.Private && h.RepostOf == ""})
	}
}

// FindPost is [poststore.Store.FindHeader] through that cache. Of a public post it may give only the id and the author,
// even if the post has been deleted since. That is enough to ask whether the public may see it.
func (s *Store) FindPost(ctx context.Context, id string) (poststore.Stored, error) {
	if post, cached := s.lasting.GetIfPresent(id); cached && post.plain {
		return poststore.Stored{ID: id, Version: 1, Header: poststore.Header{Author: post.author}}, nil
	}
	stored, err := s.posts.FindHeader(ctx, id)
	if stored.Version != 0 {
		s.remember(id, &stored.Header)
	}
	return stored, err
}
