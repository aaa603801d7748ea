package network

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/codec/recordio"
	"github.com/millrace/millrace/post"
)

func TestNetworksMediaKeepWhatLaysThemOut(t *testing.T) {
	t.Parallel()
	for line, want := range map[string][]post.Media{
		`{"id":"1","uri":"https://m.example/s/1","content":"Hi","visibility":"public","created_at":"2026-01-01T00:00:00Z",` +
			`"account":{"id":"2","acct":"ada","url":"https://m.example/@ada"},"media_attachments":[` +
			`{"type":"image","preview_url":"https://m.example/s.png","blurhash":"LEHV","meta":{"original":{"width":4,"height":3}}},` +
			`{"type":"video","preview_url":null,"blurhash":null,"meta":[]}]}`: {
			{Type: "image", Width: 4, Height: 3, Blurhash: "LEHV", ThumbnailURL: "https://m.example/s.png"}, {Type: "video"},
		},
		`{"did":"did:plc:a","time_us":1,"kind":"commit","commit":{"rev":"a","operation":"create","collection":"app.bsky.feed.post",` +
			`"rkey":"1","record":{"text":"Hi","embed":{"images":[{"aspectRatio":{"width":16,"height":9}},{"aspectRatio":"wide"}]}}}}`: {
			{Type: "image", Width: 16, Height: 9}, {Type: "image"},
		},
	} {
		events := new(Decoder).Decode(recordio.Record{Data: []byte(line)})
		require.Len(t, events, 1)
		require.NoError(t, events[0].Err)
		assert.Equal(t, want, events[0].Post.Media)
	}
}
