package timeline

import (
	"cmp"
	"context"
	"slices"

	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/post"
)

// bodyOf reduces the posts inside a cached post's body to their ids, where anyone or this reader may not see them.
func (b *pageBuilder) bodyOf(ctx context.Context, c *cachedPost) (string, error) {
	suspect := func(p poststore.Probe) bool {
		ofPost, ofAuthor := b.posts.Suspects(p)
		return ofPost|ofAuthor != 0
	}
	carriesNothingWithheld := len(c.carried) == 0 ||
		!c.hasBareRepost && !slices.ContainsFunc(c.carried, suspect) && !slices.ContainsFunc(c.Carried, b.viewer.Blocks)
	if carriesNothingWithheld && (!b.posts.ScrubsGeo() || !b.posts.MayScrub([]byte(c.body))) {
		return c.body, nil
	}
	body, err := b.viewer.Redact(ctx, &c.Header, []byte(c.body))
	return string(body), err
}

// withoutBlocked reduces to their ids the posts inside a body whose authors block the reader, or are blocked by them.
func (v *Viewer) withoutBlocked(ctx context.Context, h *poststore.Header, body []byte) ([]byte, error) {
	if len(v.view.excluded) == 0 || !poststore.MayCarry(body) {
		return body, nil
	}
	var failure error
	authorOf := func(outer *post.Post, ref *post.Ref) string {
		if ref.Post != nil {
			return ref.Post.Author.ID
		}
		if ref != outer.RepostOf || !native.HasContent(outer) {
			return ""
		}
		author, err := v.service.posts.AuthorOf(ctx, ref.ID)
		failure = cmp.Or(failure, err)
		return author
	}
	body, err := native.Rewrite(body, func(p *post.Post) *post.Post {
		for _, outer := range append(poststore.Carried(p), p) {
			for _, ref := range outer.Refs() {
				if ref != nil && v.Blocks(authorOf(outer, ref)) {
					poststore.Withdraw(outer, ref, outer == p && h.OwnWords)
				}
			}
		}
		return p
	})
	return body, cmp.Or(failure, err)
}
