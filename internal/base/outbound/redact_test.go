package outbound_test

import (
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/base/outbound"
)

func TestRedactHidesTokensAndKeepsWords(t *testing.T) {
	for address, want := range map[string]string{
		"https://ada:pw@h/feed?token=x&tag=otters&bare":            "https://REDACTED@h/feed?token=REDACTED&tag=otters&REDACTED",
		"https://h/private/9f8e7d6c5b4a3928/feed.xml":              "https://h/private/REDACTED/feed.xml",
		"https://h/3f2504e0-4f89-11d3-9a0c-0305e82c3301.rss":       "https://h/REDACTED",
		"https://h/services/T024/aBcDeFgHiJkLmNoPqRsTuVwX":         "https://h/services/T024/REDACTED",
		"https://h/a%2Fb/Zk3-q_Lw9-Xy_7Tb-u2":                      "https://h/a%2Fb/REDACTED",
		"https://h/?feed=9f8e7d6c5b4a3928&format=rss2#token=x":     "https://h/?feed=REDACTED&format=rss2#REDACTED",
		"https://h/feeds/x7k2p9/posts.rss":                         "https://h/feeds/REDACTED/posts.rss",
		"https://h/qTzLw.xml":                                      "https://h/REDACTED",
		"https://h/token/otter/feed":                               "https://h/token/REDACTED/feed",
		"https://h/private/":                                       "",
		"https://h/api/v1/2024q1/myPosts.rss2":                     "",
		"wss://h/xrpc/network.bsky.jetstream.subscribeEvents":      "",
		"https://h/2/tweets/search/stream?tweet.fields=author_id":  "",
		"https://h/category/the-best-of-2024/caf%C3%A9/index.xml":  "",
		"https://h/videos.xml?channel_id=UC0123456789abcdefghijkl": "",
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
