package output_test

import (
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/codec/network"
	"github.com/millrace/millrace/internal/codec/output"
	"github.com/millrace/millrace/internal/codec/recordio"
	"github.com/millrace/millrace/post"
	"github.com/millrace/millrace/rule"
)

// X sends only the fields that it is asked for, and so does XPost, which stands in for it.
func TestTheFieldsThatTheDocsAskXForServeEveryOperator(t *testing.T) {
	docs, err := os.ReadFile("../../../docs/formats.md")
	require.NoError(t, err)
	_, advice, _ := strings.Cut(string(docs), "```text\nexpansions=")
	advice, _, _ = strings.Cut("expansions="+advice, "```")
	query, err := url.ParseQuery(strings.ReplaceAll(advice, "\n", ""))
	require.NoError(t, err)

	sent := &post.Post{
		ID: "twitter:2", Text: strings.Repeat("long ", 60) + "https://t.co/a", Lang: "en", ConversationID: "twitter:1",
		Author:  post.Author{ID: "twitter:7", Handle: "ada", Bio: "keeper", Location: "Lyons", FollowersCount: new(int64(9))},
		Links:   []post.Link{{URL: "https://t.co/a", ExpandedURL: "https://zoo.example/a"}},
		Media:   []post.Media{{Type: "video", URL: "https://img.example/a"}},
		Place:   &post.Place{ID: "p", Name: "Lyons", Country: "US", BBox: &[4]float64{1, 1, 1.01, 1.01}},
		ReplyTo: &post.Ref{ID: "twitter:1", Post: &post.Post{ID: "twitter:1", Author: post.Author{ID: "twitter:8", Handle: "bob"}}},
		Labels:  []string{post.LabelSensitive},
	}
	start, err := output.XPost(sent, output.ParseXFields(query))
	require.NoError(t, err)
	assert.Contains(t, string(start), `"note_tweet"`)
	assert.Contains(t, string(start), `"protected"`)
	got := new(network.Decoder).Decode(recordio.Record{Data: output.AppendXLine(nil, start, nil)})[0].Post
	assert.True(t, got.Sensitive())
	for _, operator := range []string{
		"lang:en", "url:zoo", "has:media", "has:videos", "from:ada", "to:bob", "bio:keeper", "bio_location:lyons",
		"followers_count:9", "conversation_id:1", "place_country:US", "point_radius:[1 1 10km]",
	} {
		r, err := rule.Parse("long " + operator)
		require.NoError(t, err)
		assert.True(t, r.Matches(got), operator)
	}
}
