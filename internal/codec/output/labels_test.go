package output_test

import (
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/codec/network"
	"github.com/millrace/millrace/internal/codec/output"
	"github.com/millrace/millrace/internal/codec/recordio"
	"github.com/millrace/millrace/post"
)

func TestLabelsAndBotsAreWrittenAndReadBack(t *testing.T) {
	p := &post.Post{ID: "twitter:1", Text: "a", Labels: []string{"nudity"}, Author: post.Author{ID: "twitter:7", Bot: true}}
	head := &output.Head{Type: post.Created}

	as2, err := output.AS2Post(post.Created, p)
	require.NoError(t, err)
	assert.Contains(t, string(as2.Append(nil, head)), `"sensitive":true,"labels":["nudity"]`)
	assert.NotContains(t, string(as2.Append(nil, head)), "Person")
	assert.Contains(t, string(as2.Append(nil, head)), `"type":"Service"`)

	as1, err := output.AS1Post(post.Created, p)
	require.NoError(t, err)
	x, err := output.XPost(p, output.ParseXFields(url.Values{
		"tweet.fields": {"possibly_sensitive,labels"}, "user.fields": {"bot"}, "expansions": {"author_id"},
	}))
	require.NoError(t, err)
	for _, line := range [][]byte{as1.Append(nil, head), output.AppendXLine(nil, x, nil)} {
		assert.Contains(t, string(line), `"possibly_sensitive":true`)
		read := new(network.Decoder).Decode(recordio.Record{Data: line})[0]
		require.NoError(t, read.Err)
		assert.Equal(t, p.Labels, read.Post.Labels)
		assert.True(t, read.Post.Author.Bot)
	}
}
