package client_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/client"
	"github.com/millrace/millrace/post"
)

func TestThreadsRankingsAndTrends(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	root := &post.Ref{ID: "talk"}
	for _, p := range []post.Post{
		{ID: "talk", Text: "Weirs #millpond"},
		{ID: "talk1", Text: "No", ReplyTo: root},
		{ID: "talk2", Text: "Yes #millpond", ReplyTo: &post.Ref{ID: "talk1"}},
		{ID: "talk3", Text: "See", QuoteOf: root},
		{ID: "talk4", RepostOf: root},
	} {
		p.Author.ID = "by-" + p.ID
		p.Feeds = []string{"talks"}
		_, err := admin.CreatePost(ctx, p)
		require.NoError(t, err)
	}
	_, err := admin.EditPost(ctx, "talk1", map[string]any{"hidden": true})
	require.NoError(t, err)

	view := client.ViewOptions{Viewer: "by-talk4", Wait: true}
	items, err := admin.Items(ctx, []string{"talk", "talk1", "talk2"}, view)
	require.NoError(t, err)
	require.Len(t, items, 2)
	assert.Equal(t, client.ItemCounts{Reposts: 1, Quotes: 1, Reactions: map[string]int{}}, items[0].Counts)
	assert.Equal(t, "talk4", items[0].Viewer.Repost)
	assert.True(t, items[1].Parent.Unavailable)

	thread, err := admin.Thread(ctx, "talk", client.ThreadOptions{Order: "top", Depth: 2})
	require.NoError(t, err)
	assert.Equal(t, "Weirs #millpond", thread.Item.Post.Text)
	assert.True(t, thread.Replies[0].Gone)
	assert.Equal(t, "talk2", thread.Replies[0].Replies[0].Post.ID)

	reposts, err := admin.Reposts(ctx, "talk", client.PageOptions{})
	require.NoError(t, err)
	assert.Equal(t, "by-talk4", reposts.Items[0].Reasons[0].Profile.ID)
	quotes, err := admin.Quotes(ctx, "talk", client.PageOptions{})
	require.NoError(t, err)
	assert.Equal(t, "Weirs #millpond", quotes.Items[0].Quoted.Text)

	hidden, err := admin.HiddenPosts(ctx, client.PageOptions{})
	require.NoError(t, err)
	assert.Contains(t, idsOf(hidden), "talk1")
	item, err := admin.HiddenPost(ctx, "talk1")
	require.NoError(t, err)
	assert.Equal(t, "No", item.Post.Text)

	quoted := client.Ranking{Name: "quoted", Score: "3 * counts.quotes"}
	require.NoError(t, admin.PutRanking(ctx, quoted))
	saved, err := admin.Ranking(ctx, "quoted")
	require.NoError(t, err)
	assert.Equal(t, quoted, saved)
	page, err := admin.Feed(ctx, "talks", client.PageOptions{Rank: "quoted", Limit: 1})
	require.NoError(t, err)
	assert.Equal(t, []string{"talk"}, idsOf(page))
	assert.InDelta(t, 3, page.Items[0].Score, 0)
	require.NoError(t, admin.DeleteRanking(ctx, "quoted"))
	all, err := admin.Rankings(ctx)
	require.NoError(t, err)
	assert.NotContains(t, all, quoted)

	trends, err := admin.Trends(ctx, client.TrendOptions{ViewOptions: view, Limit: 200})
	require.NoError(t, err)
	assert.Contains(t, trends, client.Trend{Name: "millpond", Authors: 2, Item: client.Item{Score: 4}})
}
