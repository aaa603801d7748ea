package syndication_test

import (
	"strings"
	"testing"
	"time"

	"github.com/mmcdole/gofeed"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/codec/syndication"
	"github.com/millrace/millrace/post"
)

func TestUpdatedFollowsEditsAndNotTheFuture(t *testing.T) {
	newYear := func(year int) time.Time { return time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC) }
	var out strings.Builder
	require.NoError(t, syndication.Write(&out, "atom", &syndication.Feed{ID: "f", Now: newYear(2026), Posts: []post.Post{
		{ID: "future", CreatedAt: newYear(9999)},
		{ID: "newest", CreatedAt: newYear(2022)},
		{ID: "edited", CreatedAt: newYear(2020), EditedAt: newYear(2024)},
	}}))
	feed, err := gofeed.NewParser().ParseString(out.String())
	require.NoError(t, err)
	assert.Equal(t, "2024-01-01T00:00:00Z", feed.Updated)
	assert.Equal(t, "2022-01-01T00:00:00Z", feed.Items[1].Updated)
	assert.Equal(t, "2020-01-01T00:00:00Z", feed.Items[2].Published)
	assert.Equal(t, "2024-01-01T00:00:00Z", feed.Items[2].Updated)
}
