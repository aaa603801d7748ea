package main

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/client"
	"github.com/millrace/millrace/post"
	"github.com/millrace/millrace/rule"
)

func TestSearchPrintsPostsAndCounts(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	sh.use(startServer(t, t.TempDir()))
	var posts strings.Builder
	for i, day := range []int{1, 1, 3, 20} {
		fmt.Fprintf(&posts, `{"id":"p%d","author":"ada","text":"otter","created_at":"2020-01-%02dT10:00:00Z"}`+"\n", i, day)
	}
	sh.write("posts.jsonl", posts.String())
	sh.ok("import", "posts", "posts.jsonl")

	var ids []string
	out := sh.ok("search", "otter", "--until", "2020-01-10", "--limit", "2")
	eachLine(t, strings.NewReader(out), func(p post.Post) { ids = append(ids, p.ID) })
	assert.Equal(t, []string{"p2", "p1"}, ids)
	assert.Empty(t, sh.ok("search", "otter", "--since", "7d"))

	bar := strings.Repeat("█", 20)
	assert.Equal(t, "UTC         posts\n"+
		"2020-01-01      2  "+bar+bar+"\n"+
		"2020-01-02      0\n"+
		"2020-01-03      1  "+bar+"\n"+
		"…               0\n"+
		"2020-01-20      1  "+bar+"\n"+
		"total           4\n", sh.ok("search", "otter", "--counts", "--interval", "day"))

	sh.ok("streams", "create", "s")
	sh.ok("rules", "add", "s", "otter", "--backfill", "36500d")
	assert.Contains(t, sh.run("", "rules", "add", "s", "otter", "--backfill", "1d").stderr, "no new backfill")
}

func TestPastAndLiveMeetAcrossSIGKILL(t *testing.T) {
	t.Parallel()
	rng := rand.New(rand.NewPCG(3, 4))
	ctx := t.Context()
	data := t.TempDir()
	const archiving = "--archive-after=1ms"
	server := startServer(t, data, archiving)
	var all []post.Post
	send := func(count int) {
		var body strings.Builder
		for range count {
			words := []string{"otter", "sea", "river", "zoo"}
			p := post.Post{ID: fmt.Sprint(len(all)), Text: words[rng.IntN(4)] + " " + words[rng.IntN(4)]}
			all = append(all, p)
			fmt.Fprintf(&body, `{"id":%q,"author":"ada","text":%q}`+"\n", p.ID, p.Text)
		}
		_, err := client.Call[struct{}](ctx, server.Client, http.MethodPost, "/v1/ingest", []byte(body.String()))
		require.NoError(t, err)
	}
	progress := func() *client.Backfill {
		s, err := client.Call[client.Stream](ctx, server.Client, http.MethodGet, "/v1/streams/s", nil)
		require.NoError(t, err)
		return s.State.Backfill
	}
	send(12_000)
	_, err := client.Call[struct{}](ctx, server.Client, http.MethodPut, "/v1/streams/s", []byte(`{"feed":"saved"}`))
	require.NoError(t, err)

	rules := []string{"otter -zoo", `"sea river"`, "contains:zo", "sea OR river"}
	interrupted := 0
	for i := 0; i < len(rules); i++ {
		value := rules[i]
		change := client.RuleChange{Add: []client.Rule{{ID: value, Value: value}}, Backfill: time.Hour}
		_, err := server.ChangeRules(ctx, "s", change)
		require.NoError(t, err)
		send(100)
		// The server dies once the backfill has found some more posts, wherever it then is.
		first := progress()
		for now := first; now != nil && now.Posts == first.Posts; now = progress() {
			send(1)
		}
		if progress() != nil {
			interrupted++
		}
		server.Kill()
		server = startServer(t, data, archiving)
		// Every backfill so far may have been quicker than this test.
		if interrupted == 0 && i == len(rules)-1 && i < 20 {
			rules = append(rules, fmt.Sprint("otter -word", i))
		}
	}
	require.NotZero(t, interrupted)
	for progress() != nil {
		send(1)
	}

	past := map[string][]string{}
	live := map[string][]string{}
	for e, err := range server.Events(ctx, "s", client.ReadOptions{Cursor: "start", NoFollow: true}) {
		require.NoError(t, err)
		for _, r := range e.MatchingRules {
			if e.Backfill {
				past[r.ID] = append(past[r.ID], e.ID)
			} else {
				live[r.ID] = append(live[r.ID], e.ID)
			}
		}
	}
	for _, value := range rules {
		parsed, err := rule.Parse(value)
		require.NoError(t, err)
		var want, found []string
		for i := range all {
			if parsed.Matches(&all[i]) {
				want = append(want, all[i].ID)
			}
		}
		require.True(t, slices.Equal(want, slices.Concat(past[value], live[value])),
			"%s: want %d, got %d past and %d live", value, len(want), len(past[value]), len(live[value]))

		query := client.Query{Rule: value}
		for item, err := range server.SearchAll(ctx, query, client.PageOptions{Limit: 200, Wait: true}) {
			require.NoError(t, err)
			found = append(found, item.Post.ID)
		}
		slices.Reverse(found)
		require.True(t, slices.Equal(want, found), "%s: want %d, found %d", value, len(want), len(found))
		counts, err := server.Count(ctx, query, client.CountOptions{})
		require.NoError(t, err)
		require.Equal(t, len(want), counts.Total, value)
	}
}
