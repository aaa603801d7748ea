package e2e_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/client"
	"github.com/millrace/millrace/internal/codec/rulefile"
	"github.com/millrace/millrace/post"
)

func TestHighlightsSayWhereRulesMatchedAsTheyWereThen(t *testing.T) {
	aloneAndInCluster(t, func(t *testing.T, s *testServer) {
		const value = `(otter* OR mink) "mill pond" #wild -heron`
		s.stream("s")
		s.changeRules(rulefile.RuleChange{Add: []rulefile.Rule{{ID: `a "rule"`, Value: value, Tag: "t"}}}).is(200)
		live := s.follow("s", "highlight=true")
		s.call("POST /v1/posts", `{"id":"p","author":"ada","text":"😀 Ötter? Otters! #wild","media":[{"alt":"an otter"}],`+
			`"quote_of":{"id":"q","author":"bob","text":"the Mill  Pond"}}`).is(201)
		want := []post.Highlight{
			{Field: "text", Start: 9, End: 15, Text: "Otters"},
			{Field: "text", Start: 17, End: 22, Text: "#wild"},
			{Field: "media.0.alt", Start: 3, End: 8, Text: "otter"},
			{Field: "quote_of.text", Start: 4, End: 14, Text: "Mill  Pond"},
		}
		assert.Equal(t, want, live.take(1)[0].Highlights)

		s.changeRules(rulefile.RuleChange{Add: []rulefile.Rule{{ID: `a "rule"`, Value: "an"}}}).is(200)
		s.post("later", "an otter")
		s.restart()
		api := client.Client{URL: s.url, Key: adminKey}
		var replayed [][]post.Highlight
		for e, err := range api.Events(t.Context(), "s", client.ReadOptions{Cursor: "start", NoFollow: true, Highlight: true}) {
			require.NoError(t, err)
			if e.Post != nil {
				replayed = append(replayed, e.Highlights)
			}
		}
		assert.Equal(t, [][]post.Highlight{want, {{Field: "text", End: 2, Text: "an"}}}, replayed)

		page, err := api.Search(t.Context(), client.Query{Rule: value, Highlight: true}, client.PageOptions{})
		require.NoError(t, err)
		assert.Equal(t, want, page.Items[0].Highlights)
		assert.Contains(t, s.call("GET /v1/search?q=from:ada&highlight=true", "").is(200).body, `"highlights":[]`)
		assert.NotContains(t, s.call("GET /v1/search?q=otter", "").is(200).body, "highlights")

		s.call("PUT /v1/streams/s", `{"format":"as2"}`).is(200)
		const events = "GET /v1/streams/s/events?cursor=start&follow=false"
		assert.Contains(t, s.call(events+"&highlight=true", "").is(200).body, `"highlights":[{"field":"text","start":9`)
		assert.NotContains(t, s.call(events, "").is(200).body, "highlights")
	})
}
