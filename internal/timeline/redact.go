package timeline

import (
	"cmp"
	"context"
	"slices"

	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/internal/store/graph"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/post"
)

// bodyOf reduces the posts inside a cached post's body to their ids, where anyone or this reader may not see them.
func (b *pageBuilder) bodyOf(ctx context.Context, c *cachedPost) (string, error) {
	suspect := func(p poststore.Probe) bool {
		ofPost, ofAuthor := b.posts.Suspects(p)
		return ofPost|ofAuthor != 0
	}
	blocked := func(user string) bool { return b.view.excluded[user] == graph.Block }
	carriesNothingWithheld := len(c.carried) == 0 ||
		!c.hasBareRepost && !slices.ContainsFunc(c.carried, suspect) && !slices.ContainsFunc(c.Carried, blocked)
	if carriesNothingWithheld && (!b.posts.ScrubsGeo() || !b.posts.MayScrub([]byte(c.body))) {
		return c.body, nil
	}
	body, err := b.posts.Redact(ctx, &c.Header, []byte(c.body))
	if err != nil {
		return "", err
	}
	body, err = b.withoutBlocked(ctx, b.view, &c.Header, body)
	return string(body), err
}

// withoutBlocked reduces to their ids the posts inside a body whose authors block the reader, or are blocked by them.
func (s *Service) withoutBlocked(ctx context.Context, v *view, h *poststore.Header, body []byte) ([]byte, error) {
	var failure error
	authorOf := func(outer *post.Post, ref *post.Ref) string {
		if ref.Post != nil {
			return ref.Post.Author.ID
		}
		if ref != outer.RepostOf || len(v.excluded) == 0 || !native.HasContent(outer) {
			return ""
		}
		author, err := s.posts.AuthorOf(ctx, ref.ID)
		failure = cmp.Or(failure, err)
		return author
	}
	body, err := native.Rewrite(body, func(p *post.Post) *post.Post {
		for _, outer := range append(poststore.Carried(p), p) {
			for _, ref := range outer.Refs() {
				if ref != nil && v.excluded[authorOf(outer, ref)] == graph.Block {
					poststore.Withdraw(outer, ref, outer == p && h.OwnWords)
				}
			}
		}
		return p
	})
	return body, cmp.Or(failure, err)
}
