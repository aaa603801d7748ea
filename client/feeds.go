package client

import (
	"context"
	"iter"
	"net/http"
	"net/url"

	"github.com/millrace/millrace/post"
)

// SetFeedPrivate makes a feed private, or open. A post that names a private feed is shown only to the feed's followers,
// and a followers-only post may name no other feed. Earlier posts keep their visibility.
func (c Client) SetFeedPrivate(ctx context.Context, feed string, private bool) error {
	return c.send(ctx, http.MethodPut, Path("feeds", feed), map[string]bool{"private": private})
}

// FeedSettings are those of a named feed.
type FeedSettings struct {
	ID      string `json:"id"`
	Private bool   `json:"private"`
	// Writable lets any user post to it with their token, while it is not private.
	Writable bool `json:"writable,omitempty"`
	// Pinned are the ids of the posts that are shown above the others.
	Pinned  []string     `json:"pinned,omitempty"`
	Bluesky *BlueskyFeed `json:"bluesky,omitempty"`
}

// BlueskyFeed makes the server a feed's generator for Bluesky.
type BlueskyFeed struct {
	// Name is the key of the feed's record, and Publisher the DID of the account that has it.
	Name      string `json:"name"`
	Publisher string `json:"publisher"`
	// Rank names a ranking, such as "top". Without one, the newest posts come first.
	Rank string `json:"rank,omitempty"`

	// The server sets these: the record's address, the DID that the record must name, and where Bluesky will ask.
	URI      string `json:"uri,omitempty"`
	Service  string `json:"service,omitempty"`
	Endpoint string `json:"endpoint,omitempty"`
}

// FeedChange changes those of a feed's settings that are not nil.
type FeedChange struct {
	Private  *bool `json:"private,omitempty"`
	Writable *bool `json:"writable,omitempty"`
	// Pinned, if empty but not nil, unpins all.
	Pinned  []string     `json:"pinned,omitzero"`
	Bluesky *BlueskyFeed `json:"-"`
	// Unpublish removes the feed's Bluesky setting.
	Unpublish bool `json:"-"`
}

// ChangeFeed changes a feed's settings, and returns them all. An empty change only reads them.
func (c Client) ChangeFeed(ctx context.Context, feed string, change FeedChange) (FeedSettings, error) {
	body := struct {
		FeedChange
		// NewBluesky points at nil to send null.
		NewBluesky **BlueskyFeed `json:"bluesky,omitempty"`
	}{FeedChange: change}
	if change.Bluesky != nil || change.Unpublish {
		body.NewBluesky = &change.Bluesky
	}
	return Call[FeedSettings](ctx, c, http.MethodPut, Path("feeds", feed), body)
}

// Feeds yields the feeds that have settings, by name. An error is the last that it yields.
func (c Client) Feeds(ctx context.Context) iter.Seq2[FeedSettings, error] {
	return list[FeedSettings](ctx, c, Path("feeds"), url.Values{})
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
