package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/mmcdole/gofeed"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/client"
)

func TestASourceTakesHTTPsCharsetAndReportsADateInDoubt(t *testing.T) {
	t.Parallel()
	blog := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/xml; charset=gbk")
		_, _ = io.WriteString(w, `<?xml version="1.0" encoding="UTF-8"?><rss><channel><item><title>`+"\xcb\xae\xcc\xa1"+
			`</title><pubDate>4 Mar 2024 10:00 IST</pubDate></item></channel></rss>`)
	}))
	defer blog.Close()
	server := startServer(t, t.TempDir(), "--outbound-allow", "127.0.0.1/32")
	_, err := client.Call[struct{}](t.Context(), server.Client, http.MethodPut, "/v1/sources/blog",
		map[string]string{"kind": "feed", "url": blog.URL})
	require.NoError(t, err)
	sh := newShell(t)
	sh.use(server)
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		shown := sh.run("", "sources", "show", "blog").stdout
		assert.Contains(t, shown, "水獭")
		assert.Contains(t, shown, "several zones are called IST")
	}, 2*time.Minute, 50*time.Millisecond)
}

func TestAnEditMovesAtomsUpdated(t *testing.T) {
	t.Parallel()
	server := startServer(t, t.TempDir())
	send := func(method, path, body string) string {
		response, err := server.Do(t.Context(), method, path, strings.NewReader(body))
		require.NoError(t, err)
		defer response.Body.Close()
		reply, err := io.ReadAll(response.Body)
		require.NoError(t, err)
		return string(reply)
	}
	send(http.MethodPost, "/v1/posts", `{"id":"p1","author":"ada","text":"An oter","created_at":"2020-01-01"}`)
	before := time.Now().Truncate(time.Second)
	send(http.MethodPatch, "/v1/posts/p1", `{"text":"An otter"}`)

	feed, err := gofeed.NewParser().ParseString(send(http.MethodGet, "/v1/users/ada/posts?format=atom&wait=true", ""))
	require.NoError(t, err)
	require.Len(t, feed.Items, 1)
	assert.Equal(t, "2020-01-01T00:00:00Z", feed.Items[0].Published)
	assert.WithinRange(t, *feed.Items[0].UpdatedParsed, before, time.Now())
	assert.Equal(t, feed.Items[0].Updated, feed.Updated)
}
