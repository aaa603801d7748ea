package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/test/harness"
)

const (
	pageOfX = "{\n" + `"data": [{"id":"1","author_id":"7","text":"otter","created_at":"2020-01-02T03:04:05Z"},` + "\n" +
		`{"id":"2"}],` + "\n" + `"includes": {"users":[{"id":"7","username":"ada"}]}}`
	zooFeed = "<?xml version=\"1.0\" encoding=\"ISO-8859-1\"?>\n<rss><channel><item><pubDate>Thu, 02 Jan 2020 03:04:05 GMT</pubDate><description>caf\xe9\notter</description></item></channel></rss>"
)

func TestCommandsReadEveryFormat(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	s.write("rules.txt", "from:ada\ncafé")
	s.write("page.json", pageOfX)
	s.write("feed.xml", zooFeed)
	s.write("notices.jsonl", `{"limit":{"track":1}}`)
	matched := s.run("", "match", "--rules", "rules.txt", "page.json", "feed.xml", "notices.jsonl")
	assert.Regexp(t, `^.*"id":"twitter:1".*\n.*"text":"café\\notter".*\n$`, matched.stdout)
	assert.Equal(t, "page.json: line 1: item 2: post 2 has no \"text\"\n", matched.stderr)
	assert.Empty(t, s.ok("match", "--strict", "--rules", "rules.txt", "notices.jsonl"))
	assert.Contains(t, s.run("", "match", "--format", "native", "--rules", "rules.txt", "page.json").stderr, `"author" is missing`)
	assert.Contains(t, s.run("", "match", "--format", "csv", "--rules", "rules.txt").stderr, "no input format")

	server, err := harness.Start(t.Context(), binary, filepath.Join(s.dir, "data"))
	require.NoError(t, err)
	defer server.Kill()
	s.use(server)
	assert.JSONEq(t, `{"accepted":2,"repeats":0,"skipped":1,"rejected":1}`,
		s.run("", "import", "posts", "page.json", "feed.xml", "notices.jsonl").stdout)
	assert.JSONEq(t, `{"accepted":1,"repeats":1,"rejected":0}`, s.ok("ingest", "--format", "rss", "feed.xml"))
}

func TestSourcesFromTheCommandLine(t *testing.T) {
	t.Parallel()
	asked := make(chan string, 2)
	zoo := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked <- r.Header.Get("X-Key")
		fmt.Fprint(w, zooFeed)
	}))
	defer zoo.Close()
	s := newShell(t)
	server, err := harness.Start(t.Context(), binary, filepath.Join(s.dir, "data"), "--outbound-allow", "127.0.0.1/32")
	require.NoError(t, err)
	defer server.Kill()
	s.use(server)

	assert.Contains(t, s.ok("sources", "add", "zoo", "feed", zoo.URL, "--interval", "1h", "--store", "none", "--header",
		"X-Key: a, b"), `"store":"none","interval_seconds":3600`)
	assert.Equal(t, "a, b", <-asked)
	s.write("feeds.opml", `<opml><outline text="Zoo" xmlUrl="`+zoo.URL+`/2"/><outline xmlUrl="`+zoo.URL+`"/></opml>`)
	assert.JSONEq(t, `{"created":1,"existing":1,"rejected":0}`, s.ok("sources", "import", "--paused", "feeds.opml"))
	s.ok("sources", "delete", "zoo")
	assert.Equal(t, s.ok("sources", "show", "zoo-2"), s.ok("sources"))
}
