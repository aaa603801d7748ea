package client_test

import (
	"io"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/client"
	"github.com/millrace/millrace/post"
)

func TestReactions(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	const id, fan = "liked/1", "fan/1"
	_, err := admin.CreatePost(ctx, post.Post{ID: id, Author: post.Author{ID: "liked"}, Text: "Hello"})
	require.NoError(t, err)
	sent, err := admin.AddReactions(ctx, []client.Reaction{{Post: id, User: fan, Kind: "like"}, {Post: id}, {Post: id, User: "b", Kind: "like"}})
	require.NoError(t, err)
	assert.Equal(t, 2, sent.Accepted)
	assert.Equal(t, 1, sent.Rejected[0].Index)
	_, err = admin.ImportReactions(ctx, []client.Reaction{{Post: id, User: "old", Kind: "like", CreatedAt: time.Unix(1e9, 0)}})
	require.NoError(t, err)
	require.NoError(t, admin.React(ctx, client.Reaction{Post: id, User: fan, Kind: "👍/👎"}, client.ReactOptions{Exclusive: true}))
	require.NoError(t, admin.Unreact(ctx, client.Reaction{Post: id, User: "b", Kind: "like"}, client.ReactOptions{Wait: true}))

	page, err := admin.PostReactions(ctx, id, "like", client.PageOptions{})
	require.NoError(t, err)
	require.Len(t, page.Items, 1)
	assert.Equal(t, "old", page.Items[0].User.ID)
	assert.Equal(t, int64(1e9), page.Items[0].CreatedAt.Unix())
	page, err = admin.UserReactions(ctx, fan, "", client.PageOptions{})
	require.NoError(t, err)
	require.Len(t, page.Items, 1)
	assert.Equal(t, []string{id, "👍/👎"}, []string{page.Items[0].PostID, page.Items[0].Kind})
	assert.Equal(t, "Hello", page.Items[0].Post.Text)
	assert.Equal(t, map[string]int{"like": 1, "👍/👎": 1}, page.Items[0].Counts.Reactions)

	export, err := admin.ExportUser(ctx, fan)
	require.NoError(t, err)
	defer export.Close()
	lines, err := io.ReadAll(export)
	require.NoError(t, err)
	assert.Contains(t, string(lines), `"kind":"👍/👎"`)
}
