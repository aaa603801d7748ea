package main

import (
	"archive/zip"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/client"
)

func zipOf(t *testing.T, files map[string]string) string {
	var zipped strings.Builder
	archive := zip.NewWriter(&zipped)
	for name, text := range files {
		file, err := archive.Create(name)
		require.NoError(t, err)
		_, err = io.WriteString(file, text)
		require.NoError(t, err)
	}
	require.NoError(t, archive.Close())
	return zipped.String()
}

func tweetsScript(part, id string) string {
	return "window.YTD." + part + `.part0 = [ {"tweet":{"id_str":"` + id + `","full_text":"An otter","created_at":"Mon Mar 04 10:00:00 +0000 2024"}} ]`
}

// protectionScript takes pairs of an action and its day.
func protectionScript(changes ...string) string {
	var records []string
	for change := range slices.Chunk(changes, 2) {
		records = append(records, `{"protectedHistory":{"protectedAt":"`+change[1]+`T10:00:00.000Z","action":"`+change[0]+`"}}`)
	}
	return "window.YTD.protected_history.part0 = [ " + strings.Join(records, ", ") + " ]"
}

func TestAProtectedAccountsArchiveIsForItsFollowers(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	server := startServer(t, t.TempDir())
	sh.use(server)
	write := func(id string, changes ...string) {
		sh.write("twitter.zip", zipOf(t, map[string]string{
			"data/account.js":           `window.YTD.account.part0 = [ {"account":{"accountId":"5","username":"bob"}} ]`,
			"data/protected-history.js": protectionScript(changes...),
			"data/tweets.js":            tweetsScript("tweets", id),
		}))
	}
	write("1", "Unprotect", "2024-01-01", "Protect", "2024-02-01")
	sh.ok("import", "posts", "twitter.zip")

	write("2")
	silent := sh.run("", "import", "posts", "twitter.zip")
	assert.Equal(t, 1, silent.code)
	assert.Contains(t, silent.stderr, "--visibility")
	sh.ok("import", "posts", "--visibility", "followers", "twitter.zip")
	write("3")
	sh.ok("import", "posts", "--visibility", "public", "twitter.zip")

	sh.write("protected-history.js", protectionScript())
	sh.write("tweets.js", tweetsScript("tweets", "4"))
	silent = sh.run("", "import", "posts", "--author", "eve", "tweets.js")
	assert.Equal(t, 1, silent.code)
	assert.Contains(t, silent.stderr, "--visibility")
	sh.write("protected-history.js", protectionScript("Protect", "2024-02-01"))
	sh.ok("import", "posts", "--author", "eve", "tweets.js")
	assert.Empty(t, listed(t, server.Client, "/v1/users/eve/posts"))
	assert.Equal(t, []string{"twitter:4"}, listed(t, server.Client, "/v1/users/eve/timeline"))

	other := sh.run(`{"author":"twitter:5","text":"An otter"}`, "ingest", "--visibility", "followers")
	assert.Contains(t, other.stderr, "only for Twitter's archive")

	assert.Zero(t, sh.run("ada twitter:5", "import", "follows").code)
	assert.Equal(t, []string{"twitter:3"}, listed(t, server.Client, "/v1/users/twitter:5/posts"))
	assert.ElementsMatch(t, []string{"twitter:1", "twitter:2", "twitter:3"}, listed(t, server.Client, "/v1/users/ada/timeline"))
}

func TestALoneTweetsFileIsSaidToBeTakenAsPublic(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	server := startServer(t, t.TempDir())
	sh.use(server)
	sh.write("tweets.js", tweetsScript("tweets", "1"))
	sh.write("tweets-part1.js", tweetsScript("tweets", "2"))
	unsaid := sh.run("", "import", "posts", "--author", "eve", "tweets.js", "tweets-part1.js")
	assert.Zero(t, unsaid.code)
	assert.Equal(t, 1, strings.Count(unsaid.stderr, "taken as public"), unsaid.stderr)
	assert.Contains(t, unsaid.stderr, `PATCH /v1/users/{author} with {"private":true}`)
	assert.Len(t, listed(t, server.Client, "/v1/users/eve/posts"), 2)
	_, err := client.Call[struct{}](t.Context(), server.Client, http.MethodPatch, "/v1/users/eve", []byte(`{"private":true}`))
	require.NoError(t, err)
	assert.Empty(t, listed(t, server.Client, "/v1/users/eve/posts"))

	said := sh.run(tweetsScript("tweets", "3"), "import", "posts", "--author", "ada", "--visibility", "public")
	assert.Empty(t, said.stderr)
}

func TestBringingInNetworksArchives(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	server := startServer(t, t.TempDir())
	sh.use(server)
	sh.write("twitter.zip", zipOf(t, map[string]string{
		"Your archive.html":            "<html>",
		"assets/js/main.json":          "not JSON",
		"data/account.js":              `window.YTD.account.part0 = [ {"account":{"accountId":"5","username":"bob"}} ]`,
		"data/following.js":            `window.YTD.following.part0 = [ {"following":{"accountId":"5"}} ]`,
		"data/protected-history.js":    protectionScript("Unprotect", "2024-02-01", "Protect", "2024-01-01"),
		"data/tweets.js":               tweetsScript("tweets", "1"),
		"data/twitter-circle-tweet.js": tweetsScript("twitter_circle_tweet", "2"),
	}))
	note := func(id, to string) string {
		return `{"type":"Create","actor":"https://social.example/users/cy","to":["` + to + `"],"object":{"id":"https://social.example/` +
			id + `","published":"2024-03-05T10:00:00Z","content":"An otter"}}`
	}
	sh.write("mastodon.zip", zipOf(t, map[string]string{
		"likes.json": `{"@context":"x","orderedItems":["https://other.example/1"]}`,
		"outbox.json": `{"@context":"x","orderedItems":[` + note("public", "as:Public") + "," +
			note("direct", "https://social.example/users/dan") + `]}`,
	}))
	sh.write("following_accounts.csv", "Account address,Show boosts\ncy@social.example,true\n")
	sh.write("rules.zip", zipOf(t, map[string]string{"rules.txt": "otter"}))

	assert.Contains(t, sh.run("", "import", "follows", "following_accounts.csv").stderr, "--follower")
	sh.ok("import", "follows", "--strict", "--follower", "ada", "following_accounts.csv", "twitter.zip")
	assert.JSONEq(t, `{"accepted":2,"repeats":0,"skipped":1,"rejected":0}`, sh.ok("import", "posts", "twitter.zip", "mastodon.zip"))
	assert.Equal(t, []string{"twitter:1", "https://social.example/public"}, listed(t, server.Client, "/v1/users/ada/timeline"))
	assert.Equal(t, `{"id":"twitter:1","rules":["1"]}`+"\n"+`{"id":"https://social.example/public","rules":["1"]}`+"\n",
		sh.ok("match", "--ids", "--rules", "rules.zip", "twitter.zip", "mastodon.zip"))

	alone := sh.run(tweetsScript("tweets", "3"), "import", "posts")
	assert.Equal(t, 1, alone.code)
	assert.Contains(t, alone.stderr, "--author")
	assert.Zero(t, sh.run(tweetsScript("tweets", "3"), "import", "posts", "--author", "eve").code)
	for path, body := range map[string]string{
		"/v1/ingest?author=eve":    tweetsScript("tweets", "4"),
		"/v1/follows?follower=fay": "Account address\ncy@social.example\n",
	} {
		reply, err := client.Call[struct{ Accepted int }](t.Context(), server.Client, http.MethodPost, path, []byte(body))
		require.NoError(t, err)
		assert.Equal(t, 1, reply.Accepted, path)
	}
	assert.Equal(t, []string{"twitter:3", "twitter:4"}, listed(t, server.Client, "/v1/users/eve/posts"))
	assert.Equal(t, []string{"https://social.example/public"}, listed(t, server.Client, "/v1/users/fay/timeline"))
}

func TestWhatWasReadInDoubtIsSaid(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	server := startServer(t, t.TempDir())
	sh.use(server)
	sh.write("rules.txt", "otter")
	for input, warning := range map[string]string{
		"<rss><channel><item><title>Otter</title><pubDate>last week</pubDate></item></channel></rss>": `the date "last week" was left out`,
		`{"id":"p1","author":"ada","content":"An otter","timestamp":1,"url":"https://a.example/1"}`:   `["content" "timestamp"]`,
	} {
		assert.Contains(t, sh.run(input, "ingest").stderr, warning)
		assert.Contains(t, sh.run(input, "match", "--rules", "rules.txt").stderr, warning)
	}

	const follows = "fan,idol\nfan5,star5\n"
	assert.Contains(t, sh.run(follows, "import", "follows").stderr, "line 1 was read as a follow")
	reply, err := client.Call[struct{ Warnings []struct{ Reason string } }](t.Context(), server.Client, http.MethodPost,
		"/v1/follows", []byte(follows))
	require.NoError(t, err)
	require.Len(t, reply.Warnings, 1)
	assert.Contains(t, reply.Warnings[0].Reason, "line 1 was read as a follow")
}
