package main

import (
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestModeratingCommentsFromTheCommandLine(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	server := startServer(t, t.TempDir())
	s.use(server)
	s.write("labels.csv", "\ufeffText;Class\r\n\"Buy \"\"cheap\"\"\r\npills\";spam\r\nOdd;maybe\r\nLovely;ham\r\n")
	taught := s.run("", "import", "spam", "labels.csv")
	assert.Contains(t, taught.stdout, `"accepted":2`)
	assert.Contains(t, taught.stderr, `line 4: the label "maybe"`)

	assert.Contains(t, s.run("", "sites", "create", "b", "https://blog.example", "--username", "relay", "--password",
		"hunter2").stdout, `"kind":"wordpress"`)
	assert.NotContains(t, s.run("", "sites").stdout, "hunter2")
	assert.Equal(t, outcome{}, s.run("", "sites", "delete", "b"))

	var key struct{ Key string }
	require.NoError(t, json.Unmarshal([]byte(s.run("", "keys", "create", "reader", "--scope", "comments", "--user", "ada",
		"--daily-limit", "7").stdout), &key))
	form := url.Values{"url": {server.URL + "/a-page"}, "comment": {`buy "cheap" pills`}}
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, server.URL+"/api/sendcomment.json?"+form.Encode(), nil)
	require.NoError(t, err)
	request.SetBasicAuth("", key.Key)
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	assert.Contains(t, response.Header.Get("RateLimit-Policy"), "q=7;")

	var held struct{ ID, State, Author string }
	require.NoError(t, json.Unmarshal([]byte(s.run("", "comments", "--state", "review").stdout), &held))
	assert.Equal(t, "held ada", held.State+" "+held.Author)
	assert.Contains(t, s.run("", "comments", "spam", held.ID).stdout, `"state":"spam"`)
	assert.Contains(t, s.run("", "comments", "approve", held.ID).stdout, `"post":"comment:`)
	assert.Equal(t, outcome{}, s.run("", "comments", "delete", held.ID))
	assert.Empty(t, strings.TrimSpace(s.run("", "comments").stdout))
}
