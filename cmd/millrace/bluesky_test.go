package main

import (
	"bufio"
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// startPDS returns the URL of a stand-in for an account's server, which checks what it gets with Bluesky's own lexicons.
func startPDS(t *testing.T) string {
	const folder = "../../test/e2e/testdata/atproto"
	if _, err := os.Stat(folder + "/node_modules"); err != nil && os.Getenv("MILLRACE_TEST_ALL") == "" {
		t.Skip("run npm ci in test/e2e/testdata/atproto, as .ci/run does")
	}
	node := exec.CommandContext(t.Context(), "node", folder+"/pds.js")
	node.Stderr = os.Stderr
	_, err := node.StdinPipe()
	require.NoError(t, err)
	out, err := node.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, node.Start())
	t.Cleanup(func() { _ = node.Wait() }) // the test's end kills it
	address, err := bufio.NewReader(out).ReadString('\n')
	require.NoError(t, err)
	return strings.TrimSpace(address)
}

type generatorRecord struct {
	DID, DisplayName, Description, CreatedAt string
	Avatar                                   struct{ MimeType string }
}

func recordAt(t *testing.T, pds string) generatorRecord {
	const query = "/xrpc/com.atproto.repo.getRecord?repo=did:plc:ada&collection=app.bsky.feed.generator&rkey=otters"
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, pds+query, nil)
	require.NoError(t, err)
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	var found struct{ Value generatorRecord }
	require.NoError(t, json.NewDecoder(response.Body).Decode(&found))
	return found.Value
}

func TestAFeedIsPublishedToBluesky(t *testing.T) {
	t.Parallel()
	pds := startPDS(t)
	s := newShell(t)
	s.use(startServer(t, t.TempDir(), "--public-url", "https://feeds.example"))
	s.env = append(s.env, "MILLRACE_PDS="+pds, "MILLRACE_HANDLE=@ada.example.com")
	refused := func(because string, args ...string) {
		t.Helper()
		o := s.run("", append([]string{"bluesky"}, args...)...)
		assert.Equal(t, 1, o.code)
		assert.Contains(t, o.stderr, because)
		assert.NotContains(t, o.stderr, "a-wrong-password")
	}
	refused("MILLRACE_PASSWORD", "publish", "otters")
	refused("Invalid identifier or password", "publish", "otters", "--password", "a-wrong-password")
	s.env = append(s.env, "MILLRACE_PASSWORD=an-app-password")
	s.write("otter.png", "\x89PNG\r\n\x1a\n…")
	s.write("otter.gif", "GIF89a")
	s.ok("feeds", "private", "club")
	refused("private feed", "publish", "club")
	refused("--name", "publish", "two words")
	refused("PNG or JPEG", "publish", "otters", "--avatar", "otter.gif")
	refused("Bluesky takes 24", "publish", "otters", "--display-name", strings.Repeat("o", 25))
	refused("not published", "unpublish", "otters")

	longest := strings.Repeat("👍🏽", 24)
	assert.Equal(t, "at://did:plc:ada/app.bsky.feed.generator/otters\n",
		s.ok("bluesky", "publish", "otters", "--display-name", longest, "--avatar", "otter.png"))
	want := generatorRecord{DID: "did:web:feeds.example", DisplayName: longest, CreatedAt: recordAt(t, pds).CreatedAt}
	want.Avatar.MimeType = "image/png"
	assert.Equal(t, want, recordAt(t, pds))

	want.Description = "Otters, as they come"
	s.ok("bluesky", "publish", "otters", "--description", want.Description, "--rank", "top")
	assert.Equal(t, want, recordAt(t, pds))
	assert.Contains(t, s.ok("feeds", "pin", "otters", "p"), `"pinned":["p"],"bluesky":{"name":"otters","publisher":"did:plc:ada","rank":"top"`)

	s.ok("bluesky", "unpublish", "otters")
	assert.Zero(t, recordAt(t, pds))
	assert.JSONEq(t, `{"id":"otters","private":false}`, s.ok("feeds", "pin", "otters"))
}
