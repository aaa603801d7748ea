package outbound_test

import (
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/base/outbound"
)

func TestRedactShowsOnlyWhatIsKnownToBePublic(t *testing.T) {
	for address, want := range map[string]string{
		"https://ada:pw@h/feed?token=x&tag=otters&bare":            "https://REDACTED@h/feed?token=REDACTED&tag=REDACTED&REDACTED",
		"https://h/correct-horse-battery/feed.xml":                 "https://h/REDACTED/feed.xml",
		"https://h/feeds/otter/purple.rss":                         "https://h/feeds/REDACTED/REDACTED",
		"https://h/private/9f8e7d6c5b4a3928/":                      "https://h/REDACTED/REDACTED/",
		"https://h/a%2Fb/caf%C3%A9":                                "https://h/REDACTED/REDACTED",
		"https://h/?feed=open-sesame&format=rss2#token=x":          "https://h/?feed=REDACTED&format=rss2#REDACTED",
		"https://h/?stream=open-sesame&list=purple&q=otter":        "https://h/?stream=REDACTED&list=REDACTED&q=REDACTED",
		"https://h/rss?c2VzYW1lIQ==":                               "https://h/rss?REDACTED",
		"wss://h/xrpc/network.bsky.jetstream.subscribeEvents":      "",
		"wss://h?stream=hashtag&tag=otters":                        "",
		"https://h/api/v1/streaming/hashtag?tag=otters":            "",
		"https://h/2/tweets/search/stream?tweet.fields=author_id":  "",
		"https://h/feeds/videos.xml?channel_id=UC0123456789abcdef": "",
	} {
		u, err := url.Parse(address)
		require.NoError(t, err)
		shown, secrets := outbound.Redact(u)
		if want == "" {
			want = address
			assert.Empty(t, secrets)
		}
		assert.Equal(t, want, shown)
		assert.Equal(t, address, u.String())
	}
}

func FuzzRedact(f *testing.F) {
	f.Add("https://user:password@host.example:8/a/Zm9vYmFyMTIzNDU2/b%2Fc?stream=public&key=%zz&bare#fragment")
	f.Fuzz(func(t *testing.T, address string) {
		u, err := url.Parse(address)
		if err != nil || u.Host == "" || u.Scheme != "https" {
			return
		}
		u.User = url.UserPassword("name", "\x00")
		u.RawQuery = u.RawQuery + "&key=%00"
		shown, _ := outbound.Redact(u)
		again, err := url.Parse(shown)
		require.NoError(t, err)
		assert.Equal(t, []string{u.Host, outbound.Redacted}, []string{again.Host, again.User.String()})
		assert.True(t, strings.HasSuffix(again.RawQuery, "&key="+outbound.Redacted), shown)
	})
}
