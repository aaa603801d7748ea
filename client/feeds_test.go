package client_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/client"
	"github.com/millrace/millrace/post"
)

func TestFeeds(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	const feed = "club/1"
	require.NoError(t, admin.SetFeedPrivate(ctx, feed, true))
	require.NoError(t, admin.Follow(ctx, "member", client.Follow{Feed: feed}))
	for _, id := range []string{"club1", "club2"} {
		_, err := admin.CreatePost(ctx, post.Post{ID: id, Author: post.Author{ID: "host"}, Text: "Hello", Feeds: []string{feed}})
		require.NoError(t, err)
	}
	seen, err := admin.PostFor(ctx, "club1", "member")
	require.NoError(t, err)
	assert.Equal(t, post.Followers, seen.Visibility)
	_, err = admin.PostFor(ctx, "club1", "")
	assert.Equal(t, "post_not_found", problemOf(t, err).Code)

	require.NoError(t, admin.RemoveFromFeed(ctx, feed, "club1"))
	page, err := admin.Feed(ctx, feed, client.PageOptions{Viewer: "member"})
	require.NoError(t, err)
	assert.True(t, page.Private)
	assert.Equal(t, []string{"club2"}, idsOf(page))

	require.NoError(t, admin.EmptyFeed(ctx, feed))
	page, err = admin.Feed(ctx, feed, client.PageOptions{Viewer: "member"})
	require.NoError(t, err)
	assert.Empty(t, page.Items)
}
