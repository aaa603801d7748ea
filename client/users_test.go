package client_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/client"
	"github.com/millrace/millrace/post"
)

func TestAPrivateAccountWithTokens(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	signIn := func(user string) client.Client {
		token, err := admin.CreateToken(ctx, user, client.TokenOptions{Scopes: []string{"read", "write"}, Life: time.Minute})
		require.NoError(t, err)
		return client.Client{URL: admin.URL, Key: token.Token}
	}
	ids := func(page client.RelationPage, err error) (ids []string) {
		require.NoError(t, err)
		for _, item := range page.Items {
			ids = append(ids, item.ID)
		}
		return ids
	}
	var all client.PageOptions
	shy, keen := signIn("shy"), signIn("keen")

	made, err := shy.CreatePostOnce(ctx, "first", post.Post{Text: "Hello"})
	require.NoError(t, err)
	again, err := shy.CreatePostOnce(ctx, "first", post.Post{Text: "Hello"})
	require.NoError(t, err)
	assert.Equal(t, made.ID, again.ID)
	_, err = shy.EditUser(ctx, "shy", map[string]any{"handle": "wren", "private": true, "pinned": []string{made.ID}})
	require.NoError(t, err)
	require.NoError(t, shy.Follow(ctx, "shy", client.Follow{User: "idol"}))

	pending, err := keen.FollowOrAsk(ctx, "keen", client.Follow{User: "shy"})
	require.NoError(t, err)
	assert.True(t, pending)
	require.NoError(t, admin.Follow(ctx, "pest", client.Follow{User: "shy"}))
	assert.Equal(t, []string{"shy"}, ids(keen.SentRequests(ctx, "keen", all)))
	require.NoError(t, shy.Reject(ctx, "shy", "pest"))
	assert.Equal(t, []string{"keen"}, ids(shy.Requests(ctx, "shy", all)))
	require.NoError(t, shy.Approve(ctx, "shy", "keen"))
	assert.Equal(t, []string{"idol"}, ids(keen.Following(ctx, "shy", all)))

	users, err := keen.UsersByHandle(ctx, []string{"wren"}, client.UserOptions{})
	require.NoError(t, err)
	assert.Equal(t, []client.User{{
		Author:  post.Author{ID: "shy", Handle: "wren"},
		Private: true,
		Pinned:  []string{made.ID},
		Counts:  client.UserCounts{Followers: 1, Following: 1, Posts: 1},
		Viewer:  &client.Standing{Following: true},
	}}, users)
	suggested, err := keen.Suggestions(ctx, "keen", all)
	require.NoError(t, err)
	require.Len(t, suggested.Items, 1)
	assert.Equal(t, "idol", suggested.Items[0].User.ID)

	require.NoError(t, shy.RemoveFollower(ctx, "shy", "keen"))
	assert.Empty(t, ids(shy.Followers(ctx, "shy", all)))
	require.NoError(t, shy.Block(ctx, "shy", "pest"))
	require.NoError(t, shy.Mute(ctx, "shy", "keen"))
	assert.Equal(t, []string{"pest"}, ids(shy.Blocks(ctx, "shy", all)))
	assert.Equal(t, []string{"keen"}, ids(shy.Mutes(ctx, "shy", all)))

	require.NoError(t, admin.RevokeTokens(ctx, "keen"))
	_, err = keen.User(ctx, "shy", client.UserOptions{})
	assert.Equal(t, "token_revoked", problemOf(t, err).Code)
}
