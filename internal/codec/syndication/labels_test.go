package syndication_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/codec/syndication"
	"github.com/millrace/millrace/post"
)

func TestASensitivePictureIsOnlyLinked(t *testing.T) {
	picture := []post.Media{{Type: "image", URL: "https://img.example/a.jpg"}}
	labeled := post.Post{ID: "a", Author: post.Author{ID: "ada", Bot: true}, Labels: []string{"nudity"}, Media: picture}
	posts := []post.Post{
		labeled,
		{ID: "b", RepostOf: &post.Ref{ID: "a", Post: &labeled}},
		{ID: "c", ContentWarning: "spiders", Media: picture},
	}
	for format, marks := range map[string][]string{
		"atom":     {`term="nudity" scheme="urn:millrace:label"`, `term="bot" scheme="urn:millrace:author"`},
		"rss":      {`<category domain="urn:millrace:label">nudity<`, `<category domain="urn:millrace:author">bot<`},
		"jsonfeed": {`"_millrace":{"labels":["nudity"],"bot":true}`},
	} {
		var out strings.Builder
		require.NoError(t, syndication.Write(&out, format, &syndication.Feed{ID: "f", Posts: posts}))
		for _, mark := range marks {
			assert.Contains(t, out.String(), mark)
		}
		assert.Equal(t, len(posts), strings.Count(out.String(), "https://img.example/a.jpg"), "one link each")
		assert.NotRegexp(t, `img src|enclosure|attachments`, out.String())
	}
}
