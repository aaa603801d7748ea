package client_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/client"
	"github.com/millrace/millrace/post"
)

func TestNotificationsAreHeardListedAndMarked(t *testing.T) {
	ctx := t.Context()
	write := func(p post.Post) {
		_, err := admin.CreatePost(ctx, p)
		require.NoError(t, err)
	}
	write(post.Post{ID: "told/1", Author: post.Author{ID: "told"}, Text: "Hello"})
	heard := map[string]client.ScreenEvent{}
	for e, err := range admin.Screen(ctx, "told", client.ScreenOptions{Posts: []string{"told/1"}}) {
		require.NoError(t, err)
		if len(heard) == 0 {
			require.Equal(t, "ready", e.Type)
			write(post.Post{ID: "told/2", Author: post.Author{ID: "teller"}, Text: "Hi", ReplyTo: &post.Ref{ID: "told/1"}})
		}
		heard[e.Type] = e
		if heard["counts"].Type != "" && heard["notification"].Type != "" {
			break
		}
	}
	assert.Equal(t, 1, heard["counts"].Counts.Replies)
	assert.Equal(t, 1, heard["notification"].Unread)

	page, err := admin.Notifications(ctx, "told", client.PageOptions{}, "reply", "quote")
	require.NoError(t, err)
	require.Equal(t, []client.Notification{*heard["notification"].Notification}, page.Items)
	assert.Equal(t, "Hi", page.Items[0].Post.Text)
	actors, err := admin.NotificationActors(ctx, "told", page.Items[0].ID, client.PageOptions{})
	require.NoError(t, err)
	assert.Equal(t, []post.Author{{ID: "teller"}}, actors.Items)
	unread, err := admin.MarkRead(ctx, "told", page.Newest)
	require.NoError(t, err)
	assert.Equal(t, []int{1, 0}, []int{page.Unread, unread})
}
