package atproto

import (
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnlyAWholeAddressByDIDNamesARecord(t *testing.T) {
	assert.True(t, IsRecord("at://did:plc:ada/app.bsky.feed.post/3k", Posts))
	for _, uri := range []string{
		"p1", "at://", "at://did:plc:ada", "at://ada.example/app.bsky.feed.post/3k", "at://did:plc:ada/app.bsky.feed.repost/3k",
		"at://did:plc:ada/app.bsky.feed.post/", "at://did:plc:ada/app.bsky.feed.post/a b", "at://did:plc:ada/app.bsky.feed.post/a/b",
		"at://did:plc:ada/app.bsky.feed.post/3k\n",
	} {
		assert.False(t, IsRecord(uri, Posts), uri)
	}
}

func TestAServicesDIDFollowsFromItsAddress(t *testing.T) {
	for address, want := range map[string]string{
		"https://Feeds.Example:443": "did:web:feeds.example",
		"http://localhost:8750":     "did:web:localhost%3A8750",
	} {
		u, err := url.Parse(address)
		require.NoError(t, err)
		assert.Equal(t, want, WebDID(u))
	}
}

func FuzzOwner(f *testing.F) {
	f.Add(URI("did:plc:abc", Generators, "key"))
	f.Fuzz(func(t *testing.T, uri string) {
		if did, ok := Owner(uri, Generators); ok {
			require.Equal(t, uri, URI(did, Generators, uri[strings.LastIndex(uri, "/")+1:]))
		}
	})
}
