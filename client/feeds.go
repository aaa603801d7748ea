package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/millrace/millrace/post"
)

// SetFeedPrivate makes a feed private, or open. A post that names a private feed is shown only to the feed's followers,
// and a followers-only post may name no other feed. Earlier posts keep their visibility.
func (c Client) SetFeedPrivate(ctx context.Context, feed string, private bool) error {
	return c.send(ctx, http.MethodPut, Path("feeds", feed), map[string]bool{"private": private})
}

// RemoveFromFeed takes a post, or one repost, out of a feed for good. It does not delete the post.
func (c Client) RemoveFromFeed(ctx context.Context, feed, id string) error {
	return c.send(ctx, http.MethodDelete, Path("feeds", feed, "items", id), nil)
}

// EmptyFeed takes all posts out of a feed. It deletes none, and the feed's settings and followers stay.
func (c Client) EmptyFeed(ctx context.Context, feed string) error {
	return c.send(ctx, http.MethodDelete, Path("feeds", feed), nil)
}

// PostFor is [Client.Post] on behalf of a user, or with an empty viewer of the public. A post that they may not see is
// refused as one that does not exist.
func (c Client) PostFor(ctx context.Context, id, viewer string) (post.Post, error) {
	query := url.Values{"viewer": {viewer}}
	return Call[post.Post](ctx, c, http.MethodGet, Path("posts", id)+"?"+query.Encode(), nil)
}
