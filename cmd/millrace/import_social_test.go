package main

import (
	"encoding/json"
	"net/http"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/client"
	"github.com/millrace/millrace/post"
)

type getStreamReport struct {
	Users, Follows, Activities, Comments, Reactions, Rejected int
	NotCarriedOver                                            map[string]int `json:"not_carried_over"`
}

func (s *shell) importGetStream(file string, flags ...string) (report getStreamReport) {
	data, err := os.ReadFile("testdata/getstream/" + file)
	require.NoError(s.t, err)
	got := s.run(string(data), append([]string{"import", "getstream", "--strict"}, flags...)...)
	require.Zero(s.t, got.code, got.stderr)
	require.NoError(s.t, json.Unmarshal([]byte(got.stdout), &report))
	return report
}

func reactionsTo(t *testing.T, c client.Client, id string) (all []string) {
	page, err := c.PostReactions(t.Context(), id, "", client.PageOptions{Wait: true})
	require.NoError(t, err)
	for _, item := range page.Items {
		all = append(all, item.User.ID+" "+item.Kind)
	}
	return all
}

func TestMovingFromGetStream(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	server := startServer(t, t.TempDir())
	sh.use(server)
	c, ctx := server.Client, t.Context()
	stored := func(id string) post.Post {
		p, err := c.Post(ctx, id)
		require.NoError(t, err)
		return p
	}

	t.Run("version 3", func(t *testing.T) {
		want := getStreamReport{Users: 2, Follows: 4, Activities: 6, Comments: 4, Reactions: 3}
		for range 2 {
			report := sh.importGetStream("v3.jsonl")
			assert.Len(t, report.NotCarriedOver, 12)
			assert.Equal(t, 1, report.NotCarriedOver["activities that are private, or visible by a tag"])
			report.NotCarriedOver = nil
			assert.Equal(t, want, report)
		}
		assert.Equal(t, []string{"bob like"}, reactionsTo(t, c, "a1"))
		assert.Equal(t, []string{"cy love"}, reactionsTo(t, c, "c1"))
		assert.Contains(t, sh.ok("export", "reactions"), `{"post":"a1","user":"bob","kind":"bookmark"`)

		a1 := stored("a1")
		assert.Equal(t, "Ada", a1.Author.Name)
		assert.Equal(t, "photo", a1.Type)
		assert.Equal(t, []post.Media{{Type: "image", URL: "https://example.com/o.jpg", ThumbnailURL: "https://example.com/t.jpg"}}, a1.Media)
		assert.Equal(t, &post.Point{Lat: 1.5, Lon: 2.5}, a1.Geo)
		assert.JSONEq(t, `{"camera":"old","filter_tags":["wild"]}`, string(a1.Meta))
		assert.Equal(t, "a1", stored("c1").ReplyTo.ID)
		assert.Equal(t, "c1", stored("c3").ReplyTo.ID)
		assert.Equal(t, "a1", stored("s1").RepostOf.ID)
		assert.Equal(t, "a1", stored("q1").QuoteOf.ID)
		assert.Equal(t, []string{"a1"}, listed(t, c, "/v1/feeds/topic:otters"))
		assert.Equal(t, []string{"a1"}, listed(t, c, "/v1/users/cy/mentions"))
		assert.Subset(t, listed(t, c, "/v1/users/bob/timeline"), []string{"a1", "club1", "c5", "dee1"})

		for _, viewer := range []string{"", "cy", "stranger"} {
			found, err := client.Call[struct{ Items []client.Item }](ctx, c, http.MethodGet, "/v1/search?q=secret&viewer="+viewer, nil)
			require.NoError(t, err)
			assert.Empty(t, found.Items, viewer)
		}
		_, err := c.PostFor(ctx, "a1", "eve")
		assert.Error(t, err)
		requests, err := client.Call[struct{ Items []json.RawMessage }](ctx, c, http.MethodGet, "/v1/users/dee/requests", nil)
		require.NoError(t, err)
		assert.Len(t, requests.Items, 1)

		assert.Equal(t, 5, sh.importGetStream("v3.jsonl", "--public-comments").Comments)
	})

	t.Run("version 2", func(t *testing.T) {
		assert.Equal(t, 2, sh.importGetStream("v2.jsonl").Follows)
		assert.Equal(t, []string{"v1", "k1", "tweet:1", "v3"}, listed(t, c, "/v1/users/vic/timeline"))
		assert.Equal(t, []string{"v1"}, listed(t, c, "/v1/feeds/sport:running"))
		assert.Equal(t, []string{"vic like"}, reactionsTo(t, c, "v1"))
		v1 := stored("v1")
		assert.Equal(t, []string{"Una", "run", "Ten miles"}, []string{v1.Author.Name, v1.Type, v1.Text})
		assert.WithinDuration(t, time.Date(2017, 7, 1, 20, 30, 45, 123e6, time.UTC), v1.CreatedAt, time.Millisecond)
		assert.JSONEq(t, `{"foreign_id":"run:1","miles":10,"object":"route:7"}`, string(v1.Meta))
	})

	t.Run("bad lines", func(t *testing.T) {
		activity := `{"type":"activity","data":{"id":"n1","user_id":"ada","fids":["vault:1"],"text":"x"}}` + "\n"
		got := sh.run(activity+`{"type":"feed","data":{"fid":"vault:1","visibility":"privat"}}`, "import", "getstream")
		assert.Equal(t, 1, got.code)
		assert.Contains(t, got.stderr, "line 2: ")
		_, err := c.Post(ctx, "n1")
		assert.Error(t, err, "a feed that may be private stops the import")

		got = sh.run(activity+"{\n"+`{"type":"story","data":{}}`+"\n"+`{"type":"comment","data":{"id":"x"}}`, "import", "getstream")
		assert.Zero(t, got.code)
		assert.Contains(t, got.stdout, `"activities":1,"comments":0,"reactions":0,"rejected":3`)
		assert.Contains(t, got.stderr, `line 4: a comment needs`)
	})

	t.Run("reactions alone", func(t *testing.T) {
		got := sh.run(`{"post":"a1","user":"old","kind":"like","created_at":"2024-01-02 12:00"}`+"\n{}", "import", "reactions")
		assert.Contains(t, got.stderr, "line 2: ")
		assert.Equal(t, []string{"bob like", "old like"}, reactionsTo(t, c, "a1"))
	})
}
