package main

import (
	"context"
	"html"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/client"
	"github.com/millrace/millrace/post"
)

// slowMachine matches NATS's warnings that it was held up for some seconds.
var slowMachine = regexp.MustCompile(`.*"level":"WARN".*(Readloop processing time|[tT]ook too long|cannot append; trying again).*`)

func TestTheDemoShowsEveryPartAndLeavesNothing(t *testing.T) {
	t.Parallel()
	needsPrograms(t, "bash")
	s := newShell(t)
	temp := t.TempDir()
	s.env = []string{"TMPDIR=" + temp, "MILLRACE_DATA=" + filepath.Join(s.dir, "real"), "MILLRACE_ARCHIVE=real-archive",
		"MILLRACE_RETENTION=nonsense", "MILLRACE_ADMIN_KEY=the-real-servers-key"}
	demo := s.serve("millrace serve --demo --data also-real")
	assert.NotEqual(t, "the-real-servers-key", demo.Key)
	assert.Len(t, namesIn(t, temp), 1)

	checkDemoStreams(t, demo.Client)
	checkDemoTimelines(t, demo.Client)
	checkDemoSpotlight(t, demo.Client)
	checkDemoComments(t, demo.Client)

	printed, err := demo.stop()
	require.NoError(t, err, printed)
	assert.Len(t, demoLink.FindAllString(printed, -1), 1)
	assert.Regexp(t, `http://127\.0\.0\.1:\d+/social/`, printed)
	assert.Contains(t, printed, "The demo ignores --data.")
	assert.NotRegexp(t, `"level":"(WARN|ERROR)"`, slowMachine.ReplaceAllString(printed, ""))
	assert.Empty(t, namesIn(t, temp))
	assert.Empty(t, namesIn(t, s.dir))
}

func namesIn(t *testing.T, dir string) []os.DirEntry {
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	return entries
}

// awaitPost reads a stream from its start until a post will do.
func awaitPost(t *testing.T, c client.Client, stream string, enough func(*post.Post) bool) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	for event, err := range c.Events(ctx, stream, client.ReadOptions{Cursor: "start"}) {
		require.NoError(t, err, stream)
		if event.Post != nil && enough(event.Post) {
			return
		}
	}
}

func checkDemoStreams(t *testing.T, c client.Client) {
	languages := map[string]bool{}
	sources := map[string]bool{}
	awaitPost(t, c, "everything", func(p *post.Post) bool {
		for _, link := range p.Links {
			require.True(t, strings.HasPrefix(link.URL, "http://127.0.0.1:"), link.URL)
		}
		languages[p.Lang], sources[p.Source] = true, true
		return len(languages) >= 6 && sources["firehose"] && sources["blog"]
	})
	for _, stream := range []string{"wildlife", "kitchen", "around-town", "customer-alerts"} {
		awaitPost(t, c, stream, func(*post.Post) bool { return true })
	}
	awaitPost(t, c, "shared-links", func(p *post.Post) bool {
		return len(p.Links) > 0 && strings.Contains(p.Links[0].ExpandedURL, "/articles/") && p.Links[0].Title != ""
	})
}

func checkDemoTimelines(t *testing.T, c client.Client) {
	home, err := c.Home(t.Context(), "ada", client.PageOptions{Limit: 100, Wait: true})
	require.NoError(t, err)
	assert.Len(t, home.Items, 100)
	assert.True(t, slices.ContainsFunc(home.Items, func(i client.Item) bool { return i.Post.Author.ID != "ada" }))
}

func checkDemoSpotlight(t *testing.T, c client.Client) {
	assert.EventuallyWithT(t, func(collect *assert.CollectT) {
		view, err := client.Call[struct {
			District struct{ Name string }
			Entries  []struct{ User string }
		}](t.Context(), c, http.MethodGet, client.Path("spotlight", "views", "ada"), nil)
		require.NoError(collect, err)
		assert.Equal(collect, "Paris", view.District.Name)
		assert.GreaterOrEqual(collect, len(view.Entries), 6)
	}, time.Minute, 50*time.Millisecond)
}

func checkDemoComments(t *testing.T, c client.Client) {
	require.EventuallyWithT(t, func(collect *assert.CollectT) {
		counts, err := client.Call[map[string]int](t.Context(), c, http.MethodGet, client.Path("comments", "counts"), nil)
		require.NoError(collect, err)
		for _, state := range []string{"delivered", "held", "spam", "awaiting_moderation", "failed"} {
			assert.Positive(collect, counts[state], state)
		}
	}, time.Minute, 50*time.Millisecond)
	list, err := client.Call[struct{ Comments []struct{ URL, Text string } }](t.Context(), c, http.MethodGet,
		client.Path("comments")+"?state=delivered", nil)
	require.NoError(t, err)
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, list.Comments[0].URL, nil)
	require.NoError(t, err)
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	article, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	assert.Contains(t, html.UnescapeString(string(article)), list.Comments[0].Text)
}
